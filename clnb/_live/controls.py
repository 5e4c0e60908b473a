"""The controls of a live view: ipywidgets, and the clock behind `time`."""

import inspect
import math
import time
from collections.abc import Callable
from numbers import Real
from typing import Any

import ipywidgets

from .._base.errors import ArgumentError


class PlayClock:
    """Seconds that follow the wall clock from `start`, and wrap at `stop` if there is one."""

    def __init__(self, abbreviation: Any) -> None:
        parts = abbreviation if isinstance(abbreviation, tuple) else (abbreviation,)
        self.stop: float | None = None
        self.step: float | None = None
        are_numbers = all(isinstance(part, Real) and math.isfinite(part) for part in parts)
        match [float(part) for part in parts] if are_numbers else []:
            case [start]:
                pass
            case [start, stop] if start < stop:
                self.stop = stop
            case [start, stop, step] if start < stop and step > 0:
                self.stop, self.step = stop, step
            case _:
                raise ArgumentError(
                    f"time={abbreviation!r} is not a span of seconds. Use time=(0, 10) for a "
                    "loop, or time=0 to run without end."
                )
        self.start = self.value = start
        self._last_tick: float | None = None

    def tick(self) -> None:
        now = time.monotonic()
        if self._last_tick is not None:
            self.value = self.wrapped(self.value + now - self._last_tick)
        self._last_tick = now

    def rest(self) -> None:
        """The time until the next tick will not count."""
        self._last_tick = None

    def wrapped(self, seconds: float) -> float:
        if self.stop is None:
            return seconds
        return self.start + (seconds - self.start) % (self.stop - self.start)


def controls_for(
    draw: Callable[..., Any], abbreviations: dict[str, Any]
) -> tuple[PlayClock | None, dict[str, Any]]:
    if not callable(draw):
        raise ArgumentError(
            f"live() takes a function that returns a picture, not {type(draw).__name__}. "
            "Pass draw, not draw()."
        )
    signature = inspect.signature(draw)
    defaults = {name: parameter.default for name, parameter in signature.parameters.items()}
    if defaults.get("time") is inspect.Parameter.empty:
        abbreviations = {"time": 0} | abbreviations
    try:
        signature.bind(**abbreviations)
    except TypeError as error:
        raise ArgumentError(
            f"The controls ({', '.join(abbreviations) or 'none'}) do not fit "
            f"{name_of(draw)}{signature}: {error}. Give one control for each parameter, "
            "such as zoom=(1.0, 8.0)."
        ) from None
    clock = PlayClock(abbreviations["time"]) if "time" in abbreviations else None
    return clock, {
        name: _widget(name, abbreviation, defaults.get(name, inspect.Parameter.empty))
        for name, abbreviation in abbreviations.items()
        if name != "time"
    }


def name_of(draw: Callable[..., Any]) -> str:
    return getattr(draw, "__name__", "draw").replace("<lambda>", "draw")


def _widget(name: str, abbreviation: Any, default: Any) -> Any:
    advice = "Use (low, high), (low, high, step), a number, a bool, a list or a widget."
    try:
        widget = ipywidgets.interactive.widget_from_abbrev(abbreviation, default)
    except (ValueError, TypeError) as error:
        raise ArgumentError(f"{name}={abbreviation!r}: {error}. {advice}") from None
    if widget is None:
        raise ArgumentError(f"{name}={abbreviation!r} is not a control. {advice}")
    widget.description = widget.description or name
    if widget is not abbreviation:
        widget.style.description_width = "7em"
        widget.layout.width = "min(100%, 400px)"
        has_step = isinstance(abbreviation, tuple) and len(abbreviation) == 3
        if isinstance(widget, ipywidgets.FloatSlider) and not has_step and widget.max > widget.min:
            # ipywidgets' step of 0.1 would make the picture jump.
            widget.step = 10.0 ** math.floor(math.log10((widget.max - widget.min) / 100))
        if isinstance(widget, ipywidgets.FloatSlider):
            widget.readout_format = f".{max(2, -math.floor(math.log10(widget.step)))}f"
    return widget
