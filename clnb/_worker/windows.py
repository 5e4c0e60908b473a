"""The calls to Windows that Python lacks: jobs, guard pages and silent crashes."""

import ctypes
import functools
import mmap
import sys
from ctypes import c_int, c_size_t, c_uint32, c_uint64, c_void_p, c_wchar_p
from typing import Any

assert sys.platform == "win32"

_COMMIT, _RESERVE, _RELEASE, _NO_ACCESS, _READ_WRITE = 0x1000, 0x2000, 0x8000, 1, 4
_MAP_TO_WRITE, _ADDRESS_TAKEN = 2, 487
_EXTENDED_LIMITS, _KILL_ON_CLOSE, _SET_QUOTA_AND_TERMINATE = 9, 0x2000, 0x101
_NO_ERROR_BOXES = 0x8003
_SIGNATURES = {
    "AssignProcessToJobObject": (c_int, c_void_p, c_void_p),
    "CloseHandle": (c_int, c_void_p),
    "CreateJobObjectW": (c_void_p, c_void_p, c_wchar_p),
    "MapViewOfFileEx": (c_void_p, c_void_p, c_uint32, c_uint32, c_uint32, c_size_t, c_void_p),
    "OpenFileMappingW": (c_void_p, c_uint32, c_int, c_wchar_p),
    "OpenProcess": (c_void_p, c_uint32, c_int, c_uint32),
    "SetInformationJobObject": (c_int, c_void_p, c_int, c_void_p, c_uint32),
    "UnmapViewOfFile": (c_int, c_void_p),
    "VirtualAlloc": (c_void_p, c_void_p, c_size_t, c_uint32, c_uint32),
    "VirtualFree": (c_int, c_void_p, c_size_t, c_uint32),
}


class _JobLimits(ctypes.Structure):
    """JOBOBJECT_EXTENDED_LIMIT_INFORMATION, of which only the flags are used."""

    _fields_ = [("times", c_uint64 * 2), ("flags", c_uint32), ("others", c_uint32 * 31)]


class WindowsJob:
    """Windows ends the process, and those that it starts, when this closes or our process ends."""

    def __init__(self, pid: int) -> None:
        self._handle = _call("CreateJobObjectW", None, None)
        limits = _JobLimits(flags=_KILL_ON_CLOSE)
        where = ctypes.byref(limits), ctypes.sizeof(limits)
        _call("SetInformationJobObject", self._handle, _EXTENDED_LIMITS, *where)
        process = _call("OpenProcess", _SET_QUOTA_AND_TERMINATE, False, pid)
        try:
            _call("AssignProcessToJobObject", self._handle, process)
        finally:
            _call("CloseHandle", process)

    def close(self) -> None:
        _call("CloseHandle", self._handle)


class GuardedMemory:
    """Zeros, or the shared memory called `name`, between two stretches of reserved addresses.

    `np.asarray` gives the bytes, and keeps them alive.
    """

    def __init__(self, capacity: int, guard: int, name: str | None = None) -> None:
        self._reserved: list[int] = []
        self._view = 0
        if name is None:
            start = self._reserve(None, capacity + 2 * guard) + guard
            _call("VirtualAlloc", start, capacity, _COMMIT, _READ_WRITE)
        else:
            section = _call("OpenFileMappingW", _MAP_TO_WRITE, False, name)
            try:
                start = self._map(section, capacity, guard)
            finally:
                _call("CloseHandle", section)
        self.__array_interface__ = {"data": (start, False), "shape": (capacity,), "typestr": "|u1"}

    def _map(self, section: int, capacity: int, guard: int) -> int:
        """A view cannot lie inside a reservation, so we find room, free it and take it in parts."""
        span = -(-capacity // mmap.ALLOCATIONGRANULARITY) * mmap.ALLOCATIONGRANULARITY
        while True:
            start = self._reserve(None, span + 2 * guard) + guard
            self._free()
            try:
                self._view = _call("MapViewOfFileEx", section, _MAP_TO_WRITE, 0, 0, capacity, start)
                self._reserve(start - guard, guard)
                self._reserve(start + span, guard)
                return start
            except OSError as error:
                if error.winerror != _ADDRESS_TAKEN:  # by one of the driver's threads
                    raise

    def _reserve(self, start: int | None, size: int) -> int:
        self._reserved.append(_call("VirtualAlloc", start, size, _RESERVE, _NO_ACCESS))
        return self._reserved[-1]

    def _free(self) -> None:
        while self._reserved:
            _call("VirtualFree", self._reserved.pop(), 0, _RELEASE)
        if self._view:
            _call("UnmapViewOfFile", self._view)
            self._view = 0

    __del__ = _free


def crash_silently() -> None:
    """Otherwise a crash waits for a dialog box, or for a report to Microsoft."""
    ctypes.WinDLL("kernel32").SetErrorMode(_NO_ERROR_BOXES)
    ctypes.CDLL("ucrtbase")._set_abort_behavior(0, 3)  # neither a message nor a report


def _call(name: str, *arguments: Any) -> int:
    if result := _function(name)(*arguments):
        return int(result)
    raise ctypes.WinError(ctypes.get_last_error())


@functools.cache
def _function(name: str) -> Any:
    prototype = ctypes.WINFUNCTYPE(*_SIGNATURES[name], use_last_error=True)
    return prototype((name, ctypes.WinDLL("kernel32")))
