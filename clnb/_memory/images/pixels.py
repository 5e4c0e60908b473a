"""Turns anything that holds pixels into an array, and an array into 8-bit colour."""

import sys
from dataclasses import dataclass
from typing import Any

import numpy as np
import PIL.Image

from ..._base.errors import ArgumentError
from .files import pixels_of
from .layout import as_numbers

NAN_COLOUR = (255, 0, 255)


@dataclass(frozen=True)
class Pixels:
    """Pixels as (height, width, channels), with depth first for a volume."""

    values: np.ndarray

    @property
    def is_volume(self) -> bool:
        return self.values.ndim == 4

    @property
    def channels(self) -> int:
        return self.values.shape[-1]

    @property
    def holds_counts(self) -> bool:
        """Whether this is one channel of integers that have no natural black and white."""
        dtype = self.values.dtype
        return self.channels == 1 and dtype.kind in "iu" and dtype not in (np.uint8, np.uint16)

    def limits(self) -> tuple[float, float]:
        """The values that stand for black and for white."""
        dtype = self.values.dtype
        if self.holds_counts:
            return self.extremes()
        if dtype.kind in "fb":
            return 0, 1
        return 0, np.iinfo(dtype).max if dtype.itemsize <= 2 else 255

    def extremes(self) -> tuple[float, float]:
        finite = self.values[np.isfinite(self.values)]
        return (float(finite.min()), float(finite.max())) if finite.size else (0, 1)

    def notes(self, limits: tuple[float, float] | None) -> list[str]:
        """What drawing would hide: NaN, and values beyond `limits` (or else infinite ones)."""
        low, high = limits or self.extremes()
        slack = (high - low) / 512  # a rounding error is not worth a note
        low, high = np.float64(low - slack), np.float64(high + slack)
        values = self.values
        if values.min() >= low and values.max() <= high:
            return []
        notes = []
        if nans := np.isnan(values).any(axis=-1).sum():
            notes.append(f"{_pixels_are(nans)} NaN, shown in magenta.")
        if outside := ((values < low) | (values > high)).any(axis=-1).sum():
            where = f"outside {limits[0]:g} to {limits[1]:g}" if limits else "infinite"
            seen = f"values run from {np.nanmin(values):.4g} to {np.nanmax(values):.4g}"
            notes.append(f"{_pixels_are(outside)} {where}: {seen}.")
        return notes

    def opaque(self) -> "Pixels":
        return Pixels(self.values[..., :3]) if self.channels == 4 else self

    def visible(self) -> tuple["Pixels", list[str]]:
        """Drops an alpha channel that the kernel never set, and says so."""
        if self.channels == 4 and not self.values[..., 3].any() and self.values.any():
            return self.opaque(), ["Alpha is 0 everywhere, so it is ignored here."]
        return self, []

    def to_bytes(self, limits: tuple[float, float]) -> np.ndarray:
        """RGB or RGBA in uint8, clipped to `limits`. Two channels are red and green."""
        low, high = limits
        values = self.values
        if values.dtype == np.uint8 and limits == (0, 255):
            return _as_colour(values)
        with np.errstate(all="ignore"):
            scaled = np.subtract(values, low, dtype=np.result_type(values, np.float32), order="C")
            scaled *= 255 / (high - low or 1)
            scaled += 0.5
            colours = _as_colour(np.clip(scaled, 0, 255, out=scaled).astype(np.uint8))
        if np.isnan(scaled.max()):
            colours[np.isnan(scaled).any(axis=-1)] = (*NAN_COLOUR, 255)[: colours.shape[-1]]
        return colours

    def slice_numbers(self, count: int) -> list[int]:
        """At most `count` evenly spread values of z."""
        depth = len(self.values)
        return np.linspace(0, depth - 1, min(count, depth)).round().astype(int).tolist()


def picture_of(source: Any, *, volume: bool = False) -> Pixels:
    values, is_volume = array_of(source), volume or _says_it_is_a_volume(source)
    shape = values.shape
    axes = 3 if is_volume or values.ndim == 4 else 2
    if values.ndim == axes:
        values = values[..., np.newaxis]
    if values.ndim != axes + 1 or values.shape[-1] > 4:
        advice = {
            1: " Use .reshape(height, width).",
            3: " If it is a volume, use clnb.show(array, volume=True).",
        }.get(len(shape), "")
        layout = "depth, height, width" if axes == 3 else "height, width"
        raise ArgumentError(
            f"An array of shape {shape} is not a picture, which is ({layout}) or "
            f"({layout}, channels) with up to 4 channels.{advice}"
        )
    if not values.size:
        raise ArgumentError(f"An array of shape {shape} has no pixels to show.")
    return Pixels(values)


def array_of(source: Any) -> np.ndarray:
    opencl = sys.modules.get("pyopencl")
    if opencl and isinstance(source, opencl.Image):
        from .pyopencl_image import read

        return read(source)
    if isinstance(source, PIL.Image.Image):
        source = pixels_of(source)
    elif type(source).__module__ == "pyopencl.array":
        source = source.get()
    values = as_numbers(np.asarray(source))
    if values.dtype.kind not in "biuf":
        what = f"an array of {source.dtype}" if hasattr(source, "dtype") else type(source).__name__
        raise ArgumentError(f"A picture is an image or an array of real numbers, not {what}.")
    return values


def _says_it_is_a_volume(source: Any) -> bool:
    return bool(getattr(source, "is_volume", False) or getattr(source, "depth", 0))


def _as_colour(values: np.ndarray) -> np.ndarray:
    if values.shape[-1] == 1:
        return np.repeat(values, 3, axis=-1)
    if values.shape[-1] == 2:
        return np.concatenate([values, np.zeros_like(values[..., :1])], axis=-1)
    return values


def _pixels_are(count: int) -> str:
    return "1 pixel is" if count == 1 else f"{count:,} pixels are"
