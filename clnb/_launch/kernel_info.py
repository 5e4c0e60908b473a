"""What the compiler says about a kernel on a device."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from .._base.display import Shown
from .._building.builds import BuiltKernel
from .._building.kernel_figures import assembler_figures
from .._devices.device import Device
from .._devices.properties import distinct
from .._worker.descriptions import KernelDescription

_FIGURES = (
    "max_work_group_size",
    "preferred_multiple",
    "required_size",
    "local_mem_size",
    "private_mem_size",
)


@dataclass(frozen=True)
class Column:
    """One kernel, built for one device."""

    kernel_name: str
    device: Device
    description: KernelDescription
    parameters: Sequence[Any]
    log: str
    declares_local: bool

    @classmethod
    def of(cls, kernel: BuiltKernel) -> "Column":
        described = kernel.description._replace(local_mem_size=kernel.local_bytes)
        parameters, log = kernel.parameters, kernel.build.log
        return cls(kernel.name, kernel.device, described, parameters, log, kernel.declares_local)

    def figures(self) -> dict[str, Any]:
        described = self.description
        figures = {name: getattr(described, name) for name in _FIGURES}
        figures |= assembler_figures(self.log, self.kernel_name)
        # The assembler's figure can hold padding too, which does not count against the limit.
        figures["local_mem_size"] = min(figures["local_mem_size"], described.local_mem_size)
        return figures


class KernelInfo(Shown):
    """The attributes are those of the first kernel, on the first device."""

    def __init__(self, columns: Sequence[Column]) -> None:
        self.columns = dict(zip(_titles(columns), columns, strict=True))
        figures = columns[0].figures()
        self.max_work_group_size: int = figures["max_work_group_size"]
        self.preferred_multiple: int = figures["preferred_multiple"]
        self.required_size: tuple[int, int, int] | None = figures["required_size"]
        self.local_mem_size: int = figures["local_mem_size"]
        self.private_mem_size: int = figures["private_mem_size"]
        self.registers: int | None = figures.get("registers")
        self.spill_stores: int | None = figures.get("spill_stores")
        self.spill_loads: int | None = figures.get("spill_loads")
        self.parameters = tuple(columns[0].parameters)

    def to_dict(self) -> dict[str, dict[str, Any]]:
        """`{column: {figure: value}}`, which `pandas.DataFrame` takes."""
        return {
            title: column.figures() | {"parameters": [p.declaration for p in column.parameters]}
            for title, column in self.columns.items()
        }


def _titles(columns: Sequence[Column]) -> list[str]:
    if len({column.device for column in columns}) == 1:
        return distinct([column.kernel_name for column in columns])
    return distinct([f"{column.kernel_name} on {column.device.name}" for column in columns])
