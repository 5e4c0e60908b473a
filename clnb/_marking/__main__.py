"""The process that marks. It answers one question at a time, until its parent has gone."""

import contextlib
import os

from .._worker.channel import Channel
from .._worker.server import connect
from .answers import mark_answer
from .assignment import loaded


def serve() -> None:
    channel = Channel(connect()[0])
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # or a teacher's input() would wait for ever
    settings, question = channel.receive()
    with loaded(settings.assignment) as exercises, contextlib.suppress(EOFError):
        while True:
            channel.send(mark_answer(exercises[question.exercise], question, settings))
            _, question = channel.receive()


if __name__ == "__main__":
    serve()
