"""A value bound to a parameter: what it sends to the worker, and what it takes back."""

import functools
import math
import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..._base.errors import ArgumentError, DeviceError
from ..._building.parameters import Parameter
from ..._memory.allocation import Allocation
from ..._memory.transfers import Job
from ..._worker.messages import KernelArgument, SameAs


class Argument:
    """`shape` counts elements of the parameter's type, and is None for what is not an array."""

    shape: tuple[int, ...] | None = None
    nbytes = 0
    is_passed_again = False  # a later argument is an `Alias` of it
    allocations: tuple[Allocation, ...] = ()  # the device memory that the launch must hold
    can_queue = False  # Python needs no result from it at once
    can_repeat = False  # the same value would bind in the same way again, so it may be cached
    was_copied = True  # the last `send` gave the kernel a copy, and so must be made for each launch

    def __init__(self, parameter: Parameter, value: Any) -> None:
        self.parameter, self._value = parameter, value
        self.written = parameter.writable  # or passed again for a parameter that is

    @property
    def value(self) -> Any:
        """What the learner passed, or a NumPy view or a conversion of that."""
        return self._value

    def save(self) -> Callable[[], None]:
        """A function that gives what the learner passed its present contents back."""
        value = self.value
        try:
            contents = value.copy()
        except DeviceError:  # the device has no room
            contents = value.get()
        return functools.partial(operator.setitem, value, ..., contents)

    def send(self, job: Job) -> KernelArgument:
        raise NotImplementedError

    def expect_result(self, job: Job) -> None:
        """Called, if `written` and `was_copied`, just before the kernel runs."""

    def check_result(self) -> None:
        """Raise if the result cannot be stored. Nothing has been written back yet."""

    def collect(self, job: Job) -> None:
        """Called as `expect_result` is, once the kernel has run well or has been queued."""

    def contents(self) -> np.ndarray:
        """A new array of an array's or an image's elements, laid out as on the device.

        Contents that were lost become zeros.
        """
        raise NotImplementedError

    def read(self, start: int, stop: int) -> np.ndarray:
        """Some of the bytes of `contents`. It costs no more than their number."""
        if any(allocation.lost for allocation in self.allocations):
            return np.zeros(stop - start, np.uint8)
        shape = self.stored_shape
        width = self.nbytes // math.prod(shape)
        first, end = start // width, -(-stop // width)
        boxes = [self.box(index).reshape(-1).view(np.uint8) for index in _boxes(shape, first, end)]
        return np.concatenate(boxes)[start - first * width :][: stop - start]

    @property
    def stored_shape(self) -> tuple[int, ...]:
        """The axes that `box` takes."""
        raise NotImplementedError

    def box(self, index: tuple[slice, ...]) -> np.ndarray:
        """A part of `contents`, with a slice for each axis."""
        raise NotImplementedError


def _boxes(shape: tuple[int, ...], first: int, end: int) -> Iterator[tuple[slice, ...]]:
    """The few boxes that make up a run of elements, counted in C's order."""
    row = math.prod(shape[1:])
    while first < end:
        number, within = divmod(first, row)
        if rows := 0 if within else (end - first) // row:
            yield slice(number, number + rows), *(slice(0, length) for length in shape[1:])
            first += rows * row
        else:
            count = min(row - within, end - first)
            for inner in _boxes(shape[1:], within, within + count):
                yield slice(number, number + 1), *inner
            first += count


class Plain(Argument):
    """Something that travels in the message itself."""

    can_queue, can_repeat, was_copied = True, True, False

    def __init__(self, parameter: Parameter, value: Any, message: KernelArgument) -> None:
        super().__init__(parameter, value)
        self.message = message

    def send(self, job: Job) -> KernelArgument:
        return self.message


class Alias(Plain):
    """An array that is passed `again`. It shares the memory object of `first`, at `place`."""

    def __init__(self, again: Argument, first: Argument, place: int) -> None:
        super().__init__(again.parameter, None, SameAs(place))
        self._first, self.shape = first, again.shape

    @property
    def value(self) -> Any:
        return self._first.value


@dataclass(frozen=True)
class Local:
    """What `clnb.local` returns."""

    count: int


def local(count: int) -> Local:
    """An argument for a `local` pointer: `count` elements of its type in each work-group."""
    try:
        whole = operator.index(int(count) if count == int(count) else count)
    except (TypeError, ValueError, OverflowError):
        whole = 0
    if whole < 1:
        raise ArgumentError(f"local() takes a whole number of elements above 0, not {count!r}.")
    return Local(whole)
