"""Traces a launch, and holds it against the budget."""

from collections.abc import Callable

from .._launch.launch import Launch
from .._launch.listeners import Listener, unobserved
from .._trace.model import Model
from .._trace.simulation import trace_launch
from .budget import Budget
from .cases import Case
from .compare import is_vector
from .outcomes import Failure

RESULT_IS_RIGHT = "The result is right, so only the budget is left."


class Tracer(Listener):
    """Acts in place of the launch."""

    def __init__(self, budget: Budget, case: Case) -> None:
        self._budget, self._case = budget, case
        self.failure: Failure | None = None

    def on_launch(self, launch: Launch, proceed: Callable[..., None]) -> None:
        with unobserved():
            traced, _ = trace_launch(launch, Model())
        group = tuple(launch.geometry.local_size)
        vectors = [a.parameter.name for a in launch.arguments if is_vector(a.parameter)]
        # Part of a trace can prove that an answer is over its budget, but not that it is within.
        if excess := traced.traced and self._budget.excess(traced, group, vectors):
            advice = [RESULT_IS_RIGHT, *excess.advice]
            to_trace = "" if excess.cured else launch.kernel.name
            self.failure = Failure("budget", excess.problem, self._case, advice, to_trace=to_trace)
        elif not traced.complete:
            problem = "its result is right, but its budget could not be measured"
            self.failure = Failure("budget", problem, self._case, traced.notes)
