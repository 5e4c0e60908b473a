"""A ladder: its steps by name, in order."""

from collections.abc import Iterator, Mapping
from typing import TypeVar

from .._base.errors import brief_traceback
from .._base.words import did_you_mean, listed
from ._step import Step

_S = TypeVar("_S", bound=Step)


class Ladder(Mapping[str, _S]):
    def __init__(self, *steps: _S) -> None:
        self._steps = {step.name: step for step in steps}

    def __getitem__(self, name: str) -> _S:
        if name in self._steps:
            return self._steps[name]
        guess = did_you_mean(str(name), self)
        message = f"This ladder has no step {name!r}.{guess} Its steps are {listed(self)}."
        error = KeyError(message)
        vars(error)["_render_traceback_"] = lambda: brief_traceback(error, message)
        raise error

    def __iter__(self) -> Iterator[str]:
        return iter(self._steps)

    def __len__(self) -> int:
        return len(self._steps)

    def __repr__(self) -> str:
        return f"<Ladder: {', '.join(self)}>"
