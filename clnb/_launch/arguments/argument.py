"""A value bound to a parameter: what it sends to the worker, and what it takes back."""

import operator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..._base.errors import ArgumentError
from ..._building.parameters import Parameter
from ..._memory.allocation import Allocation
from ..._memory.transfers import Job
from ..._worker.messages import KernelArgument, SameAs


class Argument:
    """`shape` counts elements of the parameter's type, and is None for what is not an array."""

    shape: tuple[int, ...] | None = None
    nbytes = 0
    allocations: tuple[Allocation, ...] = ()

    def __init__(self, parameter: Parameter, value: Any) -> None:
        self.parameter, self.value = parameter, value
        self.written = parameter.writable  # or passed again for a parameter that is

    def send(self, job: Job) -> KernelArgument:
        raise NotImplementedError

    def expect_result(self, job: Job) -> None:
        """Called, if `written`, just before the kernel runs."""

    def check_result(self) -> None:
        """Raise if the result cannot be stored. Nothing has been written back yet."""

    def collect(self, job: Job) -> None:
        """Called, if `written`, once the kernel has run well."""

    def contents(self) -> np.ndarray:
        """A new array of an array's or an image's elements, laid out as on the device.

        Contents that were lost become zeros.
        """
        raise NotImplementedError


class Plain(Argument):
    """Something that travels in the message itself."""

    def __init__(self, parameter: Parameter, value: Any, message: KernelArgument) -> None:
        super().__init__(parameter, value)
        self.message = message

    def send(self, job: Job) -> KernelArgument:
        return self.message


def same_as(index: int, argument: Argument) -> Argument:
    """`argument`, sharing the memory object of the one at `index`."""
    alias = Plain(argument.parameter, argument.value, SameAs(index))
    alias.shape = argument.shape
    return alias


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
