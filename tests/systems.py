"""What differs between operating systems, and scripts that run in a Python of their own."""

import ctypes
import os
import subprocess
import sys
from pathlib import Path

import pytest

WINDOWS = sys.platform == "win32"
WINE = WINDOWS and hasattr(ctypes.CDLL("ntdll"), "wine_get_version")
DRIVER_ADVICE = {
    "linux": "pip install pocl-binary",
    "darwin": "conda install -c conda-forge pyopencl pocl",
    "win32": "Install your graphics card's driver",
}[sys.platform]


def linux_only(what):
    return pytest.mark.skipif(sys.platform != "linux", reason=f"Linux alone has {what}")


def unix_only(what):
    return pytest.mark.skipif(WINDOWS, reason=f"Windows has no {what}")


def driver_fault(fault):
    """The environment in which every driver misbehaves. See devices/misbehaving."""
    folder = Path(__file__).parent / "devices" / "misbehaving"
    return {"DRIVER_FAULT": fault, "PYTHONPATH": os.pathsep.join([str(folder), *sys.path])}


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
