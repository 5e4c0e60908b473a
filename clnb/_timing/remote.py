"""Run a sweep's trials on an executor's workers."""

import contextlib
import inspect
import itertools
import pickle
import queue
import threading
import uuid
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import BrokenExecutor, Future
from dataclasses import replace
from typing import Any

import cloudpickle

from .._base.errors import ArgumentError
from .trials import Trial, TrialRunner, described

# Each task carries the arrays, so only so many wait at once.
_WAITING_BYTES, _FEWEST_WAITING, _MOST_WAITING = 1 << 30, 4, 256
_one_at_a_time = threading.Lock()  # a worker's threads share a device, and a crash on it


def trials_on(
    executor: Any,
    fn: Callable[..., object],
    verify: Callable[[], object] | None,
    grid: Sequence[dict[str, Any]],
    timeout: float | None,
) -> Generator[tuple[int, Trial], None, None]:
    """Each trial with its place in the grid, as it finishes. Closing this cancels the rest."""
    job = _packed(fn, verify, grid)
    waiting: dict[int, Any] = {}
    finished: queue.SimpleQueue[int] = queue.SimpleQueue()
    room = min(max(_WAITING_BYTES // len(job), _FEWEST_WAITING), _MOST_WAITING)
    places = iter(range(len(grid)))
    sweep = uuid.uuid4().hex  # Dask would answer a task that it has seen from its cache
    try:
        for _ in grid:
            for place in itertools.islice(places, room - len(waiting)):
                waiting[place] = _submit(executor, job, place, timeout, sweep)
                waiting[place].add_done_callback(lambda _, place=place: finished.put(place))
            place = _next_from(finished)
            try:
                trial = replace(waiting.pop(place).result(), params=grid[place])
            except Exception as error:
                trial = Trial(grid[place], "error", f"The executor raised {described(error)}")
            yield place, trial
    finally:
        for future in waiting.values():
            future.cancel()


def run_trial(job: bytes, place: int, timeout: float | None, sweep: str) -> Trial:
    with _one_at_a_time:
        fn, verify, grid = pickle.loads(job)
        return replace(TrialRunner(fn, verify, timeout).run(grid[place]), params={})


def _packed(fn: object, verify: object, grid: object) -> bytes:
    """One pickle, so that `fn` and `verify` share their arrays at the other end too."""
    # Sent by name, a module's function would use the worker's globals, and a lambda our copies.
    modules = {inspect.getmodule(f) for f in (fn, verify) if inspect.isfunction(f)}
    # cloudpickle does not promise this function. It only spares the user's own registrations.
    registered = getattr(cloudpickle, "list_registry_pickle_by_value", set)
    already = {"__main__", *registered()}
    with contextlib.ExitStack() as undo:
        for module in modules:
            if module is not None and module.__name__ not in already:
                cloudpickle.register_pickle_by_value(module)
                undo.callback(cloudpickle.unregister_pickle_by_value, module)
        try:
            return bytes(cloudpickle.dumps((fn, verify, grid)))
        except (pickle.PicklingError, TypeError) as error:
            raise ArgumentError(
                f"fn and verify use something that cannot be sent to the executor ({error}). "
                "Make it inside the function."
            ) from None


def _submit(executor: Any, *arguments: Any) -> Any:
    try:
        return executor.submit(run_trial, *arguments)
    except BrokenExecutor as error:  # the trials so far are still worth having
        failed: Future[Trial] = Future()
        failed.set_exception(error)
        return failed


def _next_from(finished: queue.SimpleQueue[int]) -> int:
    while True:  # in slices, because Windows delivers Ctrl-C only between waits
        with contextlib.suppress(queue.Empty):
            return finished.get(timeout=0.2)
