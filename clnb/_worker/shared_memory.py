"""Memory with guard pages around it, private to a worker or shared with its parent.

Shared memory has no name in any file system, so it ends with the processes however they end,
and the size of /dev/shm does not limit it.
"""

import ctypes
import errno
import mmap
import os
import socket
import sys
import tempfile
import uuid
import weakref
from typing import NamedTuple

import numpy as np

if sys.platform == "win32":
    from .windows import GuardedMemory

GUARD = 64 << 20  # address space only: no memory is behind it
MARGIN = 4096  # bytes on each side of an array that are watched for stray writes
_ALIGNMENT = 256
_SMALL_GUARD = 64 << 10  # where address space is limited
# Linux allows a process 65,530 mappings, and an array with guards takes up to three. Beyond these
# counts an array has margins alone. Tiny ones give way first, to leave room for the others.
_MOST_GUARDED, _MOST_GUARDED_TINY, _TINY_BYTES = 16384, 4096, 1024
_guarded: "weakref.WeakSet[object]" = weakref.WeakSet()


class GuardedBlock(NamedTuple):
    """An array's bytes, at `start` in `memory`, with margins `before` and `after` them."""

    memory: np.ndarray
    start: int
    array: np.ndarray
    before: int
    after: int
    guarded: bool


def address_space_limit() -> int | None:
    if sys.platform == "win32":
        return None
    import resource

    limit = resource.getrlimit(resource.RLIMIT_AS)[0]
    return None if limit == resource.RLIM_INFINITY else limit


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
    descriptor = _nameless_file()
    try:
        os.ftruncate(descriptor, capacity + 2 * GUARD)
        return np.frombuffer(mmap.mmap(descriptor, capacity, offset=GUARD), np.uint8), descriptor
    except OSError:
        os.close(descriptor)
        raise


def attach(connection: socket.socket, capacity: int, name: str | None) -> np.ndarray:
    if sys.platform == "win32":
        return np.asarray(GuardedMemory(capacity, GUARD, name))
    _, descriptors, _, _ = socket.recv_fds(connection, 1, 1)
    if not descriptors:  # the system drops one that there is no room for
        raise OSError(errno.EMFILE, os.strerror(errno.EMFILE))
    try:
        guard = _guard_bytes()
        mapping = mmap.mmap(descriptors[0], capacity + 2 * guard, offset=GUARD - guard)
        return _between_guards(mapping, guard)
    finally:
        os.close(descriptors[0])


def block_in(memory: np.ndarray, nbytes: int, after: int = MARGIN) -> GuardedBlock:
    """An array's place in memory that lies between guards."""
    start = offset_in(memory.nbytes, nbytes + after - MARGIN)
    return GuardedBlock(memory, start, memory[start : start + nbytes], MARGIN, after, True)


def private(nbytes: int, after: int = MARGIN) -> GuardedBlock:
    """Zeros, for this process alone."""
    tiny = nbytes <= _TINY_BYTES and after == MARGIN
    if len(_guarded) >= (_MOST_GUARDED_TINY if tiny else _MOST_GUARDED):
        before, after = (_ALIGNMENT, _ALIGNMENT) if tiny else (MARGIN, after)
        memory = np.zeros(_ALIGNMENT + before + nbytes + after, np.uint8)
        start = before + -memory.ctypes.data % _ALIGNMENT
        return GuardedBlock(memory, start, memory[start : start + nbytes], before, after, False)
    capacity = capacity_for(nbytes + after - MARGIN)
    if sys.platform == "win32":
        mapping = GuardedMemory(capacity, GUARD)
        memory = np.asarray(mapping)
    else:
        guard = _guard_bytes()
        mapping = mmap.mmap(-1, capacity + 2 * guard, flags=mmap.MAP_PRIVATE)
        memory = _between_guards(mapping, guard)
        if hasattr(mmap, "MADV_HUGEPAGE") and capacity >= 4 << 20:
            _call("madvise", memory, mmap.MADV_HUGEPAGE)
    _guarded.add(mapping)
    return block_in(memory, nbytes, after)


def _nameless_file() -> int:
    if hasattr(os, "memfd_create"):
        return os.memfd_create("clnb")
    try:
        import _posixshmem  # for macOS, where Python would sync a temporary file to disk to map it
    except ImportError:  # it is not public
        with tempfile.TemporaryFile() as file:
            return os.dup(file.fileno())
    name = f"/clnb-{uuid.uuid4().hex[:24]}"  # macOS allows 31 letters
    descriptor: int = _posixshmem.shm_open(name, os.O_CREAT | os.O_EXCL | os.O_RDWR, 0o600)
    _posixshmem.shm_unlink(name)
    return descriptor


def _guard_bytes() -> int:
    return _SMALL_GUARD if address_space_limit() else GUARD


def _between_guards(mapping: mmap.mmap, guard: int) -> np.ndarray:
    whole = np.frombuffer(mapping, np.uint8)
    for end in whole[:guard], whole[-guard:]:
        if _call("mprotect", end, 0):
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return whole[guard:-guard]


def _call(function: str, memory: np.ndarray, flag: int) -> int:
    address, size = ctypes.c_void_p(memory.ctypes.data), ctypes.c_size_t(memory.nbytes)
    return int(getattr(ctypes.CDLL(None, use_errno=True), function)(address, size, flag))
