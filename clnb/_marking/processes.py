"""Mark in child processes, so that no answer can end or hold up the marking of the others.

Starting one costs more than an answer does, so each is kept for the next notebook.
"""

import threading
from collections.abc import Sequence

from .._base import confinement
from .._worker.process import Process
from .results import AnswerResult, Question, Settings

# The grader stops an endless kernel long before this. It is for whatever else may hang.
ANSWER_SECONDS = 600.0
_IDLE_SECONDS = 15.0  # on an executor's worker, nothing says that the last notebook has come

_lock = threading.RLock()
_runs: dict[Process, str] = {}  # the run that each process serves
_idle: dict[Process, threading.Timer] = {}  # with the timer that will end it
_ended_runs: set[str] = set()


def mark_notebook(settings: Settings, questions: Sequence[Question]) -> dict[str, AnswerResult]:
    """The task that an executor gets."""
    return {question.exercise: _answer(settings, question) for question in questions}


def end_run(run: str) -> None:
    """End the run's processes that belong to this one, and start no more."""
    with _lock:
        _ended_runs.add(run)
        for process in [each for each in _runs if _runs[each] == run]:
            _end(process)


def _answer(settings: Settings, question: Question) -> AnswerResult:
    # Twice, because an earlier notebook may have left the first process in a bad state.
    why = "marking was stopped."
    for _ in range(2):
        if (process := _take(settings.run)) is None:
            break
        try:
            process.channel.socket.settimeout(ANSWER_SECONDS)
            process.channel.send((settings, question))
            result: AnswerResult = process.channel.receive()
        except TimeoutError:
            why = f"it was stopped after {ANSWER_SECONDS:g} s."
            result = AnswerResult.error(question.exercise, why)
        except (OSError, EOFError):
            last_words = process.stderr.take().text.strip().rpartition("\n")[2]
            why = f"the process that marked it crashed. {last_words[:300]}"
            _end(process)
            continue
        if result.stage == "error":
            _end(process)
        else:
            _keep(process)
        return result
    return AnswerResult.error(question.exercise, why)


def _take(run: str) -> Process | None:
    with _lock:
        if run in _ended_runs:
            return None
        if process := next((each for each in _idle if _runs.get(each) == run), None):
            _idle.pop(process).cancel()
        else:
            process = Process(__package__, {confinement.VARIABLE: "1"})
            _runs[process] = run
        return process


def _keep(process: Process) -> None:
    def end_if_idle() -> None:
        with _lock:
            if process in _idle:
                _end(process)

    with _lock:
        timer = _idle[process] = threading.Timer(_IDLE_SECONDS, end_if_idle)
        timer.daemon = True
        timer.start()


def _end(process: Process) -> None:
    with _lock:
        _runs.pop(process, None)
        if timer := _idle.pop(process, None):
            timer.cancel()
    process.kill()
