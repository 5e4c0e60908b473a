"""Hold Stop (Ctrl-C) back while arrays or a worker are half changed, and show it plainly.

Inside `with stop.held:` the signal's own handler still runs, but what it raises is kept until the
block ends. Code that waits there looks at `requested()`, and decides when to give up.
"""

import functools
import os
import signal
import sys
import threading
from collections.abc import Callable
from types import FrameType
from typing import Any, TypeVar, cast

from .errors import brief_traceback

# `signal` wraps the two functions of its C module in conversions to enums, which cost a tenth of a
# tiny launch. That module is not public, so it is used only if it is there.
_fastest = sys.modules.get("_signal", signal)
_get_handler, _set_handler = _fastest.getsignal, _fastest.signal
NOTHING_TORN = "Stopped, with no array left half changed."
# Test runners and markers end a slow cell by raising from an alarm.
_SIGNALS = [int(getattr(signal, name)) for name in ("SIGINT", "SIGALRM") if hasattr(signal, name)]
_Function = TypeVar("_Function", bound=Callable[..., Any])


class _Hold:
    """May be nested. It does nothing on other threads, which signals never interrupt."""

    def __init__(self) -> None:
        self.thread = threading.main_thread().ident
        self.kept: BaseException | None = None
        self._depth = 0
        self._handlers: dict[int, Callable[..., Any]] = {}

    def __enter__(self) -> None:
        if threading.get_ident() != self.thread:
            return
        self._depth += 1
        if self._depth > 1:
            return
        try:
            for number in _SIGNALS:
                if callable(handler := _get_handler(number)):
                    self._handlers[number] = handler
                    _set_handler(number, self._keep)
        except BaseException as early:
            self.__exit__(None, early, None)
            raise

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if threading.get_ident() != self.thread:
            return
        if self._depth > 1:
            self._depth -= 1
            return
        try:
            for number in reversed(self._handlers):
                _set_handler(number, self._handlers[number])
        finally:  # it calls nothing, so no signal can come between its lines
            self._depth, self._handlers = 0, {}
            kept, self.kept = self.kept, None
        if kept is not None and not isinstance(error, KeyboardInterrupt):
            raise explained(kept, NOTHING_TORN) from None

    def _keep(self, number: int, frame: FrameType | None) -> None:
        try:
            self._handlers[number](number, frame)
        except BaseException as raised:
            self.kept = self.kept or raised.with_traceback(None)


held = _Hold()


def requested() -> bool:
    return held.kept is not None and threading.get_ident() == held.thread


def raise_if_requested(sentence: str) -> None:
    if held.kept is not None and threading.get_ident() == held.thread:
        kept, held.kept = held.kept, None
        raise explained(kept, sentence) from None


def explained(error: BaseException, sentence: str) -> BaseException:
    """Have a notebook show Stop as the learner's line and `sentence`, unless it has one."""
    if isinstance(error, KeyboardInterrupt) and not hasattr(error, "_render_traceback_"):
        error._render_traceback_ = lambda: brief_traceback(error, sentence)  # type: ignore[attr-defined]
    return error


def shown_as(sentence: str) -> Callable[[_Function], _Function]:
    """A decorator for a function that Stop may end at any moment."""

    def decorate(function: _Function) -> _Function:
        @functools.wraps(function)
        def explaining(*arguments: Any, **named: Any) -> Any:
            try:
                return function(*arguments, **named)
            except KeyboardInterrupt as error:
                explained(error, sentence)
                raise

        return cast(_Function, explaining)

    return decorate


def _follow_fork() -> None:
    held.thread = threading.get_ident()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_follow_fork)
