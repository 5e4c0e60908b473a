"""The process that marks. It answers one question at a time, until its input ends."""

import os
import pickle
from io import BufferedReader, BufferedWriter


def _own_pipes() -> tuple[BufferedReader, BufferedWriter]:
    """So that no print(), in a teacher's code or a driver's, can get into a reply."""
    questions, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return questions, replies


def serve() -> None:
    questions, replies = _own_pipes()
    from .answers import mark_answer
    from .assignment import importing_beside, load

    settings = pickle.load(questions)
    with importing_beside(settings.assignment):
        exercises = load(settings.assignment)
        while questions.peek(1):
            question = pickle.load(questions)
            pickle.dump(mark_answer(exercises[question.exercise], question, settings), replies)
            replies.flush()


if __name__ == "__main__":
    serve()
