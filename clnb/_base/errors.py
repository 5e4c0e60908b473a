"""The errors that clnb raises, and how a notebook shows them."""

import os
import traceback
from collections.abc import Sequence

from .diagnostic import Diagnostic
from .words import printable

_LIBRARIES = ("site-packages", "dist-packages", os.path.dirname(os.__file__))
_CLNB = os.path.dirname(os.path.dirname(__file__))


def is_library(filename: str) -> bool:
    """Whether code is Python's, a package's or clnb's, and so not the learner's."""
    return filename.startswith(_CLNB + os.sep) or any(part in filename for part in _LIBRARIES)


def brief_traceback(error: BaseException, message: str) -> list[str]:
    """The learner's own line and the message, with none of our frames."""
    theirs = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if frame.line and not is_library(frame.filename) and "get_ipython().run_" not in frame.line
    ]
    lines = [f"\x1b[32m----> {frame.lineno}\x1b[39m {frame.line}" for frame in theirs[-2:]]
    return [*lines, f"\x1b[31m{type(error).__name__}\x1b[39m: {message}"]


class Error(Exception):
    """The base of every clnb error."""

    was_queued = False  # so it is not of the call that raised it
    was_seen = False  # the error of queued work is raised again until it was

    def __init__(self, *args: object) -> None:  # `inspect` cannot read the built-in one
        super().__init__(*args)

    def add_detail(self, text: str) -> None:
        self.args = (f"{self.args[0]}\n{text}",)

    def __str__(self) -> str:
        self.was_seen = True
        return printable(Exception.__str__(self))

    def _render_traceback_(self) -> list[str]:
        return brief_traceback(self, str(self))


class BuildError(Error):
    """The source did not compile. `diagnostics` says where and why."""

    def __init__(self, message: str, diagnostics: Sequence[Diagnostic] = (), log: str = "") -> None:
        super().__init__(message)
        self.diagnostics = list(diagnostics)
        self.log = log
        self.already_shown = False

    def _render_traceback_(self) -> list[str]:
        message = str(self)
        return brief_traceback(self, message.partition("\n")[0] if self.already_shown else message)


class ArgumentError(Error):
    """A value does not suit the parameter that it was passed for."""


class LaunchError(Error):
    """The sizes of a launch cannot work on this device."""


class KernelError(Error):
    """A kernel crashed, wrote outside its arrays or ran out of time."""

    def __init__(self, message: str, messages: str = "", timed_out: bool = False) -> None:
        super().__init__(message)
        self.messages = messages  # what the driver wrote to standard error
        self.timed_out = timed_out


class DeviceError(Error):
    """No such device, a broken driver, too little memory, or contents that were lost."""
