"""Where drawing runs among the messages that Jupyter's kernel gets from the browser."""

import asyncio
import contextlib
import signal
import threading
from collections.abc import Callable, Iterator

from .._base import render


def sender() -> str | None:
    """The model id of the widget whose message is being answered. In a cell it is None."""
    message = render.shell().kernel.get_parent() if render.in_notebook() else {}
    return message["content"]["comm_id"] if message.get("msg_type") == "comm_msg" else None


def after_this_message(action: Callable[[], None]) -> None:
    """A slider sends its next value only once Python has finished with the last one.

    Drawing after that lets the next value travel while this frame is drawn.
    """
    try:
        loop = asyncio.get_running_loop()
    except RuntimeError:  # a thread of the user's, which Jupyter takes for part of the last message
        action()
    else:
        loop.call_soon(action)


@contextlib.contextmanager
def stoppable() -> Iterator[None]:
    """Lets Stop raise KeyboardInterrupt, which ipykernel turns off between messages."""
    is_main = threading.current_thread() is threading.main_thread()
    if not (is_main and signal.getsignal(signal.SIGINT) is signal.SIG_IGN):
        yield
        return
    signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
