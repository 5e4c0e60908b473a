"""Name the way in which a process ended."""

import signal
import sys

_WINDOWS = {
    0xC0000005: "access violation",
    0xC0000017: "out of memory",
    0xC000001D: "illegal instruction",
    0xC0000094: "division by zero",
    0xC0000095: "integer overflow",
    0xC00000FD: "stack overflow",
    0xC0000135: "a DLL is missing",
    0xC0000142: "a DLL could not start",
    0xC0000374: "heap corruption",
    0xC0000409: "aborted",
    0x80000001: "access violation",  # of the page that guards a stack
    0x80000003: "trap",
    0xE06D7363: "C++ exception",
    3: "aborted",
}


def name_of(status: int) -> str:
    """Such as "SIGSEGV" or, on Windows, "access violation"."""
    if sys.platform == "win32":
        return _WINDOWS.get(status, f"status {status:#x}" if status > 255 else f"status {status}")
    names = {-number: number.name for number in signal.Signals}
    return names.get(status, f"status {status}")
