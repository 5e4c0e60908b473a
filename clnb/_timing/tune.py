"""`clnb.tune` times a function over a grid of parameters, and records why any of them fail."""

import contextlib
import inspect
import itertools
import math
import numbers
from collections.abc import Callable, Generator, Iterable, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any

from .._base.errors import ArgumentError, Error
from .._base.plots import Illustrated
from .._base.progress_bar import bar
from .._base.words import listed
from .._launch.kernels import Kernel
from .idle_macros import swept_in_vain
from .trials import Trial, TrialRunner

MOST_CONFIGURATIONS = 10_000
_IDLE = "The source never uses the macro {names}, so its value changes nothing. Check the spelling."


@dataclass(frozen=True, repr=False)
class Tuning(Illustrated):
    """The trials of a sweep, in the grid's order."""

    space: dict[str, list[Any]]
    by_place: dict[int, Trial]
    stopped: bool

    @property
    def trials(self) -> list[Trial]:
        return [self.by_place[place] for place in sorted(self.by_place)]

    @property
    def best(self) -> dict[str, Any]:
        """The `params` with the least kernel time."""
        if self.all_the_same:
            raise Error(f"There is no best: every configuration ran the same code. {self.warning}")
        if ranked := self.ranked():
            return dict(ranked[0].params)
        if not self.trials:
            raise Error("The sweep was stopped before any configuration had been tried.")
        first = self.trials[0]
        raise Error(f"No configuration worked. The first, {first.params}: {first.reason}")

    def to_dicts(self) -> list[dict[str, Any]]:
        """A flat row for each trial, which `pandas.DataFrame` takes."""
        return [_row(trial) for trial in self.trials]

    @property
    def warning(self) -> str:
        names = swept_in_vain(trial.unused_macros for trial in self.ranked())
        return _IDLE.format(names=listed(names, "or")) if names else ""

    @property
    def all_the_same(self) -> bool:
        return bool(self.warning) and len({trial.fingerprint for trial in self.ranked()}) == 1

    @property
    def size(self) -> int:
        return math.prod(map(len, self.space.values()))

    @property
    def simulated(self) -> bool:
        return any(trial.device and trial.device.type == "simulator" for trial in self.trials)

    @property
    def has_picture(self) -> bool:
        return self.size > 1 and bool(self.ranked()) and not (self.simulated or self.all_the_same)

    def ranked(self) -> list[Trial]:
        timed = [trial for trial in self.trials if trial.status == "ok"]
        return sorted(timed, key=lambda trial: trial.kernel_time or 0.0)


def tune(
    fn: Callable[..., object],
    space: Mapping[str, Iterable[Any]],
    *,
    verify: Callable[[], object] | None = None,
    timeout: float | None = 60,
    executor: Executor | None = None,
) -> Tuning:
    """Time `fn(**params)` for every combination in `space`, calling `verify()` after each.

    A configuration that does not build, crashes, spends more than `timeout` seconds in one call's
    launches or fails `verify` is recorded with its reason, and cannot win. Stop keeps the trials
    so far. The arrays end as they began. With `executor`, its workers run the trials.
    """
    values = _values_of(space)
    _check_functions(fn, values, verify)
    if timeout is not None and not (isinstance(timeout, numbers.Real) and timeout > 0):
        raise ArgumentError(f"timeout must be seconds above 0, or None, not {timeout!r}.")
    grid = [dict(zip(values, point, strict=True)) for point in itertools.product(*values.values())]
    if executor is None:
        source = _trials_here(fn, verify, grid, timeout)
    elif hasattr(executor, "submit"):
        from .remote import trials_on

        source = trials_on(executor, fn, verify, grid, timeout)
    else:
        raise ArgumentError(
            f"executor must be a concurrent.futures executor, not {type(executor).__name__}. "
            "Dask's is client.get_executor(), and ipyparallel's is client.executor()."
        )

    trials: dict[int, Trial] = {}
    progress = bar("Tuning", len(grid), "{n:.0f} of {total} trials")
    with contextlib.suppress(KeyboardInterrupt), contextlib.closing(source), progress as move_to:
        for place, trial in source:
            trials[place] = trial
            move_to(len(trials))
    return Tuning(values, trials, stopped=len(trials) < len(grid))


def _row(trial: Trial) -> dict[str, Any]:
    row = dict(trial.params)
    for column, value in {
        "status": trial.status,
        "kernel_time": trial.kernel_time,
        "spread": trial.spread,
        "device": trial.device and trial.device.name,
        "reason": trial.reason,
    }.items():
        while column in row:  # a parameter keeps its name
            column = f"trial_{column}"
        row[column] = value
    return row


def _trials_here(
    fn: Callable[..., object],
    verify: Callable[[], object] | None,
    grid: list[dict[str, Any]],
    timeout: float | None,
) -> Generator[tuple[int, Trial], None, None]:
    bench = TrialRunner(fn, verify, timeout)
    try:
        yield from enumerate(map(bench.run, grid))
    except KeyboardInterrupt:  # it may have come half-way through a restore
        bench.restore()
        raise


def _values_of(space: object) -> dict[str, list[Any]]:
    if not isinstance(space, Mapping) or not space:
        raise ArgumentError(
            'space must be a dict from names to the values to try, such as {"TILE": [8, 16]}.'
        )
    values = {}
    for name, choices in space.items():
        if not isinstance(name, str):
            raise ArgumentError(f"The keys of space are names of parameters, so not {name!r}.")
        if isinstance(choices, str | bytes) or not isinstance(choices, Iterable):
            raise ArgumentError(f"space[{name!r}] must be a list of values: write [{choices!r}].")
        values[name] = list(itertools.islice(choices, MOST_CONFIGURATIONS + 1))
        if not values[name]:
            raise ArgumentError(f"space[{name!r}] is empty. Give it at least one value.")
    if math.prod(map(len, values.values())) > MOST_CONFIGURATIONS:
        raise ArgumentError(
            f"space has more than {MOST_CONFIGURATIONS:,} configurations. Sweep a coarser grid, "
            "and then a finer one round its winner."
        )
    return values


def _check_functions(fn: object, names: Iterable[str], verify: object) -> None:
    """A slip here would otherwise fail every trial, one after another."""
    calls = [("fn", fn, list(names))]
    if verify is not None:
        calls.append(("verify", verify, []))
    for role, function, keywords in calls:
        call = f"{role}({', '.join(f'{keyword}=...' for keyword in keywords)})"
        if not callable(function):
            raise ArgumentError(
                f"tune() calls {call}, so {role} must be a function, not {type(function).__name__}."
            )
        try:
            with contextlib.suppress(ValueError):  # some builtins have no signature
                inspect.signature(function).bind(**dict.fromkeys(keywords))
        except TypeError as error:
            if role == "fn" and isinstance(function, Kernel):
                raise ArgumentError(
                    f"tune() calls {call}, so it needs a function that launches {function.name} "
                    f"with its arguments. Write tune({_launcher(function, keywords)}, ...)."
                ) from None
            takes = inspect.signature(function)
            raise ArgumentError(
                f"tune() calls {call}, but {role} takes {takes}: {error}."
            ) from None


def _launcher(kernel: Kernel, names: list[str]) -> str:
    """The lambda that tunes `kernel`. A name that a launch does not take must be a macro."""
    own = [parameter.name for parameter in kernel.info().parameters]
    takes = inspect.signature(kernel).parameters
    settings = [f"{name}={name}" for name in names if name in takes and name not in own]
    macros = ", ".join(f"{name}={name}" for name in names if name not in takes)
    built = f"{kernel.name}.define({macros})" if macros else kernel.name
    return f"lambda {', '.join(names)}: {built}({', '.join(own + settings)})"
