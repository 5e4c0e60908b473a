"""What a device is given to do, and the record of one command that was queued."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from .._base.errors import DeviceError, Error
from .._worker.client import Worker
from .._worker.messages import DriverFailure, Span
from .error_codes import explain_code

Report = Callable[[Span, bool], None]  # is told a command's times, and whether it crashed


@dataclass(frozen=True, eq=False)
class Work:
    """A launch, a copy or a fill, ready to send. The launches of a loop share one."""

    name: str
    pickled: bytes
    uses: frozenset[object] = frozenset()  # the labels of its arrays
    writes: frozenset[object] = frozenset()

    def explain(self, entry: "BacklogEntry", worker: Worker, cause: Exception, who: str) -> Error:
        """`who` names all the suspects. A worker that cannot be trusted is ended."""
        worker.kill(f"{who} failed")
        reason = explain_code(cause) if isinstance(cause, DriverFailure) else f"{cause}."
        return DeviceError(f"The driver failed in {who}: {reason}")

    def add_reason(self, entry: "BacklogEntry", error: Error) -> None:
        """Look for why it failed. This may take seconds, and may use the device."""


MARKER = Work("a marker", b"")


@dataclass(slots=True, eq=False)
class BacklogEntry:
    work: Work
    queue: int  # its number. 0 is for a transfer outside a queue, which still has to take its turn
    slot: int
    scalars: Sequence[bytes] = ()
    timeout: float | None = None
    launch: Any = None  # the `Launch`, if it is one. It keeps the arrays alive
    report: Report | None = None
    nbytes: int = 0  # of staging memory and new arrays that may be held for it alone
    # The backlog fills in the rest.
    serial: int = 0
    thread: int = 0
    filename: str = ""
    line: int = 0

    @property
    def line_id(self) -> int:
        return hash(self.filename) + self.line
