"""One run under Oclgrind's checkers, with a way round the places where they give up."""

from __future__ import annotations

import tempfile
from dataclasses import dataclass
from pathlib import Path

from .._building.source import Source
from .._launch.launch import Launch
from .._worker.checker import Checker, disassemble
from . import oclgrind, pixels
from .evidence import Evidence
from .ir import Module
from .log import Log, read_log
from .sampling import Sample

TOOL = "check"

# The checker of uninitialised values cannot follow these into a private variable.
_WITHOUT_POINTERS = """\
#define clnb_split(x, p, stored, result) ({ __auto_type _x = (x); *(p) = stored; result; })
#define fract(x, p) clnb_split(x, p, floor(_x), fmin(_x - floor(_x), 0x1.fffffep-1f))
#define modf(x, p) clnb_split(x, p, trunc(_x), _x - trunc(_x))
#define clnb_exponent(x) (ilogb(x) == FP_ILOGB0 ? 0 : ilogb(x) + 1)
#define frexp(x, p) clnb_split(x, p, clnb_exponent(_x), ldexp(_x, -clnb_exponent(_x)))
#define sincos(x, p) clnb_split(x, p, cos(_x), sin(_x))
"""


@dataclass(frozen=True)
class Run:
    sample: Sample
    prelude: str
    source: Source
    log: Log
    log_bytes: int
    seconds: float
    stopped: str | None  # as in a Simulation
    races: bool
    uninitialized: bool

    @property
    def finished(self) -> bool:
        return self.stopped is None and self.log.fatal is None


def run_checkers(
    launch: Launch,
    sample: Sample,
    seconds: float,
    *,
    races: bool,
    uninitialized: bool,
    cut_to: int | None = None,
) -> Run:
    def attempt(uninitialized: bool, prelude: str = "") -> Run:
        if any(argument.parameter.is_image for argument in launch.arguments):
            prelude += pixels.PRELUDE
        with tempfile.TemporaryDirectory(prefix="clnb-") as folder:
            path = Path(folder, "oclgrind.log")
            path.touch()
            sizes = sample.launch_size, sample.local_size
            checker = Checker(*sizes, races, uninitialized, str(path), cut_to)
            done = oclgrind.simulate(
                launch, sample, checker, tool=TOOL, seconds=seconds, prelude=prelude, log=str(path)
            )
            text = path.read_text(encoding="utf-8", errors="replace")
        log, took = read_log(done.messages + text), done.observed or seconds
        return Run(
            sample, prelude, done.source, log, len(text), took, done.stopped, races, uninitialized
        )

    run = attempt(uninitialized)
    if uninitialized and "Work item needed" in (run.log.fatal or ""):
        run = attempt(True, _WITHOUT_POINTERS)
    if uninitialized and (run.log.fatal or run.stopped == "crash"):
        run = attempt(False)
    return run


def gather_evidence(launch: Launch, run: Run) -> Evidence:
    text = oclgrind.simulate(
        launch, run.sample, disassemble, tool=TOOL, seconds=10, prelude=run.prelude
    ).observed
    parameters = [(a.parameter.name, a.parameter.space) for a in launch.arguments]
    complete = run.finished and run.sample.complete
    return Evidence(
        launch.kernel.name,
        parameters,
        run.source,
        run.sample,
        run.log,
        Module(text or ""),
        complete,
    )
