"""`clnb.live`: a picture that follows its sliders and a clock."""

import io
import os
import re
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import ipywidgets
import numpy as np
import PIL.Image

from .._base import render
from .._base.display import Shown
from .._base.errors import ArgumentError, brief_traceback
from .._launch.listeners import default_timeout, unobserved
from .._memory.images.view import encoded, fitted, with_notes
from .controls import controls_for, name_of
from .reloading import watch_kernels
from .screen import Frame, Screen

# Stop does not reach the thread on which Jupyter runs widgets, so an endless kernel needs a limit.
LAUNCH_SECONDS = 10
GIF_SECONDS = 10
MOST_GIF_FRAMES = 1000
FRAME_SECONDS = 1 / 60
BURST_SECONDS = 0.08  # sliders and Pause wait for a burst of frames to end
DRAG_SECONDS = 0.2  # a control that changes again this soon is being dragged


def live(draw: Callable[..., Any], /, **controls: Any) -> "Live":
    """Shows the picture that `draw(**values)` returns, again whenever a control changes.

    Controls are abbreviated as in `ipywidgets.interact`. One named `time` counts seconds and has
    play and pause: `time=(0, 10)` loops, and `time=0` runs without end.
    """
    return Live(draw, controls)


class Live(Shown):
    """What `clnb.live` returns. It appears when it is the last expression of a cell."""

    def __init__(self, draw: Callable[..., Any], abbreviations: dict[str, Any]) -> None:
        self._draw = draw
        self._clock, self.controls = controls_for(draw, abbreviations)
        self._lock = threading.RLock()  # the browser's requests may run beside a cell
        self._frames_drawn = 0
        self._updating = False
        self._last_change = -DRAG_SECONDS
        self._resume_when_mended = False
        self._draw_frame()

        clock = self._clock
        span = clock and {"start": clock.start, "stop": clock.stop, "step": clock.step}
        self._screen = Screen(span=span, playing=clock is not None)
        self._show_still()
        widgets = [c for c in self.controls.values() if isinstance(c, ipywidgets.DOMWidget)]
        self._box = ipywidgets.VBox([self._screen, *widgets])
        for control in self.controls.values():
            control.observe(self._on_control, "value")
        self._screen.observe(self._on_play_or_pause, "playing")
        self._screen.on_msg(self._on_request)
        self._stop_watching = watch_kernels(self._on_kernels_changed)

    @property
    def frame(self) -> np.ndarray:
        """A copy of what `draw` last returned."""
        return self._frame.values

    @property
    def playing(self) -> bool:
        return bool(self._screen.playing)

    def play(self) -> None:
        self._need_clock("play")
        self._screen.playing = True

    def pause(self) -> None:
        self._screen.playing = False

    def update(self, /, **values: Any) -> None:
        """Sets some controls, or `time`, and draws a frame now."""
        if unknown := [name for name in values if name not in self._values()]:
            raise ArgumentError(
                f"There is no control {unknown[0]!r}. "
                f"The controls are: {', '.join(self._values()) or 'none'}."
            )
        with self._lock:
            if self._clock and "time" in values:
                self._clock.value = float(values.pop("time"))
                self._clock.rest()
            self._updating = True
            try:
                for name, value in values.items():
                    self.controls[name].value = value
            finally:
                self._updating = False
            self._draw_frame()
            self._show_still()

    def save_gif(
        self, path: str | os.PathLike[str], *, seconds: float | None = None, fps: float = 20
    ) -> None:
        """Saves `seconds` of the animation: by default one loop of `time`, or 10 s if less."""
        Path(path).write_bytes(self._gif(seconds, fps))

    def close(self) -> None:
        """Stops the view and takes it off the page."""
        if self._screen.comm is not None:
            self.pause()
            self._stop_watching()
            for control in self.controls.values():
                control.unobserve(self._on_control, "value")
            self._box.close()
            self._screen.close()

    def _values(self) -> dict[str, Any]:
        values = {name: control.get_interact_value() for name, control in self.controls.items()}
        return {"time": self._clock.value} | values if self._clock else values

    def _call_draw(self, values: dict[str, Any]) -> Frame:
        with unobserved():
            return Frame.of(self._draw(**values))

    def _draw_frame(self) -> None:
        values = self._values()
        self._frame = self._call_draw(values)
        self._frames_drawn += 1
        self._caption = {"number": self._frames_drawn, "time": values.get("time")}

    def _show_still(self) -> None:
        self._screen.show_still(self._frame, **self._caption)

    def _need_clock(self, action: str) -> Any:
        if self._clock is None:
            raise ArgumentError(f"To {action}, the view needs a time control: add time=(0, 10).")
        return self._clock

    def _gif(
        self, seconds: float | None, fps: float, on_progress: Callable[[float], None] | None = None
    ) -> bytes:
        clock = self._need_clock("make a GIF")
        start = clock.value if clock.stop is None else clock.start
        if seconds is None:
            seconds = GIF_SECONDS if clock.stop is None else min(clock.stop - start, GIF_SECONDS)
        if not (0 < fps <= 50 and 0 < seconds * fps <= MOST_GIF_FRAMES):
            raise ArgumentError(
                f"A GIF has 1 to {MOST_GIF_FRAMES:,} frames, at up to 50 a second, "
                f"not {seconds:g} s at {fps:g} a second."
            )
        count = max(round(seconds * fps), 1)
        drawings = []
        with self._lock:
            values = self._values()
            for number in range(count):
                frame = self._call_draw(values | {"time": clock.wrapped(start + number / fps)})
                drawing = fitted(frame.drawing)
                drawings.append(drawing.quantize(method=PIL.Image.Quantize.FASTOCTREE))
                if on_progress:
                    on_progress((number + 1) / count)
            clock.rest()
        file = io.BytesIO()
        first, *rest = drawings
        first.save(file, "gif", save_all=True, append_images=rest, duration=1000 / fps, loop=0)
        return file.getvalue()

    @contextmanager
    def _errors_on_screen(self) -> Iterator[None]:
        """For drawing that no cell asked for, where an exception would go unseen."""
        screen = self._screen
        with self._lock:
            try:
                with default_timeout(LAUNCH_SECONDS):
                    yield
            except (Exception, KeyboardInterrupt) as error:
                self._resume_when_mended |= screen.playing
                self.pause()
                screen.error = _described(error)
            else:
                screen.error = ""
                if self._resume_when_mended:
                    self.play()

    def _on_control(self, change: Any) -> None:
        if not (self.playing or self._updating):
            with self._errors_on_screen():
                is_dragged = time.monotonic() - self._last_change < DRAG_SECONDS
                self._draw_frame()
                if is_dragged:  # the browser asks for a still once the control rests
                    self._screen.show_moving(self._frame, **self._caption, dragged=True)
                else:
                    self._show_still()
                self._last_change = time.monotonic()

    def _on_play_or_pause(self, change: Any) -> None:
        with self._lock:
            if self.playing:
                self._resume_when_mended = False
            else:
                self._need_clock("pause").rest()
                self._show_still()  # not drawn again, as that would step a simulation

    def _on_kernels_changed(self, replaced: bool) -> None:
        if replaced or self._screen.error:
            self._screen.send({"kind": "stale"})

    def _on_request(self, screen: Screen, request: dict[str, Any], buffers: Any) -> None:
        if request["kind"] == "gif":
            with self._errors_on_screen():
                gif = self._gif(
                    None, 20, lambda done: screen.send({"kind": "saving", "done": done})
                )
                name = f"{name_of(self._draw)}.gif"
                screen.send({"kind": "gif", "name": name, "view": request["view"]}, [gif])
        elif request["kind"] == "redraw":
            with self._errors_on_screen():
                self.update(**request["values"])
        elif request["kind"] == "still":
            with self._lock:
                self._show_still()
        elif self._play_briefly(request["view"]):
            return
        screen.send({"kind": "answered", "view": request["view"]})

    def _play_briefly(self, view: float) -> bool:
        """Sends frames for a moment, as a request for each would cost more than most frames do.

        Returns whether one of them has told `view` to ask again.
        """
        deadline, answered = time.monotonic() + BURST_SECONDS, False
        while self._clock and self.playing:
            started, is_last = time.monotonic(), answered
            with self._errors_on_screen():
                if not self.playing:  # a cell has paused it, and its still must stay
                    break
                self._clock.tick()
                self._draw_frame()
                now = time.monotonic()
                answer = {"view": view} if now > deadline and not answered else {}
                self._screen.show_moving(self._frame, **self._caption, **answer)
                answered = answered or bool(answer)
                # One more quick frame covers the round trip. A slow one would only add lag.
                is_last = is_last or now - started > BURST_SECONDS
            time.sleep(max(started + FRAME_SECONDS - time.monotonic(), 0))
            if is_last:
                break
        return answered


def _described(error: BaseException) -> str:
    coloured = "\n".join(brief_traceback(error, str(error)))
    return re.sub(r"\x1b\[\d+m", "", coloured)


@render.text.register
def _text(view: Live) -> str:
    width, height = view._frame.drawing.size
    controls = ", ".join(view._values()) or "none"
    return f"Live view of {name_of(view._draw)}, {width}×{height}. Controls: {controls}."


@render.png.register
def _png(view: Live) -> bytes:
    frame = view._frame
    return encoded(with_notes(fitted(frame.drawing), frame.notes), "png")


@render.widget.register
def _widget(view: Live) -> ipywidgets.Widget:
    with view._lock:
        if view._screen.still["number"] != view._frames_drawn:
            view._show_still()
    return view._box
