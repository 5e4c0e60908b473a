"""Results that have a table and a picture."""

from dataclasses import dataclass

from .._base.display import Shown, announce


class Illustrated(Shown):
    @property
    def has_picture(self) -> bool:
        return True

    def _ipython_display_(self) -> None:
        # A front end shows one form of each output, so the table and the picture are two.
        announce(Table(self))
        if self.has_picture:
            announce(Plot(self))


@dataclass(frozen=True, repr=False)
class Table(Shown):
    of: Illustrated


@dataclass(frozen=True, repr=False)
class Plot(Shown):
    of: Illustrated
