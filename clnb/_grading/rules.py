"""What an exercise asks of an answer, besides its results."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from .._base.errors import ArgumentError
from .budget import Budget


@dataclass(frozen=True)
class Rules:
    answer: str  # "kernel" or "function"
    budget: Budget
    credit: Mapping[str, float]
    tolerance: float
    any_order: Sequence[str]
    on_host: Sequence[str]
    seconds: float
    device: str | None

    def __post_init__(self) -> None:
        if self.answer not in ("kernel", "function"):
            raise ArgumentError(f'answer is "kernel" or "function", not {self.answer!r}.')
        if not 0 <= self.tolerance < 1:
            raise ArgumentError(f"tolerance is a fraction from 0 to below 1, not {self.tolerance}.")
        if not self.seconds > 0:
            raise ArgumentError(f"seconds must be above 0, not {self.seconds}.")
        if self.answer == "function" and self.device:
            raise ArgumentError("A function launches on the current device, so leave out device.")
        if self.answer == "kernel" and (wanted := self.budget.of_calls or self.on_host):
            name = "on_host" if wanted is self.on_host else f"A budget's {next(iter(wanted))}"
            raise ArgumentError(f'{name} is for an exercise with answer="function".')
