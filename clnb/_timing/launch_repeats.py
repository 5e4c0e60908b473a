"""Time a function in one call, by repeating each launch before the function goes on.

The last repeat's result stays, so the function cannot tell the launch from a single one.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from .._base import stop
from .._base.errors import DeviceError
from .._building import stopwatch
from .._launch.launch import Launch
from .._launch.listeners import Listener, listening, unobserved
from .._memory.device_array import DeviceArray
from .._memory.images.image import Image
from .runs import Effort, Run, Times, busy_time, repeat, timed
from .weak_arrays import Array, all_of


def timed_in_one_call(fn: Callable[[], object], effort: Effort) -> tuple[Run, list[Times]]:
    """The call, and what it takes with the first repeat of each launch, the second, and so on."""
    repeater = _Repeater(effort)
    with listening(repeater):
        call = timed(fn)
    if not repeater.totals:
        return call, [call.times]
    transfers = [event for event in call.events if id(event) not in repeater.event_ids]
    between = Times(transfer=busy_time(transfers), wall=call.wall_time - repeater.seconds)
    return call, [between + launches for launches in repeater.totals]


class _Repeater(Listener):
    def __init__(self, effort: Effort) -> None:
        self._effort, self._launches = effort, 0
        self.totals: list[Times] = []  # for each repeat, over all the launches so far
        self.event_ids: set[int] = set()  # of the launches and their own transfers
        self.seconds = 0.0  # for which the function has been kept waiting

    def on_launch(self, launch: Launch, proceed: Callable[..., None]) -> None:
        if launch.device.type == "simulator" or _has_lost_arrays(launch):
            return proceed()
        start = stopwatch.now()
        runs = self._repeated(launch, proceed)
        if self.totals:
            runs = [total + run for total, run in zip(self.totals, runs, strict=False)]
        self.totals = runs
        self.seconds += stopwatch.now() - start

    def _repeated(self, launch: Launch, proceed: Callable[..., None]) -> list[Times]:
        with unobserved():
            undo = [_saved(argument.value) for argument in launch.arguments if argument.written]
            uploads = [(image, image.get()) for image in _made_for_host_pixels(launch)]

        def restore() -> None:
            for put_back in undo:
                put_back()

        def upload_and_proceed() -> None:
            for image, pixels in uploads:
                image[...] = pixels
            proceed()

        def again() -> Run:
            restore()
            return timed(upload_and_proceed)

        try:
            first = timed(proceed)  # it may compile, and it is the one that other tools hear
            self.event_ids.update(map(id, first.events))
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

    def _next_effort(self) -> Effort:
        """The number of launches is not known, but these shares add up to less than 2."""
        self._launches += 1
        share = 1 / self._launches**2
        return replace(
            self._effort,
            warm_up_seconds=share * self._effort.warm_up_seconds,
            seconds=share * self._effort.seconds,
        )


def _made_for_host_pixels(launch: Launch) -> Iterator[DeviceArray | Image]:
    """A NumPy array or a Pillow image becomes a new image in each call, but not in each repeat."""
    for argument in launch.arguments:
        if not isinstance(argument.value, DeviceArray | Image):
            yield from map(all_of, argument.allocations)


def _has_lost_arrays(launch: Launch) -> bool:
    return any(memory.lost for argument in launch.arguments for memory in argument.allocations)


def _saved(value: Any) -> Callable[[], None]:
    """A function that gives an argument its present contents back."""
    if value is None:  # a null pointer
        return lambda: None
    try:
        contents = value.copy()
    except DeviceError:  # the device has no room
        contents = value.get()
    if isinstance(value, Array):
        return lambda: value.__setitem__(..., contents)
    return lambda: value.paste(contents)  # a Pillow image
