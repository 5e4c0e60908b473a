"""`clnb.mark`."""

import contextlib
import os
import uuid
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor, as_completed
from numbers import Integral
from pathlib import Path

from .._base.errors import ArgumentError
from .._base.progress_bar import bar
from .._devices.selection import find
from .._grading.exercise import Exercise
from .._worker.channel import CORES
from . import reports
from .assignment import Assignment, loaded, portable
from .notebooks import Name, NotANotebook, code_cells, find_notebooks
from .processes import end_run, mark_notebook
from .results import AnswerResult, Marks, NotebookRow, Question, Settings

_MOST_JOBS = 8  # unless more are asked for: each takes a few hundred MB

Results = dict[str, AnswerResult]


def mark(
    assignment: Assignment,
    notebooks: Name | Iterable[Name],
    *,
    csv: Name | None = None,
    feedback: Name | None = None,
    device: str = "simulator",
    seed: int = 0,
    jobs: int | None = None,
    executor: Executor | None = None,
) -> Marks:
    """Mark the `%%cl` cells of students' notebooks. Their Python is never run.

    `assignment` is a lesson's key, a Python file of exercises, or exercises. `notebooks` are
    files, folders or patterns. `jobs` are marked at once, unless an `executor` does the work.
    """
    _require_sense(device, seed, jobs, executor)
    settings = Settings(uuid.uuid4().hex, portable(assignment), device, int(seed))
    with loaded(settings.assignment) as exercises:
        names = _markable(exercises, settings.seed)
    paths = find_notebooks(notebooks)
    table = None if csv is None else Path(csv).expanduser()
    letters = [] if feedback is None else reports.feedback_paths(paths, Path(feedback).expanduser())
    for path in filter(None, [table, *letters]):
        reports.require_writable(path)
    with contextlib.ExitStack() as stack:
        if executor is None:
            if device != "simulator":  # which is always there, and a search takes time
                find(device)
            executor = stack.enter_context(ThreadPoolExecutor(jobs or min(CORES, _MOST_JOBS)))
        stack.callback(end_run, settings.run)
        results = _mark_all(paths, names, settings, executor)
    rows = [NotebookRow(path.as_posix(), results[path]) for path in paths]
    marks = Marks(rows, names, [name for name in exercises if name not in names])
    if table:
        reports.write_csv(marks, table)
    if letters:
        reports.write_feedback(marks, letters)
    return marks


def _require_sense(device: object, seed: object, jobs: object, executor: object) -> None:
    if not isinstance(device, str):
        raise ArgumentError(f'device takes a name such as "gpu", not {device!r}.')
    if not isinstance(seed, Integral) or int(seed) < 0:
        raise ArgumentError(f"The seed is a whole number from 0 up, not {seed!r}.")
    if jobs is not None and (not isinstance(jobs, int) or jobs < 1):
        raise ArgumentError(f"The number of jobs is a whole number from 1 up, not {jobs!r}.")
    if executor is not None and not isinstance(executor, Executor):
        raise ArgumentError(
            "executor takes a concurrent.futures.Executor. For Dask, pass client.get_executor()."
        )
    if executor is not None and jobs is not None:
        raise ArgumentError("Give jobs or an executor, not both: an executor has its own size.")


def _markable(exercises: Mapping[str, Exercise], seed: int) -> list[str]:
    names = [name for name, exercise in exercises.items() if exercise.answer == "kernel"]
    if not names:
        raise ArgumentError(f"There is nothing to mark. {reports.about_left_out(list(exercises))}")
    for name in names:  # with no answer, only a fault of the exercise can be an error
        if (trial := exercises[name].mark(None, seed)).stage == "error":
            raise ArgumentError(f"The exercise {name} does not work.\n{trial.feedback}")
    return names


def _mark_all(
    paths: Sequence[Path], names: Sequence[str], settings: Settings, executor: Executor
) -> dict[Path, Results]:
    results: dict[Path, Results] = {}
    futures: dict[Future[Results], Path] = {}
    try:
        with bar("Marking", len(paths), "{n:,.0f} of {total:,.0f} notebooks") as move_to:
            for path in paths:
                if isinstance(cells := _cells_or_result(path), AnswerResult):
                    results[path] = dict.fromkeys(names, cells)
                else:
                    folder = Path(os.path.abspath(path)).parent
                    questions = [Question(name, cells, folder) for name in names]
                    futures[executor.submit(mark_notebook, settings, questions)] = path
            for future in as_completed(futures):
                try:
                    results[futures[future]] = future.result()
                except Exception as error:  # such as the loss of one of the executor's workers
                    why = f"{type(error).__name__}: {error}"
                    results[futures[future]] = {n: AnswerResult.error(n, why) for n in names}
                move_to(len(results))
    finally:
        for future in futures:
            future.cancel()
    return results


def _cells_or_result(path: Path) -> list[str] | AnswerResult:
    try:
        return code_cells(path)
    except NotANotebook as error:
        reason = f"The notebook cannot be read: {error}."
        return AnswerResult(0.0, "unreadable", reason, reason)
    except (OSError, MemoryError) as error:  # which is not the student's doing
        why = getattr(error, "strerror", "it is too large")
        reason = f"The notebook cannot be opened: {why}."
        return AnswerResult(None, "error", reason, reason)
