"""What a tool made of each launch in its `with` block."""

from collections.abc import Sequence
from typing import Any, Generic, TypeVar

from .._base import render
from .._base.display import Notice, Shown, announce
from .._base.errors import Error
from .._base.words import launches_left_out

Result = TypeVar("Result", bound=Any)  # of one launch. It has `complete`


class Collected(Shown, Generic[Result]):
    """`tool` and `done` are for messages, such as "trace" and "traced"."""

    def __init__(self, tool: str, done: str) -> None:
        self.launches: list[Result] = []
        self._tool, self._no_launch = tool, f"No kernel was launched, so nothing was {done}."

    @property
    def complete(self) -> bool:
        """Whether something was launched, and the simulator ran every work-item to its end."""
        return bool(self.launches) and all(launch.complete for launch in self.launches)

    @property
    def _only(self) -> Result:
        if not self.launches:
            raise Error(self._no_launch)
        if len(self.launches) > 1:
            raise Error(f"There are {len(self.launches)} launches. Choose one, as in .launches[0]")
        return self.launches[0]

    def _shown(self) -> list[Result]:
        """The first launch of each kernel: a loop of launches would bury the notebook."""
        raise NotImplementedError

    def _left_out(self) -> str:
        if not self.launches:
            return self._no_launch
        return launches_left_out(self.launches, self._shown(), self._tool)

    def _ipython_display_(self) -> None:
        for launch in self._shown():
            announce(launch)
        if remark := self._left_out():
            announce(Notice(remark, warning=False))


def shown_launches(collected: Collected[Result]) -> Sequence[Result]:
    return collected._shown()


@render.text.register(Collected)
def _text(collected: Collected[Any]) -> str:
    parts = [*map(render.text, collected._shown()), collected._left_out()]
    return "\n\n".join(filter(None, parts))
