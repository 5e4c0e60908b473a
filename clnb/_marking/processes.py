"""Mark in child processes, so that no answer can end or hold up the marking of the others.

Starting one costs more than an answer does, so each is kept for the next notebook.
"""

import contextlib
import os
import pickle
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Sequence

from .._base import confinement
from .._worker.environment import import_path
from .results import AnswerResult, Question, Settings

# The grader stops an endless kernel long before this. It is for whatever else may hang.
ANSWER_SECONDS = 600.0
_IDLE_SECONDS = 15.0  # on an executor's worker, nothing says that the last notebook has come

_lock = threading.Lock()
_idle: list["_MarkingProcess"] = []
_busy: set["_MarkingProcess"] = set()
_ended_runs: set[str] = set()


class _Ended(Exception):
    pass


class _MarkingProcess:
    def __init__(self, settings: Settings) -> None:
        self.run, self._unsent = settings.run, [pickle.dumps(settings)]
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self.retirement: threading.Timer | None = None
        self.timed_out = False
        environment = {
            **os.environ,
            confinement.VARIABLE: "1",
            "PYTHONPATH": os.pathsep.join(import_path()),
            "PYTHONIOENCODING": "utf-8",
            "OPENBLAS_NUM_THREADS": "1",
        }
        self._child = subprocess.Popen(
            # -P: the current folder may hold a student's numpy.py.
            [sys.executable, "-P", "-m", __package__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env=environment,
            start_new_session=True,  # Ctrl+C is for the parent, which then ends this one
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )

    def ask(self, question: Question) -> AnswerResult:
        assert self._child.stdin and self._child.stdout
        limit = _after(ANSWER_SECONDS, self._time_out)
        try:
            self._child.stdin.write(b"".join([*self._unsent, pickle.dumps(question)]))
            self._child.stdin.flush()
            self._unsent = []
            result: AnswerResult = pickle.load(self._child.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            raise _Ended(self._how_it_ended()) from None
        finally:
            limit.cancel()
        return result

    def kill(self) -> None:
        self._child.kill()

    def close(self) -> None:
        for pipe in self._child.stdin, self._child.stdout, self._log:
            assert pipe
            with contextlib.suppress(OSError):
                pipe.close()
        try:
            self._child.wait(10)
        except subprocess.TimeoutExpired:
            self.kill()
            self._child.wait()

    def _time_out(self) -> None:
        self.timed_out = True
        self.kill()

    def _how_it_ended(self) -> str:
        if self.timed_out:
            return f"it was stopped after {ANSWER_SECONDS:g} s."
        self._log.seek(0)
        last_words = self._log.read().decode(errors="replace").strip().rpartition("\n")[2]
        return f"the process that marked it crashed. {last_words[:300]}"


def mark_notebook(settings: Settings, questions: Sequence[Question]) -> dict[str, AnswerResult]:
    """The task that an executor gets."""
    return {question.exercise: _answer(settings, question) for question in questions}


def end_run(run: str) -> None:
    """End the run's processes that belong to this one, and start no more."""
    with _lock:
        _ended_runs.add(run)
        for process in _busy:
            if process.run == run:
                process.kill()
        idle = [process for process in _idle if process.run == run]
    for process in idle:
        _retire(process)


def _answer(settings: Settings, question: Question) -> AnswerResult:
    # Twice, because an earlier notebook may have left the first process in a bad state.
    why = "marking was stopped."
    for _ in range(2):
        if (process := _take(settings)) is None:
            break
        try:
            result = process.ask(question)
        except _Ended as ended:
            result, why = None, str(ended)
        if result and result.stage != "error":
            _keep(process)
            return result
        with _lock:
            _busy.remove(process)
        process.close()
        if result or process.timed_out:
            return result or AnswerResult.error(question.exercise, why)
    return AnswerResult.error(question.exercise, why)


def _take(settings: Settings) -> _MarkingProcess | None:
    with _lock:
        if settings.run in _ended_runs:
            return None
        process = next((each for each in _idle if each.run == settings.run), None)
        if process and process.retirement:
            _idle.remove(process)
            process.retirement.cancel()
        process = process or _MarkingProcess(settings)
        _busy.add(process)
        return process


def _keep(process: _MarkingProcess) -> None:
    with _lock:
        _busy.remove(process)
        _idle.append(process)
        process.retirement = _after(_IDLE_SECONDS, lambda: _retire(process))


def _retire(process: _MarkingProcess) -> None:
    with _lock:
        if process not in _idle:
            return
        _idle.remove(process)
    process.close()


def _after(seconds: float, action: Callable[[], None]) -> threading.Timer:
    timer = threading.Timer(seconds, action)
    timer.daemon = True
    timer.start()
    return timer
