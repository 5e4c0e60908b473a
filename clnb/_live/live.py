"""`clnb.live`: a picture that follows its sliders and a clock."""

import os
import re
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import ipywidgets
import PIL.Image

from .._base import render, stop
from .._base.display import Shown, announce
from .._base.errors import ArgumentError, brief_traceback
from .._check.auto_check import Tell, first_launches_only
from .._launch.listeners import default_timeout
from .._memory.images.view import encoded, fitted, with_notes
from .controls import controls_for, name_of
from .frame import frame_of
from .gif import frame_count, gif_of
from .messages import after_this_message, sender, stoppable
from .reloading import watch_kernels
from .screen import Screen

# Jupyter may run widgets on a thread that Stop does not reach, so an endless kernel needs a limit.
LAUNCH_SECONDS = 10
GIF_SECONDS = 10
FRAME_SECONDS = 1 / 60
BURST_SECONDS = 0.08  # sliders and Pause wait for a burst of frames to end


@stop.shown_as("Stopped while the first frame was drawn.")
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
        self._changed = False  # a control has, since the last moving frame
        self._resume_when_fixed = False
        self._warning = ""  # from the automatic check. It stays until a kernel is built again
        self._draw_frame(announce)

        clock = self._clock
        span = {"start": clock.start, "stop": clock.stop, "step": clock.step} if clock else None
        self._screen = Screen(span=span, playing=clock is not None)
        self._screen.show_still(self._frame, **self._caption)
        widgets = [c for c in self.controls.values() if isinstance(c, ipywidgets.DOMWidget)]
        self._box = ipywidgets.VBox([self._screen, *widgets])
        for control in self.controls.values():
            control.observe(self._on_control, "value")
        self._screen.observe(self._on_play_or_pause, "playing")
        self._screen.on_msg(self._on_request)
        self._stop_watching = watch_kernels(self._on_kernels_changed)

    @property
    def frame(self) -> Any:
        """A NumPy copy of what `draw` last returned, or a list of them."""
        return self._frame.values

    @property
    def playing(self) -> bool:
        return bool(self._screen.playing)

    def play(self) -> None:
        self._need_clock("play")
        self._screen.playing = True

    def pause(self) -> None:
        self._screen.playing = False

    @stop.shown_as("Stopped while the view was drawing.")
    def update(self, /, **values: Any) -> None:
        """Sets some controls, or `time`, and draws a frame now."""
        if unknown := [name for name in values if name not in self._values()]:
            raise ArgumentError(
                f"There is no control {unknown[0]!r}. "
                f"The controls are: {', '.join(self._values()) or 'none'}."
            )
        with self._lock:
            if "time" in values:
                self._seek(values.pop("time"))
            self._updating = True
            try:
                for name, value in values.items():
                    self.controls[name].value = value
            finally:
                self._updating = False
            self._draw_frame()
            self._show_still()

    @stop.shown_as("Stopped, so no GIF was written.")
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
            render.update_saved(self._box, None)
            self._box.close()
            self._screen.close()

    def _values(self) -> dict[str, Any]:
        values = {name: control.get_interact_value() for name, control in self.controls.items()}
        return {"time": self._clock.value} | values if self._clock else values

    def _seek(self, seconds: float) -> None:
        clock = self._need_clock("set the time")
        clock.value = float(seconds)
        clock.rest()

    def _draw_frame(self, tell: Tell | None = None, /, **instead: Any) -> None:
        values = self._values() | instead
        with first_launches_only(tell or self._warn):
            self._frame = frame_of(self._draw(**values))
        self._frames_drawn += 1
        self._caption = {"number": self._frames_drawn, "time": values.get("time")}

    def _warn(self, warning: Shown) -> None:
        self._screen.error = self._warning = f"{self._warning}\n\n{warning!r}".strip()

    def _show_still(self) -> None:
        self._screen.show_still(self._frame, **self._caption)
        render.update_saved(self._box, self)

    def _show_changed(self) -> None:
        """Draws a quick frame. The browser asks for a still if no other change follows soon."""
        with self._errors_on_screen():
            self._changed = False
            self._draw_frame()
            self._screen.show_moving(self._frame, **self._caption, changed=True)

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
        count = frame_count(seconds, fps)

        def drawings() -> Iterator[PIL.Image.Image]:
            for number in range(count):
                self._draw_frame(time=clock.wrapped(start + number / fps))
                yield self._frame.drawing
                if on_progress:
                    on_progress((number + 1) / count)

        # A simulation moves on with each call of draw, so the view must not keep its old frame.
        with self._lock:
            before = self._frame.drawing
            try:
                gif = gif_of(drawings(), fps)
                self._draw_frame()
                if not self.playing and self._frame.drawing != before:
                    note = f"The picture moved on, as the GIF called draw {count + 1:,} times."
                    self._frame = replace(self._frame, notes=[*self._frame.notes, note])
            finally:
                clock.rest()
                self._show_still()
        return gif

    @contextmanager
    def _errors_on_screen(self) -> Iterator[None]:
        """For drawing that no cell asked for, where an exception would go unseen."""
        screen = self._screen
        with self._lock:
            try:
                with stoppable(), default_timeout(LAUNCH_SECONDS):
                    yield
            except KeyboardInterrupt:
                if sender() is None:  # the cell that set a control must end too
                    raise
                self._on_stop()
            except Exception as error:
                self._resume_when_fixed |= screen.playing
                self.pause()
                screen.error = _described(error)
            else:
                screen.error = self._warning
                if self._resume_when_fixed:
                    self.play()

    def _on_stop(self) -> None:
        self.pause()
        cure = "Press Play" if self._clock else "Move a control"
        self._screen.error = f"Stopped. {cure} to go on."

    def _on_control(self, change: Any) -> None:
        self._changed = True
        if self.playing or self._updating:
            return
        if sender() == getattr(change.owner, "model_id", ""):
            after_this_message(lambda: self._show_changed() if self._changed else None)
        else:
            self._show_changed()

    def _on_play_or_pause(self, change: Any) -> None:
        with self._lock:
            if self.playing:
                self._resume_when_fixed = False
            else:
                self._need_clock("pause").rest()
                self._show_still()  # not drawn again, as that would step a simulation

    def _on_kernels_changed(self, replaced: bool) -> None:
        has_failed = self._screen.error != self._warning
        if replaced:
            self._warning = ""
        if replaced or has_failed:
            self._screen.send({"kind": "stale"})

    def _on_request(self, screen: Screen, request: dict[str, Any], buffers: Any) -> None:
        answer = {"view": request["view"], "serial": request["serial"]}
        try:
            match request["kind"]:
                case "frames" if self._play_briefly(answer):
                    return
                case "redraw":
                    if request["time"] is not None:
                        self._seek(request["time"])
                    self._show_changed()
                case "still":
                    with self._lock:
                        self._show_still()
                case "gif":
                    self._send_gif(request["view"])
        except KeyboardInterrupt:  # between two frames
            self._on_stop()
        screen.send({"kind": "answered", "answer": answer})

    def _send_gif(self, view: float) -> None:
        send = self._screen.send
        with self._errors_on_screen():
            gif = self._gif(None, 20, lambda done: send({"kind": "saving", "done": done}))
            send({"kind": "gif", "name": f"{name_of(self._draw)}.gif", "view": view}, [gif])

    def _play_briefly(self, answer: dict[str, Any]) -> bool:
        """Sends frames for a moment, as a request for each would cost more than most frames do.

        Returns whether one of them has carried the answer, which tells the browser to ask again.
        """
        deadline, answered = time.monotonic() + BURST_SECONDS, False
        while self._clock and self.playing:
            started, is_last = time.monotonic(), answered
            with self._errors_on_screen():
                if not self.playing:  # a cell has paused it, and its still must stay
                    break
                self._clock.tick()
                changed, self._changed = self._changed, False
                self._draw_frame()
                now = time.monotonic()
                due = answer if now > deadline and not answered else None
                self._screen.show_moving(self._frame, **self._caption, changed=changed, answer=due)
                answered = answered or bool(due)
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
            view._screen.show_still(view._frame, **view._caption)
    return view._box
