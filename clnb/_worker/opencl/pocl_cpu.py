"""Make an old PoCL compile on a CPU that is newer than its LLVM.

Such an LLVM may call the CPU "generic", which Clang rejects, so every build fails (pocl#1049). Or
it takes a Zen 4 for a Zen 3, which has no AVX-512, while PoCL links the built-in functions for
AVX-512 all the same: then a `float16` passed to one of them aborts the driver.

PoCL 3, the one on PyPI, has no setting for the name. It keeps it as a string that the device
object points to, so we point that at an older CPU with the same vector instructions.
"""

import ctypes
import os
import sys
from pathlib import Path
from typing import Any

_DEVICE_WORDS = 160  # less than the size of PoCL 3's device object, and past its LLVM fields
_STAND_INS = {"avx512vl": b"skylake-avx512", "avx2": b"haswell", "fpu": b"x86-64"}


def name_unknown_cpu(device: Any) -> None:
    """Fix a `pyopencl.Device` of PoCL 3 whose CPU is misnamed; leave any other alone."""
    if sys.platform != "linux" or " PoCL 3." not in device.platform.version:
        return
    flags = Path("/proc/cpuinfo").read_text().split()
    wrong = (b"generic\0", b"znver") if "avx512vl" in flags else (b"generic\0",)
    words = (ctypes.c_void_p * _DEVICE_WORDS).from_address(device.int_ptr)
    # Read through the file, where a word that is no pointer gives an error and not a crash.
    with open("/proc/self/mem", "rb", buffering=0) as memory:

        def points_to(index: int, text: bytes) -> bool:
            try:
                return os.pread(memory.fileno(), len(text), words[index] or 0) == text
            except (OSError, OverflowError):
                return False

        for index in range(1, _DEVICE_WORDS):
            if points_to(index - 1, b"x86_64-") and any(points_to(index, name) for name in wrong):
                duplicate = ctypes.CDLL(None).strdup  # PoCL frees the name when it shuts down
                duplicate.restype = ctypes.c_void_p
                words[index] = duplicate(next(n for f, n in _STAND_INS.items() if f in flags))
