"""What is asked of a marking process, and what comes back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from .._base.display import Shown
from .assignment import Portable


@dataclass(frozen=True)
class Settings:
    run: str  # names one call of `mark`, whose processes serve no other
    assignment: Portable
    device: str
    seed: int


@dataclass(frozen=True)
class Question:
    exercise: str
    cells: Sequence[str]
    folder: Path


@dataclass(frozen=True)
class AnswerResult:
    """One answer's. `score` is None if it could not be marked, which is not the same as 0."""

    score: float | None
    stage: str
    reason: str  # one line; empty if it passed
    feedback: str

    @classmethod
    def error(cls, exercise: str, why: str) -> "AnswerResult":
        reason = f"{exercise} was not marked: {' '.join(why.split())}"
        return cls(None, "error", reason, reason)


@dataclass(frozen=True)
class NotebookRow:
    """One notebook's. `results` are by exercise."""

    file: str
    results: Mapping[str, AnswerResult]

    @property
    def total(self) -> float | None:
        scores = [result.score for result in self.results.values()]
        return None if None in scores else round(sum(filter(None, scores), 0.0), 3)

    @property
    def reason(self) -> str:
        return " ".join(dict.fromkeys(r.reason for r in self.results.values() if r.reason))


@dataclass(frozen=True, repr=False)
class Marks(Shown):
    """What `clnb.mark` returns."""

    rows: Sequence[NotebookRow]
    exercises: Sequence[str]
    left_out: Sequence[str]  # those whose answer is Python

    @property
    def complete(self) -> bool:
        return all(row.total is not None for row in self.rows)
