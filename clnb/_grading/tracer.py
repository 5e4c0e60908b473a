"""Traces a launch, and holds it against the budget."""

from .._launch.launch import Launch
from .._launch.listeners import unobserved
from .._trace.model import Model
from .._trace.simulation import trace_launch
from .budget import Budget
from .cases import Case
from .compare import is_vector
from .outcomes import Failure

RESULT_IS_RIGHT = "The result is right, so only the budget is left."


def budget_failure(launch: Launch, budget: Budget, case: Case) -> Failure | None:
    with unobserved():
        traced, _ = trace_launch(launch, Model())
    group = tuple(launch.geometry.local_size)
    vectors = [a.parameter.name for a in launch.arguments if is_vector(a.parameter)]
    # Part of a trace can prove that an answer is over its budget, but not that it is within.
    if excess := traced.traced and budget.excess(traced, group, vectors):
        advice = [RESULT_IS_RIGHT, *excess.advice]
        to_trace = "" if excess.cured else launch.kernel.name
        return Failure("budget", excess.problem, case, advice, to_trace=to_trace)
    if not traced.complete:
        problem = "its result is right, but its budget could not be measured"
        return Failure("budget", problem, case, traced.notes)
    return None
