"""Tables of a device, its properties and its image formats."""

from collections.abc import Sequence
from html import escape
from typing import Any

from .._base import markup, render
from .._base.words import byte_size, counted
from .device import Device
from .image_formats import ImageFormats
from .properties import DeviceInfo, unit_of

_KINDS = {"gpu": "GPU", "cpu": "CPU"}
_OPEN_GROUPS = ("Device", "Work-items and work-groups")
_YES_OR_NO = (
    "available",
    "_support",
    "endian_little",
    "host_unified_memory",
    "user_sync",
    "forward_progress",
    "gpu_overlap_nv",
    "integrated_memory_nv",
    "kernel_exec_timeout_nv",
)
_MEANINGS = {
    "max_compute_units": "Work-groups are shared out among these: a GPU's SMs, a CPU's threads.",
    "max_work_group_size": "The most work-items in one group, over all dimensions.",
    "max_work_item_sizes": "The largest local size in x, y and z.",
    "global_mem_size": "The memory that holds arrays and images.",
    "max_mem_alloc_size": "The largest single array.",
    "local_mem_size": "The memory that one work-group shares.",
    "local_mem_type": '"local" is fast memory on the chip; "global" is ordinary memory.',
    "max_constant_buffer_size": "The largest array for a constant parameter.",
    "host_unified_memory": "Whether the device works in this computer's own memory.",
    "mem_base_addr_align": "A slice that starts at a multiple of this is passed without a copy.",
}


def title_of(device: Device) -> str:
    return f"{device.name} ({_KINDS.get(device.type, device.type)})"


def limits_markup(device: Device) -> str:
    limits = "".join(
        f'<div style="margin: 4px 20px 0 0">{markup.muted(name)} '
        f'<span style="display: block">{escape(value)}</span></div>'
        for name, value in device.limits().items()
    )
    return f'<div style="display: flex; flex-wrap: wrap; font-size: 0.9em">{limits}</div>'


@render.text.register
def _device_text(device: Device) -> str:
    return f"<Device {title_of(device)} on {device.platform}>"


@render.html.register
def _device_html(device: Device) -> str:
    heading = f"<b>{escape(title_of(device))}</b> {markup.muted(f'on {device.platform}')}"
    return markup.block(markup.card(heading + limits_markup(device), markup.BLUE))


@render.text.register
def _info_text(info: DeviceInfo) -> str:
    sections = [" | ".join(info.columns)]
    for group, names in info.groups().items():
        rows = [[f"  {name}", *_values(info, name)] for name in names]
        sections.append(f"{group}\n{markup.text_table(rows)}")
    return "\n\n".join(sections)


@render.html.register
def _info_html(info: DeviceInfo) -> str:
    several = len(info.columns) > 1
    sections = [] if several else [f"<b>{escape(next(iter(info.columns)))}</b>"]
    for group, names in info.groups().items():
        rows = [
            [markup.code(name) + _meaning(name), *map(escape, _values(info, name))]
            for name in names
        ]
        table = markup.table(["", *info.columns] if several else [], rows)
        summary = f"{escape(group)} {markup.muted(f'({len(names)})')}"
        sections.append(markup.details(summary, table, opened=group in _OPEN_GROUPS))
    return markup.block("".join(sections))


def _meaning(name: str) -> str:
    return f"<div>{markup.muted(_MEANINGS[name])}</div>" if name in _MEANINGS else ""


def _values(info: DeviceInfo, name: str) -> list[str]:
    return [
        _spelt_out(name, answers[name]) if name in answers else "no answer"
        for answers in info.columns.values()
    ]


def _spelt_out(name: str, value: Any) -> str:
    unit = unit_of(name)
    if isinstance(value, list):
        joined = (" × " if unit else ", ").join(map(str, value))
        return f"{joined} {unit}".strip() if value else "none"
    if not isinstance(value, int):
        return str(value) or "none"
    if name.endswith(_YES_OR_NO):
        return "yes" if value else "no"
    if name == "vendor_id":
        return f"{value:#x}"
    if unit == "bytes":
        return byte_size(value)
    return "1 work-item" if (value, unit) == (1, "work-items") else f"{value} {unit}".strip()


@render.text.register
def _formats_text(formats: ImageFormats) -> str:
    if not formats:
        return "No image format matches."
    return f"{counted(len(formats), 'image format')}\n{markup.text_table(_format_rows(formats))}"


@render.html.register
def _formats_html(formats: ImageFormats) -> str | None:
    if not formats:
        return None
    header, *rows = _format_rows(formats)
    table = markup.table(header, ([markup.code(cell) for cell in row] for row in rows))
    return markup.block(markup.muted(counted(len(formats), "image format")) + table)


def _format_rows(formats: ImageFormats) -> list[Sequence[str]]:
    """One row for each channel type, which keeps a hundred formats to a dozen lines."""
    orders: dict[tuple[str, str, str], list[str]] = {}
    for found in formats:
        dtype = "packed" if found.dtype is None else found.dtype.name
        orders.setdefault((found.type, dtype, found.functions), []).append(found.order)
    header = "Channel type", "dtype", "In a kernel", "Channel orders"
    return [header, *((*key, " ".join(names)) for key, names in orders.items())]
