"""The shared memory that NumPy arrays pass through, reused from one launch to the next."""

import functools
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass

import numpy as np

from .._worker import shared_memory
from .._worker.channel import CORES
from .._worker.client import Worker

_SPARE_BYTES = 256 << 20
_IDLE_ROUNDS = 16
_BYTES_PER_THREAD = 2 << 20
_THREADS = min(CORES, 16)


@dataclass(slots=True)
class _StagingSegment:
    identifier: int
    memory: np.ndarray
    last_round: int
    is_free: Callable[[], bool] | None = None  # set while a queued upload reads it


class Staging:
    """Fresh shared pages cost several times a copy, so segments are kept while they are used."""

    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        self._segments: list[_StagingSegment] = []
        self._round = 0

    def begin(self) -> None:
        """Start a launch or a transfer: whatever was taken before is free again."""
        self._round += 1
        for segment in self._segments:  # `_drop` makes a new list
            if segment.is_free and not segment.is_free():
                segment.last_round = self._round
            elif self._round - segment.last_round > _IDLE_ROUNDS:
                self._drop(segment)

    def take(self, nbytes: int) -> tuple[int, np.ndarray]:
        needed = shared_memory.capacity_for(nbytes)
        free = [s for s in self._segments if s.last_round < self._round]
        fitting = [s for s in free if needed <= s.memory.nbytes <= 2 * needed + 65536]
        if fitting:
            segment = min(fitting, key=lambda s: s.memory.nbytes)
        else:
            free.sort(key=lambda s: s.last_round, reverse=True)
            while sum(s.memory.nbytes for s in free) > _SPARE_BYTES:
                self._drop(free.pop())
            segment = _StagingSegment(*self._worker.share(needed), self._round)
            self._segments.append(segment)
        segment.last_round = self._round
        start = shared_memory.offset_in(segment.memory.nbytes, nbytes)
        return segment.identifier, segment.memory[start : start + nbytes]

    def keep(self, identifier: int, until: Callable[[], bool]) -> None:
        """Keep a segment past this round."""
        next(s for s in self._segments if s.identifier == identifier).is_free = until

    def _drop(self, segment: _StagingSegment) -> None:
        self._segments = [s for s in self._segments if s is not segment]
        self._worker.release(segment.identifier)


@functools.cache
def _pool(process: int) -> ThreadPoolExecutor:  # keyed, because threads do not survive a fork
    return ThreadPoolExecutor(_THREADS, thread_name_prefix="clnb copy")


def copy_array(target: np.ndarray, source: np.ndarray) -> None:
    """`target[...] = source`, on several cores if it is large: one cannot fill the memory bus."""
    threads = min(_THREADS, target.nbytes // _BYTES_PER_THREAD)
    if target.dtype != source.dtype:
        with np.errstate(all="ignore"):  # the caller has seen to what does not fit
            np.copyto(target, source, casting="unsafe")
        return
    if threads < 2:
        np.copyto(target, source)
        return
    if target.flags.c_contiguous and source.flags.c_contiguous:
        target, source = target.reshape(-1), source.reshape(-1)
    step = -(-len(target) // threads)
    jobs = [
        _pool(os.getpid()).submit(np.copyto, target[at : at + step], source[at : at + step])
        for at in range(step, len(target), step)
    ]
    try:
        np.copyto(target[:step], source[:step])
    finally:
        wait(jobs)
