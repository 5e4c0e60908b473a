"""Limits on what a traced launch may do."""

import functools
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any

from .._base.errors import ArgumentError
from .._base.words import capitalised, counted, did_you_mean, line_name, listed
from .._trace.results import LaunchTrace
from .._trace.verdicts import in_pieces
from .call_limits import CALL_LIMITS, Activity
from .cases import evaluate

Group = tuple[int, ...]


@dataclass(frozen=True)
class Limit:
    """`allows` words a limit, and `spends` a measured figure. `verdict` is the trace's reason."""

    measure: Callable[[LaunchTrace, Group], float]
    allows: Callable[[Any], str]
    spends: Callable[[Any], str]
    verdict: str | None = None
    cure: str | None = None


@dataclass(frozen=True)
class Excess:
    problem: str
    advice: tuple[str, ...]
    cured: bool = False  # whether the advice is all that is needed


def _count(
    measure: Callable[[LaunchTrace, Group], float], noun: str, who: str, verb: str = "makes"
) -> Limit:
    return Limit(
        measure,
        lambda most: f"at most {counted(most, noun)} per {who}" if most else f"no {noun}s",
        lambda spent: f"a {who} {verb} {counted(int(spent), noun)}",
    )


def _by_item(column: str, traced: LaunchTrace, group: Group) -> float:
    return int(traced.work_items[column].max())


def _outside_local(traced: LaunchTrace, kind: str) -> Any:
    """The accesses of one kind to any memory but local. An atomic is of every kind."""
    rows = traced.accesses
    return rows[(rows.space != "local") & ((rows.kind == kind) | (rows.kind == "atomic"))]


def _by_group(kind: str, traced: LaunchTrace, group: Group) -> float:
    ids, size = _outside_local(traced, kind)[["x", "y", "z"]].tolist(), (*group, 1, 1)
    counts = Counter((x // size[0], y // size[1], z // size[2]) for x, y, z in ids)
    return max(counts.values(), default=0)


def _elements(kind: str, traced: LaunchTrace, group: Group) -> float:
    rows = _outside_local(traced, kind)
    touched = {
        (*place, element)
        for *place, first, count in rows[["x", "y", "z", "buffer", "element", "elements"]].tolist()
        for element in range(first, first + count)
    }
    return max(Counter(key[:3] for key in touched).values(), default=0)


_LIMITS = {
    "elements_written": Limit(
        functools.partial(_elements, "write"),
        lambda most: f"at most {counted(most, 'element')} written per work-item",
        lambda spent: f"one work-item writes {counted(spent, 'element')}",
        cure="The kernel runs once for each work-item, and they share the job. In place of a loop "
        "over all the elements, let get_global_id choose this work-item's own.",
    ),
    "elements_read": Limit(
        functools.partial(_elements, "read"),
        lambda most: f"at most {counted(most, 'element')} read per work-item",
        lambda spent: f"one work-item reads {counted(spent, 'element')}",
        cure="A vector load counts each of its elements. Let each work-item read only its own "
        "part, and combine the parts in the way that the task asks for.",
    ),
    **{
        column: _count(
            functools.partial(_by_item, column), column[:-1].replace("_", " "), "work-item"
        )
        for column in ("global_reads", "global_writes", "local_reads", "local_writes")
    },
    **{
        f"group_{kind}s": _count(functools.partial(_by_group, kind), f"global {kind}", "work-group")
        for kind in ("read", "write", "atomic")
    },
    "barriers": _count(lambda traced, _: traced.barriers, "barrier", "work-group", "passes"),
    "coalesced": Limit(
        lambda traced, _: sum(verdict.kind == "coalescing" for verdict in traced.verdicts),
        lambda _: "coalesced accesses only",
        lambda _: "a warp's global accesses are scattered",
        "coalescing",
    ),
    "bank_conflict": Limit(
        lambda traced, _: traced.total.bank_conflict,
        lambda most: "no bank conflicts" if most <= 1 else f"{most}-way bank conflicts at worst",
        lambda ways: f"local memory has {ways}-way bank conflicts",
        "bank-conflict",
    ),
    "divergence": Limit(
        lambda traced, _: traced.total.divergence,
        lambda most: f"splits at most {most:.0%} of the time" if most else "no divergence",
        lambda share: f"warps split at a branch {share:.0%} of the time",
        "divergence",
    ),
}
_RULES = {"elements_written"}
_SWITCHES = {"coalesced", "queued"}


class Budget:
    """A teacher's limits, worked out for the size at which they are measured.

    `limits` hold for each launch, and `of_calls` for a whole call of a Python function.
    """

    def __init__(self, settings: Mapping[str, Any], size: Mapping[str, int]) -> None:
        self.size = size
        self.settings = {name: _setting(name, setting, size) for name, setting in settings.items()}
        # A switch that is on allows nothing of what it measures.
        numbers = {
            name: 0 if name in _SWITCHES else most
            for name, most in self.settings.items()
            if most or name not in _SWITCHES
        }
        self.limits = {name: most for name, most in numbers.items() if name in _LIMITS}
        self.of_calls = {name: most for name, most in numbers.items() if name in CALL_LIMITS}

    def __bool__(self) -> bool:
        return bool(self.limits or self.of_calls)

    @property
    def goal(self) -> str:
        """The limits that a learner must aim for."""
        calls = [CALL_LIMITS[name].allows(most) for name, most in self.of_calls.items()]
        return listed([*self._words(self.limits.keys() - _RULES), *calls])

    @property
    def rule(self) -> str:
        """The limits that any parallel answer keeps without trying."""
        return listed(self._words(_RULES))

    def _words(self, names: Collection[str]) -> list[str]:
        return [_LIMITS[n].allows(most) for n, most in self.limits.items() if n in names]

    def excess_of_call(self, activity: Activity) -> Excess | None:
        for name, bound in self.of_calls.items():
            limit = CALL_LIMITS[name]
            spent = limit.measure(activity)
            if spent < bound if limit.is_least else spent > bound:
                verb = "asks for" if limit.is_least else "allows"
                problem = f"{limit.spends(spent)}, but the budget {verb} {limit.allows(bound)}"
                return Excess(problem, (limit.cure,), cured=True)
        return None

    def excess(self, traced: LaunchTrace, group: Group, vectors: Collection[str]) -> Excess | None:
        """The first limit that the traced work-items break. `vectors` names arrays of vectors."""
        for name, most in self.limits.items():
            limit = _LIMITS[name]
            if (spent := limit.measure(traced, group)) > most:
                problem = f"{limit.spends(spent)}, but the budget allows {limit.allows(most)}"
                if cure := limit.cure or _repeats(traced, name, most, vectors):
                    return Excess(problem, (*_busy_lines(traced, name), cure), cured=True)
                verdicts = [v for v in traced.verdicts if v.kind == limit.verdict]
                reasons = [f"{capitalised(v.message)}." for v in verdicts]
                cures = dict.fromkeys(v.cure for v in verdicts)
                busy = (*_busy_lines(traced, name), *_pieces(traced, name))
                return Excess(problem, (*reasons, *cures) or busy)
        return None


def _setting(name: str, setting: Any, size: Mapping[str, int]) -> Any:
    names = [*_LIMITS, *CALL_LIMITS]
    if name not in names:
        raise ArgumentError(
            f"A budget has no {name!r}.{did_you_mean(str(name), names)} It can have "
            f"{listed(names)}."
        )
    most = evaluate(setting, size)
    if name in _SWITCHES and not isinstance(most, bool):
        raise ArgumentError(f"A budget's {name} is True or False, not {most!r}.")
    if not (isinstance(most, int | float) and most >= 0):
        raise ArgumentError(f"A budget's {name} is a number from 0 up, not {most!r}.")
    return most


def _repeats(traced: LaunchTrace, name: str, most: float, vectors: Collection[str]) -> str | None:
    """The cure, if the budget is broken only by going back to the same elements."""
    kind = {"global_reads": "read", "global_writes": "write"}.get(name)
    if kind is None:
        return None
    rows = _outside_local(traced, kind)
    visits = Counter(rows[["x", "y", "z", "buffer", "element"]].tolist())
    if (rows.kind == "atomic").any() or max(Counter(key[:3] for key in visits).values()) > most:
        return None
    [((*_, array, element), times)] = visits.most_common(1)
    cure = (
        "Read each element once, into a variable."
        if kind == "read"
        else "Work out each element in a variable, and store it once."
    )
    if array in vectors:
        cure += " Move a vector whole: its parts, such as .x or .xyz, can count one by one."
    return f"One work-item {kind}s {array}[{element}] {times} times. {cure}"


def _pieces(traced: LaunchTrace, name: str) -> tuple[str, ...]:
    """Says so if something that looks like one access counts as several."""
    for site in traced.record.analysis.sites:
        who = ("local",) if site.buffer.space == "local" else ("global", "group")
        if site.whole > site.size and name in [f"{one}_{site.kind}s" for one in who]:
            how, cure = in_pieces(site)
            return (f"A GPU {site.kind}s {how}. {cure}",)
    return ()


def _busy_lines(traced: LaunchTrace, name: str) -> tuple[str, ...]:
    figure = "atomics" if name == "group_atomics" else name.replace("group_", "global_")
    if not figure.endswith(("reads", "writes", "atomics")):
        return ()
    lines = [
        line_name(key, None) if isinstance(key, int) else line_name(key[1], key[0])
        for key, line in traced.lines.items()
        if getattr(line, figure, 0)
    ]
    noun = figure.replace("_", " ")
    return (f"The {noun} are on {listed(lines)}.",) if lines else ()
