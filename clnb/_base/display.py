"""How results reach the views without importing them: a class only names its view."""

from dataclasses import dataclass
from importlib import import_module
from typing import Any, ClassVar


def _renderer() -> Any:
    return import_module("clnb._base.render")


class Shown:
    """A result that displays itself. Dataclasses that derive from it say `repr=False`."""

    __slots__ = ()
    _view: ClassVar[str]

    def __repr__(self) -> str:
        return str(_renderer().as_text(self))

    def _repr_mimebundle_(self, include: Any = None, exclude: Any = None) -> Any:
        return _renderer().as_bundle(self)


@dataclass(frozen=True, repr=False)
class Notice(Shown):
    """A remark that should not stop anything."""

    _view = "_base.notices"
    message: str
    warning: bool = True


def announce(result: Shown) -> None:
    """Show a result now: in the running cell, or on standard error in a script."""
    _renderer().announce(result)
