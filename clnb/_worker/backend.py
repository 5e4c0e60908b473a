"""What a worker's message loop needs from whatever runs the kernels."""

from collections.abc import Hashable, Sequence
from typing import Any, Protocol

import numpy as np

from . import messages as m


class Template:
    """A queued request. A loop's commands share one, and bring their own scalars."""

    def __init__(self, request: Any) -> None:
        self.request = request
        self.kind: Hashable = type(request).__name__
        if isinstance(request, m.RunKernel):
            arrays = [a for a in request.arguments if isinstance(a, m.InMemory)]
            self.kind = hash((request[1:6], *[array.nbytes for array in arrays]))
            self.uses = [request.program, *[array.identifier for array in arrays]]
            self.writes = [a.identifier for a in arrays if a.written_itemsize or a.written_image]
        else:
            ends = request[: 2 if isinstance(request, m.Copy) else 1]
            self.uses = [end if isinstance(end, int) else end.segment for end in ends]
            self.writes = self.uses[:1]


class DeviceQueue(Protocol):
    """Runs templates in order. No method waits for a template."""

    def can_follow(self, template: Template, timed: bool) -> bool:
        """If not, the template is started once the others are checked, and is checked by itself."""

    def start(self, template: Template, scalars: Sequence[bytes], timed: bool) -> Any:
        """Returns an event."""

    def flush(self) -> None: ...

    def has_ended(self, event: Any) -> bool:
        """Raises if it failed."""

    def check(self) -> tuple[Template, m.StrayWrite] | None:
        """Called when all that was started has ended."""

    def spans(self, events: list[Any]) -> list[m.Span]:
        """The times of all that was just checked."""


class Backend(Protocol):
    """It keeps the programs, buffers, images and segments, under the parent's identifiers."""

    def list_platforms(self, request: m.ListPlatforms) -> list[dict[str, Any]]: ...

    def chosen_by_pyopencl(self, request: m.ChosenByPyOpenCL) -> tuple[m.Identity, int] | str: ...

    def open(self, request: m.Open) -> bool:
        """Whether kernels work in the shared segments themselves, and so need no `Upload`."""

    def properties(self, request: m.Properties) -> dict[str, Any]: ...

    def image_formats(self, request: m.ImageFormats) -> list[tuple[int, str, int, int]]: ...

    def divide(self, request: m.Divide) -> list[dict[str, Any]]: ...

    def compile(self, request: m.Compile) -> tuple[str, dict[str, Any] | None]:
        """The log, and each kernel's description if it built."""

    def evaluate(self, request: m.Evaluate) -> list[int] | str:
        """The numbers that the probe wrote, or the log if it did not build."""

    def binary(self, request: m.Binary) -> bytes:
        """Empty if it did not build, or if there is no such thing."""

    def read_variables(self, request: m.ReadVariables) -> dict[str, bytes] | None:
        """Any that is left out has its initial value. None if they cannot be told."""

    def attach(self, identifier: int, segment: np.ndarray) -> None:
        """`shared_memory.offset_in` says where an array lies in the segment."""

    def new_buffer(self, request: m.NewBuffer) -> None: ...

    def new_image(self, request: m.NewImage) -> None: ...

    def copy(self, request: m.Copy) -> list[m.Span]:
        """If `timed`, the times of the commands since the last answer."""

    def upload(self, request: m.Upload) -> None: ...

    def run_kernel(self, request: m.RunKernel) -> m.Ran: ...

    def new_queue(self) -> DeviceQueue: ...

    def finish(self, request: m.Finish) -> None: ...

    def forget(self, request: m.Forget) -> None:
        """Identifiers that name nothing are passed over."""

    def describe(self, error: Exception) -> Exception | None:
        """Called after each failure. What the parent should raise, if the error is a driver's."""

    def tidy(self) -> None:
        """Called once a reply has gone, for work that the parent need not wait for."""
