"""Mark one answer. This runs in a marking process."""

from .._base.confinement import StudentFolder, reading_only
from .._devices.selection import use
from .._grading.exercise import Exercise, rules_of
from .._grading.outcomes import Failure, outcome_of
from .._launch.kernels import build
from .cells import kernel_named
from .results import AnswerResult, Question, Settings

_TRIAL = "kernel void trial(global uint *out) { out[0] = get_global_id(0); }"


def mark_answer(exercise: Exercise, question: Question, settings: Settings) -> AnswerResult:
    name, folder = exercise.name, StudentFolder(question.folder)
    if not folder.path.is_dir():
        return AnswerResult.error(
            name, "the machine that marks it cannot see the notebook's folder."
        )
    try:
        use(rules_of(exercise).device or settings.device)
        build(_TRIAL)  # or a broken compiler would give the whole class 0
        with reading_only(folder):
            kernel = kernel_named(name, question.cells, folder)
            if isinstance(kernel, AnswerResult):
                return kernel
            mark = exercise.mark(kernel, seed=settings.seed)
    except Exception as error:
        return AnswerResult.error(name, f"{type(error).__name__}: {error}")
    outcome = outcome_of(mark)
    if not isinstance(outcome, Failure):
        return AnswerResult(mark.score, mark.stage, "", mark.feedback)
    if mark.stage == "error":
        return AnswerResult.error(name, " ".join(outcome.advice))
    return AnswerResult(mark.score, mark.stage, outcome.headline, mark.feedback)
