"""Time a function in one call, by repeating each launch before the function goes on.

The last repeat's result stays, so the function cannot tell the launch from a single one.
"""

import functools
from collections.abc import Callable
from dataclasses import replace

from .._base import stop, stopwatch
from .._launch.calls import call_again
from .._launch.launch import Launch
from .._launch.listeners import Listener, listening, unobserved
from .._memory.queues import current_queue
from .runs import Effort, TimedRun, Times, busy_time, repeat, timed


class LaunchRepeater(Listener):
    def __init__(self, effort: Effort) -> None:
        self._effort, self._launches = effort, 0
        self._queue_outside = current_queue.get()
        self._totals: list[Times] = []  # for each repeat, over all the launches so far
        self._event_ids: set[int] = set()  # of the launches and their own transfers
        self.has_seen_a_queue = False  # that the function has entered itself

    def time(self, fn: Callable[[], object]) -> tuple[TimedRun, list[Times]]:
        """The call, and its times with the first repeat of each launch, the second, and so on."""
        seconds = 0.0

        def on_the_stopwatch() -> None:
            nonlocal seconds
            start = stopwatch.now()
            fn()
            seconds = stopwatch.now() - start

        with listening(self):
            call = timed(on_the_stopwatch)
        if not self._totals:
            return call, [call.times]
        transfers = [event for event in call.events if id(event) not in self._event_ids]
        between = Times(transfer=busy_time(transfers), wall=seconds)
        return call, [between + launches for launches in self._totals]

    @stopwatch.paused()
    def on_launch(self, launch: Launch, proceed: Callable[..., None]) -> None:
        self.has_seen_a_queue |= current_queue.get() is not self._queue_outside
        if launch.device.type == "simulator" or _has_lost_arrays(launch):
            return proceed()
        runs = self._repeated(launch, proceed)
        if self._totals:
            runs = [total + run for total, run in zip(self._totals, runs, strict=False)]
        self._totals = runs

    def _repeated(self, launch: Launch, proceed: Callable[..., None]) -> list[Times]:
        with unobserved():
            undo = [one.save() for one in launch.arguments if one.written and one.nbytes]

        def restore() -> None:
            for put_back in undo:
                put_back()

        def again() -> TimedRun:
            restore()
            return timed(functools.partial(call_again, launch))

        outer_queue = current_queue.set(None)
        try:
            first = timed(proceed)  # it may compile, and it is the one that other tools hear
            self._event_ids.update(map(id, first.events))
            runs, _ = repeat(again, self._next_effort())
            return runs
        except KeyboardInterrupt:
            if _has_lost_arrays(launch):
                raise
            # The function's next line will not run, so the launch must not count either.
            with unobserved():
                restore()
            sentence = f"Stopped while timing {launch.kernel.name}. That launch changed nothing."
            raise stop.explained(KeyboardInterrupt(), sentence) from None
        finally:
            current_queue.reset(outer_queue)

    def _next_effort(self) -> Effort:
        """The number of launches is not known, but these shares add up to less than 2."""
        self._launches += 1
        share = 1 / self._launches**2
        return replace(
            self._effort,
            warm_up_seconds=share * self._effort.warm_up_seconds,
            seconds=share * self._effort.seconds,
        )


def _has_lost_arrays(launch: Launch) -> bool:
    return any(allocation.lost for allocation in launch.prepared.allocations)
