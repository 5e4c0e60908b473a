"""One OpenCL device, as plain data that outlives any worker."""

import contextlib
import functools
import operator
import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from .._base.display import Shown
from .._base.errors import DeviceError
from .._base.words import byte_size, listed
from .._worker.descriptions import DeviceFacts
from .._worker.messages import Divide, ListImageFormats, ListProperties
from . import image_formats, properties
from .drivers import SIMULATOR, DeviceAddress
from .session import Session

_EQUALLY, _BY_COUNTS, _BY_AFFINITY = 0x1086, 0x1087, 0x1088
_DOMAINS = ("numa", "l4_cache", "l3_cache", "l2_cache", "l1_cache", "next_partitionable")


@dataclass(frozen=True, repr=False)
class Device(Shown):
    name: str
    platform: str
    type: str
    extensions: frozenset[str] = field(compare=False)
    _facts: DeviceFacts = field(compare=False)
    _address: DeviceAddress

    def __hash__(self) -> int:
        return hash(self.name)

    def limits(self) -> dict[str, str]:
        """The few limits that a launch runs into, for a person to read."""
        facts = self._facts
        return {
            "Compute units": str(facts.max_compute_units),
            "Largest work-group": f"{facts.max_work_group_size} work-items",
            "Local memory": byte_size(facts.local_mem_size),
            "Global memory": byte_size(facts.global_mem_size),
            "Largest array": byte_size(facts.max_mem_alloc_size),
            "Doubles": "yes" if "cl_khr_fp64" in self.extensions else "no",
            "Images": "yes" if facts.image_support else "no",
        }

    def info(self, *others: "Device") -> properties.DeviceInfo:
        """Every property that the driver answers. Other devices go beside it."""
        return properties.DeviceInfo([(d.name, _properties(d)) for d in (self, *others)])

    def image_formats(
        self,
        order: str | None = None,
        dtype: Any = None,
        volume: bool = False,
        access: str | None = None,
    ) -> image_formats.ImageFormats:
        """The supported image formats that match."""
        return image_formats.select(supported_formats(self), order, dtype, volume, access)

    def partition(
        self,
        equally: int | None = None,
        counts: Sequence[int] | None = None,
        affinity: str | None = None,
    ) -> list["Device"]:
        """Sub-devices of `equally` compute units each, of `counts` units, or by a shared cache."""
        require_driver(self, "partition()")
        request = self._partition_request(equally, counts, affinity)
        parts = session_for(self).ask(Divide(request))
        address = self._address
        return [
            replace(
                self,
                name=f"{self.name} [part {which + 1} of {len(parts)}]",
                _facts=part.facts,
                _address=replace(address, partitions=(*address.partitions, (request, which))),
            )
            for which, part in enumerate(parts)
        ]

    def to_pyopencl(self) -> Any:
        """The same device as a `pyopencl.Device` in this process, with no protection."""
        require_driver(self, "to_pyopencl()")
        address, driver = self._address, self._address.driver
        if not driver.listed and driver.library:
            os.environ.setdefault("OCL_ICD_FILENAMES", driver.library)
        import pyopencl

        from .._worker.opencl.context import find_device
        from .._worker.opencl.queries import identity_of

        for platform in pyopencl.get_platforms():
            if identity_of(platform) == address.identity:
                return find_device(platform, address.index, address.partitions)
        raise DeviceError(
            f"PyOpenCL listed its platforms without {self.platform}. Restart Python, and call "
            "to_pyopencl() before anything else uses PyOpenCL."
        )

    def _partition_request(
        self, equally: int | None, counts: Sequence[int] | None, affinity: str | None
    ) -> tuple[int, ...]:
        if sum(way is not None for way in (equally, counts, affinity)) != 1:
            raise DeviceError("partition() takes exactly one of equally=, counts= and affinity=.")
        known = _properties(self)
        offered = known.get("partition_properties", [])  # Intel adds a way of its own
        ways = [way for way in ("equally", "by_counts", "by_affinity_domain") if way in offered]
        way = "equally" if counts is None else "by_counts"
        way = way if affinity is None else "by_affinity_domain"
        if way not in ways:
            can = f"It can be divided {listed(ways, 'or')}." if ways else "CPUs usually can be."
            raise DeviceError(f"{self.name} cannot be divided " + f"{way}. {can}".replace("_", " "))
        if affinity is not None:
            domains = known["partition_affinity_domain"]
            if affinity not in domains:
                raise DeviceError(f"{self.name} has the domains {listed(domains)}, not {affinity}.")
            return _BY_AFFINITY, 1 << _DOMAINS.index(affinity)
        try:
            sizes = [operator.index(n) for n in ([equally or 0] if counts is None else counts)]
        except TypeError:
            raise DeviceError("equally= is a whole number, and counts= a list of them.") from None
        units = self._facts.max_compute_units
        if not sizes or min(sizes) < 1 or sum(sizes) > units:
            raise DeviceError(
                f"{self.name} has {units} compute units, so it cannot give parts of {sizes}."
            )
        return (_EQUALLY, *sizes) if counts is None else (_BY_COUNTS, *sizes, 0)


def facts_of(device: Device) -> DeviceFacts:
    return device._facts


def address_of(device: Device) -> DeviceAddress:
    return device._address


def is_own_simulator(device: Device) -> bool:
    """A driver can be of the type "simulator" too."""
    return device._address.driver == SIMULATOR


def require_driver(device: Device, what: str) -> None:
    if is_own_simulator(device):
        raise DeviceError(
            f"{what} needs a real OpenCL driver, and clnb's simulator has none. Choose another "
            "device. %cl_doctor lists them, or says how to get a driver."
        )


def require_allocatable(device: Device, nbytes: int, what: str) -> None:
    limit = device._facts.max_mem_alloc_size
    if nbytes > limit:
        raise DeviceError(
            f"{what} needs {byte_size(nbytes)} ({nbytes} bytes), but {device.name} allows "
            f"{byte_size(limit)} ({limit} bytes) in one piece. Work on smaller pieces."
        )


_sessions: dict[Device, Session] = {}


def session_for(device: Device) -> Session:
    session = _sessions.get(device)
    return session or _sessions.setdefault(device, Session(device.name, device._address))


def sessions() -> list[Session]:
    return list(_sessions.values())


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_sessions.clear)


@functools.cache
def _properties(device: Device) -> dict[str, Any]:
    # In a worker of its own: drivers have been known to abort on an unusual query.
    with contextlib.closing(Session(device.name, device._address)) as session:
        return dict(session.ask(ListProperties()))


@functools.cache
def supported_formats(device: Device) -> list[image_formats.ImageFormat]:
    return image_formats.from_driver(session_for(device).ask(ListImageFormats()))
