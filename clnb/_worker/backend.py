"""What a worker's message loop needs from whatever runs the kernels."""

from typing import Any, Protocol, runtime_checkable

import numpy as np

from . import messages as m
from .descriptions import Compiled, DeviceDescription, PlatformDescription, PlatformIdentity
from .templates import Template


class DeviceQueue(Protocol):
    """Runs commands in order. No method waits for a command."""

    def can_follow(self, template: Template, timed: bool) -> bool:
        """If not, the command is started once the others are checked, and is checked by itself."""

    def start(self, template: Template, command: m.QueuedCommand) -> Any:
        """Returns an event."""

    def flush(self) -> None: ...

    def has_ended(self, event: Any) -> bool:
        """Raises if it failed."""

    def check(self) -> tuple[Template, m.StrayWrite] | None:
        """Called when all that was started has ended."""

    def spans(self, events: list[Any]) -> list[m.Span]:
        """The times of all that was just checked."""


class Backend(Protocol):
    """What every device has. It keeps programs and memory under the parent's identifiers."""

    timeout_slack: float  # as in `DeviceFacts`

    def open_device(self, request: m.OpenDevice) -> bool:
        """Whether kernels work in the shared segments themselves, and so need no `Upload`."""

    def list_properties(self, request: m.ListProperties) -> dict[str, Any]: ...

    def list_image_formats(self, request: m.ListImageFormats) -> list[tuple[int, str, int, int]]:
        """The dimensions, access, channel order and channel type of each."""

    def compile(self, request: m.Compile) -> Compiled: ...

    def evaluate(self, request: m.Evaluate) -> list[int] | str:
        """The numbers that the probe wrote, or the log if it did not build."""

    def read_variables(self, request: m.ReadVariables) -> dict[str, bytes] | None:
        """Any that is left out has its initial value. None if they cannot be told."""

    def attach(self, identifier: int, segment: np.ndarray) -> None:
        """`shared_memory.offset_in` says where an array lies in the segment."""

    def new_buffer(self, request: m.NewBuffer) -> None: ...

    def new_image(self, request: m.NewImage) -> None: ...

    def host_bytes(self, identifier: int) -> np.ndarray | None:
        """A buffer's own bytes, if they can be read and trusted while a kernel runs."""

    def forget(self, request: m.Forget) -> None:
        """Identifiers that name nothing are passed over."""

    def copy(self, request: m.Copy) -> list[m.Span]:
        """If `timed`, the times of the commands since the last answer."""

    def run_kernel(self, request: m.RunKernel) -> list[m.Span]:
        """As `copy`. Afterwards, each segment that the kernel may write holds its result."""

    def new_queue(self) -> DeviceQueue: ...

    def describe(self, error: Exception) -> Exception | None:
        """Called after each failure. What the parent should raise, if the error is a device's."""


@runtime_checkable
class Driver(Protocol):
    """What only the backend of a real driver has as well."""

    def list_platforms(self, request: m.ListPlatforms) -> list[PlatformDescription]: ...

    def chosen_by_pyopencl(self, request: m.ChosenByPyOpenCL) -> tuple[PlatformIdentity, int] | str:
        """The platform and the device that PYOPENCL_CTX names, or why it names none."""

    def divide(self, request: m.Divide) -> list[DeviceDescription]: ...

    def binary(self, request: m.Binary) -> bytes:
        """Empty if it did not build."""

    def upload(self, request: m.Upload) -> None: ...

    def finish(self, request: m.Finish) -> None: ...

    def tidy(self) -> None:
        """Called once a reply has gone, for work that the parent need not wait for."""
