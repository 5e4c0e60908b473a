"""Memory with guard pages around it, private to a worker or shared with its parent.

Shared memory has no name in any file system, so it ends with the processes however they end,
and the size of /dev/shm does not limit it.
"""

import ctypes
import mmap
import os
import socket
import sys
import tempfile
import uuid

import numpy as np

GUARD = 0 if sys.platform == "win32" else 64 << 20  # address space only: no memory is behind it
MARGIN = 4096  # bytes on each side of an array that are watched for stray writes
_ALIGNMENT = 256


def capacity_for(nbytes: int) -> int:
    return -(-(nbytes + 2 * MARGIN + _ALIGNMENT) // mmap.PAGESIZE) * mmap.PAGESIZE


def offset_in(capacity: int, nbytes: int) -> int:
    """Arrays go last, so that an overrun meets the margin and then the guard."""
    return (capacity - MARGIN - nbytes) // _ALIGNMENT * _ALIGNMENT


def create(capacity: int) -> tuple[np.ndarray, int | str]:
    """The parent's view, and a descriptor to send (on Windows, a name)."""
    if sys.platform == "win32":
        name = f"clnb-{uuid.uuid4()}"
        return np.frombuffer(mmap.mmap(-1, capacity, tagname=name), np.uint8), name
    if hasattr(os, "memfd_create"):
        descriptor = os.memfd_create("clnb")
    else:
        with tempfile.TemporaryFile() as file:
            descriptor = os.dup(file.fileno())
    os.ftruncate(descriptor, capacity + 2 * GUARD)
    return np.frombuffer(mmap.mmap(descriptor, capacity, offset=GUARD), np.uint8), descriptor


def attach(connection: socket.socket, capacity: int, name: str | None) -> np.ndarray:
    if sys.platform == "win32":
        return np.frombuffer(mmap.mmap(-1, capacity, tagname=name), np.uint8)
    _, (descriptor,), _, _ = socket.recv_fds(connection, 1, 1)
    try:
        return _between_guards(mmap.mmap(descriptor, capacity + 2 * GUARD))
    finally:
        os.close(descriptor)


def private(capacity: int) -> np.ndarray:
    if sys.platform == "win32":
        return np.frombuffer(mmap.mmap(-1, capacity), np.uint8)
    mapping = mmap.mmap(-1, capacity + 2 * GUARD, flags=mmap.MAP_PRIVATE)
    memory = _between_guards(mapping)
    if hasattr(mmap, "MADV_HUGEPAGE") and capacity >= 4 << 20:
        _call("madvise", memory, mmap.MADV_HUGEPAGE)
    return memory


def _between_guards(mapping: mmap.mmap) -> np.ndarray:
    whole = np.frombuffer(mapping, np.uint8)
    for guard in whole[:GUARD], whole[-GUARD:]:
        _call("mprotect", guard, 0)
    return whole[GUARD:-GUARD]


def _call(function: str, memory: np.ndarray, flag: int) -> None:
    address, size = ctypes.c_void_p(memory.ctypes.data), ctypes.c_size_t(memory.nbytes)
    getattr(ctypes.CDLL(None), function)(address, size, flag)
