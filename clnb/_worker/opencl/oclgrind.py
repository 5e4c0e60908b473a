"""Oclgrind is an OpenCL driver that simulates. It only logs what would crash another device."""

import contextlib
import os
import re
import tempfile
from typing import Any

from ..messages import DriverComplaint

_ERRORS = re.compile(
    r"^(Invalid (?:read|write) of size \d+|Work-group divergence detected|OCLGRIND FATAL ERROR"
    r"(?=.*\n(?P<reason>.*)))",
    re.MULTILINE,
)


def is_oclgrind(device: Any) -> bool:
    return bool(device.platform.name == "Oclgrind")


class ErrorLog:
    """Make the context inside a `with` block, because that is when Oclgrind opens its log."""

    def __enter__(self) -> "ErrorLog":
        descriptor, os.environ["OCLGRIND_LOG"] = tempfile.mkstemp()
        self._file = os.fdopen(descriptor, errors="replace")
        return self

    def __exit__(self, *error: object) -> None:
        with contextlib.suppress(OSError):  # Windows cannot remove a file that is open
            os.remove(os.environ.pop("OCLGRIND_LOG"))

    def raise_new_errors(self) -> None:
        log = self._file.read()
        if found := _ERRORS.search(log):
            raise DriverComplaint(f"failed on Oclgrind: {found['reason'] or found[1]}", log)
