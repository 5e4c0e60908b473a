"""What differs between operating systems, and scripts that run in a Python of their own."""

import ctypes
import os
import subprocess
import sys

import pytest

WINDOWS = sys.platform == "win32"
WINE = WINDOWS and hasattr(ctypes.CDLL("ntdll"), "wine_get_version")


def linux_only(what):
    return pytest.mark.skipif(sys.platform != "linux", reason=f"Linux alone has {what}")


def unix_only(what):
    return pytest.mark.skipif(WINDOWS, reason=f"Windows has no {what}")


def wine_cannot(what):
    return pytest.mark.skipif(WINE, reason=f"Wine cannot {what}")


def run_python(*arguments, cwd=None, **environment):
    """The finished process, which must have succeeded. It prints UTF-8, by default."""
    environment = {**os.environ, "PYTHONIOENCODING": "utf-8", **environment}
    done = subprocess.run(
        [sys.executable, *arguments],
        capture_output=True,
        encoding=environment["PYTHONIOENCODING"] or "ascii",
        timeout=300,
        cwd=cwd,
        env=environment,
    )
    assert not done.returncode, done.stderr
    return done
