"""Observers that run a kernel under Oclgrind's checkers, and that fetch its compiled form."""

from __future__ import annotations

import contextlib
import json
import os
import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

LAYOUT = "clnb arguments: "  # then JSON, on stderr, where it outlives a crash


@dataclass(frozen=True)
class Checker:
    """Runs the kernel on copies of its arguments and returns the processor seconds it took.

    Each run has a context of its own. Oclgrind reads its settings when a context is made, and
    within one context its record of uninitialised memory outlives the buffers that it describes.
    """

    global_size: tuple[int, ...]
    local_size: tuple[int, ...]
    races: bool
    uninitialized: bool
    log: str  # the file that Oclgrind writes its messages to
    cut_to: int | None = None  # keep only this many bytes of each buffer

    def __call__(
        self, context: Any, queue: Any, kernel: Any, arguments: Sequence[Any], run: Any
    ) -> float:
        import pyopencl as cl

        checkers = {"DATA_RACES": int(self.races), "UNINITIALIZED": int(self.uninitialized)}
        with _environment(LOG=self.log, **checkers):
            fresh = cl.Context(context.devices)
        # Oclgrind numbers buffers from 1 in order of creation, so these come before the build.
        copies: dict[int, Any] = {}
        layout: list[dict[str, Any]] = []
        values = []
        for value in arguments:
            entry: dict[str, Any] = {}
            if isinstance(value, cl.Image):
                entry["pixels"] = [n for n in (value.width, value.height, value.depth) if n]
            if isinstance(value, cl.MemoryObjectHolder):
                if value.int_ptr not in copies:
                    copies[value.int_ptr] = self._copy(value, queue, fresh)
                entry |= {"buffer": list(copies).index(value.int_ptr) + 1, "bytes": value.size}
                value = copies[value.int_ptr]
            elif isinstance(value, cl.LocalMemory):
                entry["bytes"] = value.size
            layout.append(entry)
            values.append(value)
        os.write(2, f"\n{LAYOUT}{json.dumps(layout)}\n".encode())

        twin = cl.Kernel(_rebuild(kernel, fresh), kernel.function_name)
        for index, value in enumerate(values):
            twin.set_arg(index, value)
        started = time.process_time()
        fresh_queue = cl.CommandQueue(fresh)
        cl.enqueue_nd_range_kernel(fresh_queue, twin, self.global_size, self.local_size).wait()
        return time.process_time() - started

    def _copy(self, memory: Any, queue: Any, context: Any) -> Any:
        import pyopencl as cl

        flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
        if isinstance(memory, cl.Image):
            shape = tuple(n for n in (memory.width, memory.height, memory.depth) if n)
            data = np.empty(memory.size, np.uint8)
            cl.enqueue_copy(queue, data, memory, origin=(0,) * len(shape), region=shape)
            return cl.create_image(context, flags, memory.format, shape, hostbuf=data)
        data = np.empty(min(memory.size, self.cut_to or memory.size), np.uint8)
        cl.enqueue_copy(queue, data, memory)
        return cl.Buffer(context, flags, hostbuf=data)


def disassemble(context: Any, queue: Any, kernel: Any, arguments: Any, run: Any) -> str:
    """The program as LLVM text, with its variables' names. Empty if Oclgrind wrote none."""
    # Oclgrind chooses the folder and a random name, and keeps the names only for its debugger.
    folder = Path(os.environ["TEMP"] if sys.platform == "win32" else "/tmp")
    before = set(folder.glob("oclgrind_*.cl"))
    mask = os.umask(0o077)
    try:
        with _environment(DUMP_SPIR=1, INTERACTIVE=1):
            _rebuild(kernel, context, f"\n// {os.getpid()}\n")
    finally:
        os.umask(mask)
    for path in set(folder.glob("oclgrind_*.cl")) - before:
        with contextlib.suppress(OSError):  # another process's file
            if path.read_bytes().split()[-1:] == [b"%d" % os.getpid()]:
                text = path.with_suffix(".ll").read_text(encoding="utf-8", errors="replace")
                for suffix in (".cl", ".ll", ".bc"):
                    path.with_suffix(suffix).unlink()
                return text
    return ""


def _rebuild(kernel: Any, context: Any, suffix: str = "") -> Any:
    import pyopencl as cl

    from .opencl.compiler import compile_program

    program = kernel.program
    options = program.get_build_info(context.devices[0], cl.program_build_info.OPTIONS)
    text = program.get_info(cl.program_info.SOURCE) + suffix
    return compile_program(context, text, f"{options} -w")[0]


@contextlib.contextmanager
def _environment(**settings: object) -> Iterator[None]:
    os.environ.update({f"OCLGRIND_{name}": str(value) for name, value in settings.items()})
    try:
        yield
    finally:
        for name in settings:
            del os.environ[f"OCLGRIND_{name}"]
