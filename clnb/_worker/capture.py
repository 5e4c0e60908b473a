"""Collect what a worker writes to a file descriptor, up to a limit."""

import os
import threading
from dataclasses import dataclass
from typing import IO

from .channel import OUTPUT_MARK


@dataclass(frozen=True)
class Captured:
    text: str
    lines_cut: int


class Capture:
    """Drains a pipe on a thread, so that an endless printf neither blocks nor fills memory."""

    def __init__(self, pipe: IO[bytes], limit: int) -> None:
        self.limit = limit
        self.ended = False  # the pipe has closed, so the worker is gone
        self._kept = bytearray()
        self._lines_cut = 0
        self._cut_midline = False
        self._lock = threading.Lock()
        self._marks = threading.Semaphore(0)
        threading.Thread(target=self._drain, args=(pipe,), daemon=True, name="clnb output").start()

    def take(self) -> Captured:
        """Everything up to the worker's next mark, or its end."""
        self._marks.acquire(timeout=0 if self.ended else 5)
        with self._lock:
            kept, cut = bytes(self._kept), self._lines_cut + self._cut_midline
            self._kept.clear()
            self._lines_cut, self._cut_midline = 0, False
        if cut and b"\n" in kept:
            kept = kept[: kept.rindex(b"\n") + 1]
        return Captured(kept.decode(errors="replace").replace(os.linesep, "\n"), cut)

    def _drain(self, pipe: IO[bytes]) -> None:
        held = b""
        with pipe:
            while chunk := pipe.read(1 << 16):
                *finished, held = (held + chunk).split(OUTPUT_MARK)
                for part in finished:
                    self._keep(part)
                    self._marks.release()
                # The tail may be the first half of a mark.
                self._keep(held[: -len(OUTPUT_MARK)])
                held = held[-len(OUTPUT_MARK) :]
        self._keep(held)
        self.ended = True
        self._marks.release(2)

    def _keep(self, data: bytes) -> None:
        with self._lock:
            room = max(self.limit - len(self._kept), 0)
            self._kept += data[:room]
            if cut := data[room:]:
                self._lines_cut += cut.count(b"\n")
                self._cut_midline = not cut.endswith(b"\n")
