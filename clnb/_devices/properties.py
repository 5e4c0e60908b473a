"""Everything that a driver says about a device, grouped for reading."""

import copy
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from .._base.display import Shown
from .._base.words import did_you_mean

# The first pattern that matches a property's name gives its group.
_GROUPS = {
    "Platform": r"^platform_",
    "Images": r"image|sampler",
    "Partitioning": r"^partition_",
    "Numbers and vectors": r"fp_config|vector_width|endian",
    "Work-items and work-groups": r"work_|compute_units|clock|sub_group|warp|wavefront|simd|regist",
    "Memory": r"mem|cache|constant|address|align|svm|variable|parameter_size|atomic|pipe|error_cor",
    "Queues": r"queue|event|profiling|execution|printf|interop|overlap|timeout",
    "Compiler and extensions": r"compiler|linker|extensions|built_in|opencl_c|^ils?_|spir",
    "Device": r"",
}
_SHOWN_FIRST = ("Device", "Work-items and work-groups", "Memory")
_UNITS = {
    "pixels": r"^image[23]d_max_|^image_max_buffer_size|^image_(pitch|base_address)_alignment",
    "images": r"^image_max_array_size",
    "work-items": r"work_group_size|work_item_sizes|^warp_size|^wavefront_width",
    "MHz": r"clock_frequency",
    "ns": r"timer_resolution",
    "bits": r"^address_bits|^mem_base_addr_align",
    "bytes": r"_size$|atomic_alignment$",
}


class DeviceInfo(Shown, Mapping[str, Any]):
    """A mapping from the names of OpenCL's queries to the first device's answers."""

    def __init__(self, columns: Sequence[tuple[str, Mapping[str, Any]]]) -> None:
        titles = distinct([name for name, _ in columns])
        self.columns = dict(zip(titles, (answers for _, answers in columns), strict=True))
        self._first = columns[0][1]

    def __getitem__(self, name: str) -> Any:
        if name not in self._first:
            raise KeyError(f"The driver gave no {name}.{did_you_mean(str(name), self._first)}")
        return copy.copy(self._first[name])  # the driver's answers are cached

    def __iter__(self) -> Iterator[str]:
        return iter(self._first)

    def __len__(self) -> int:
        return len(self._first)

    def to_dict(self) -> dict[str, dict[str, Any]]:
        """`{device: {property: value}}`, which `pandas.DataFrame` takes."""
        return {title: copy.deepcopy(dict(answers)) for title, answers in self.columns.items()}

    def groups(self) -> dict[str, list[str]]:
        groups: dict[str, list[str]] = {group: [] for group in (*_SHOWN_FIRST, *reversed(_GROUPS))}
        for name in sorted(set().union(*self.columns.values())):
            groups[_first_match(_GROUPS, name)].append(name)
        return {group: names for group, names in groups.items() if names}


def unit_of(name: str) -> str:
    return _first_match(_UNITS, name)


def distinct(titles: Sequence[str]) -> list[str]:
    """Column titles, numbered where they repeat."""
    return [
        f"{title} ({titles[: place + 1].count(title)})" if titles.count(title) > 1 else title
        for place, title in enumerate(titles)
    ]


def _first_match(patterns: Mapping[str, str], name: str) -> str:
    return next((key for key, pattern in patterns.items() if re.search(pattern, name)), "")
