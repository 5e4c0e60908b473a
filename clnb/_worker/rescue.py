"""Copy arrays out of a worker that is about to be ended, while its kernel still runs.

The worker's main thread is waiting for that kernel, so a thread and a socket of their own do this.
"""

import contextlib
import socket
from collections.abc import Callable

import numpy as np

MOST_BYTES = 2 << 30  # in all, because for a moment the arrays take twice their memory
_ANSWER_SECONDS = 2.0
_NUMBER_BYTES = 8


def serve(connection: socket.socket, host_bytes: Callable[[int], np.ndarray | None]) -> None:
    """In the worker. Each identifier is answered with a length, or 0, and that many bytes."""
    with contextlib.suppress(OSError):
        while True:
            contents = host_bytes(_receive_number(connection))
            _send_number(connection, 0 if contents is None else contents.nbytes)
            if contents is not None:
                connection.sendall(contents.data)


def fetch(connection: socket.socket, identifier: int) -> np.ndarray | None:
    """In the parent. Raises `OSError` if the worker does not answer."""
    connection.settimeout(_ANSWER_SECONDS)
    _send_number(connection, identifier)
    nbytes = _receive_number(connection)
    return _receive(connection, nbytes) if nbytes else None


def _send_number(connection: socket.socket, number: int) -> None:
    connection.sendall(number.to_bytes(_NUMBER_BYTES, "little"))


def _receive_number(connection: socket.socket) -> int:
    return int.from_bytes(_receive(connection, _NUMBER_BYTES).data, "little")


def _receive(connection: socket.socket, nbytes: int) -> np.ndarray:
    contents, filled = np.empty(nbytes, np.uint8), 0
    while filled < nbytes:
        count = connection.recv_into(contents[filled:].data)
        if not count:
            raise ConnectionResetError
        filled += count
    return contents
