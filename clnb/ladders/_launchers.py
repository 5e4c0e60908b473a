"""What each ladder's steps take, what they refuse, and how many work-groups they need."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from .._base.errors import ArgumentError
from .._memory.device_array import zeros
from ._step import Step

# The kernels index with int, and the last work-group may count some way past the end.
_MAX_ELEMENTS = 2**30


class Transpose(Step):
    def __call__(self, a: Any, out: Any) -> None:
        """Write the transpose of the matrix `a` to `out`."""
        rows, cols = _shape("a", a, dimensions=2)
        _check_output("out", out, (cols, rows), a=a)
        tile = self.defines["TILE"]
        self._launch(a, out, rows, cols, groups=(math.ceil(cols / tile), math.ceil(rows / tile)))


@dataclass(frozen=True, repr=False)
class Sum(Step):
    floats_per_load: int = 1

    def __call__(self, x: Any) -> float:
        """The sum of the 1-D array `x`, launching on the partial sums until one is left."""
        (count,) = _shape("x", x, dimensions=1)
        defines = self.defines
        per_group = defines["GROUP"] * defines.get("ITEMS", 1) * self.floats_per_load
        while True:
            groups = math.ceil(count / per_group)
            partial = zeros(groups, np.float32)
            self._launch(x, partial, count, groups=(groups,))
            if groups == 1:
                return float(partial.get()[0])
            x, count = partial, groups


@dataclass(frozen=True, repr=False)
class Product(Step):
    rows_first: bool = False  # dimension 0 of the launch runs down c, not across
    whole_tiles: bool = False  # the kernel does not test for edges
    any_size_step: ClassVar[str] = "register_blocked"

    def __call__(self, a: Any, b: Any, c: Any) -> None:
        """Write the matrix product of `a` and `b` to `c`."""
        m, k = _shape("a", a, dimensions=2)
        b_rows, n = _shape("b", b, dimensions=2)
        if b_rows != k:
            raise ArgumentError(f"a has {k} columns, so b needs {k} rows, not {b_rows}.")
        _check_output("c", c, (m, n), a=a, b=b)

        defines = self.defines
        tile_m, tile_n, tile_k = (defines.get(f"TILE_{s}", defines.get("TILE", 1)) for s in "MNK")
        down, across = math.ceil(m / tile_m), math.ceil(n / tile_n)
        if self.whole_tiles and (m % tile_m or n % tile_n or k % tile_k):
            padded_k = math.ceil(k / tile_k) * tile_k
            raise ArgumentError(
                f"The {self.name} step needs m, n and k to be multiples of {tile_m}, {tile_n} and "
                f"{tile_k}, but they are {m}, {n} and {k}. Pad a with zeros to "
                f"{(down * tile_m, padded_k)} and b to {(padded_k, across * tile_n)}, or use the "
                f"{self.any_size_step} step, which takes any size."
            )
        self._launch(a, b, c, m, n, k, groups=(down, across) if self.rows_first else (across, down))


class HalfProduct(Product):
    """`a` and `b` hold float16, and `c` float32."""

    any_size_step: ClassVar[str] = "plain"


class Softmax(Step):
    def __call__(self, x: Any, out: Any) -> None:
        """Write the softmax of each row of the matrix `x` to `out`."""
        rows, cols = _shape("x", x, dimensions=2)
        _check_output("out", out, (rows, cols), x=x)
        self._launch(x, out, cols, groups=(rows,))


def _shape(name: str, array: Any, dimensions: int) -> tuple[int, ...]:
    if not hasattr(array, "shape"):
        raise ArgumentError(
            f"{name} must be a NumPy array or a clnb.array, not {type(array).__name__}."
        )
    shape = tuple(array.shape)
    if len(shape) != dimensions:
        raise ArgumentError(f"{name} must be {dimensions}-D, but its shape is {shape}.")
    if not 0 < math.prod(shape) <= _MAX_ELEMENTS:
        raise ArgumentError(
            f"{name} has shape {shape}, but a step takes from 1 to {_MAX_ELEMENTS:,} elements."
        )
    return shape


def _check_output(name: str, output: Any, shape: tuple[int, int], **inputs: Any) -> None:
    if _shape(name, output, dimensions=2) != shape:
        raise ArgumentError(f"{name} must have shape {shape}, not {tuple(output.shape)}.")
    for input_name, array in inputs.items():
        on_host = isinstance(array, np.ndarray) and isinstance(output, np.ndarray)
        if array is output or (on_host and np.shares_memory(array, output)):
            raise ArgumentError(
                f"{name} shares memory with {input_name}, so work-items would overwrite what "
                f"others have yet to read. Give {name} an array of its own."
            )
