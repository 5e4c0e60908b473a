"""Results that OpenCL leaves undefined, such as that of `clamp(x, 9, 0)`.

A kernel may work out such a result and then throw it away. So it travels as an unset value does,
and its call is reported only once it has an effect.
"""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .events import Fault, Watchers
from .flow import Site
from .lanes import Lanes
from .values import FIRST_VARIABLE, Array

# Where origins meet, the highest stays: a variable before a bug, a bug before a warning, and an
# early call before a later one. Once these are used up, further sites share the lowest.
_FOR_BUGS, _FOR_WARNINGS = range(8, FIRST_VARIABLE), range(1, 8)
_CALLS_KEPT = 32  # for each origin


@dataclass(eq=False)
class OutsideDomain:
    """One call, of which the lanes in the mask `where` have not been reported yet."""

    site: Site
    lanes: Lanes
    where: Array
    explain: Callable[[Array], dict[str, str]]  # `what` and `cure`, for the first lane in a mask


class UndefinedResults:
    """`fault` is the launch's."""

    def __init__(self, watchers: Watchers, fault: Callable[..., None]) -> None:
        self._watchers, self._fault = watchers, fault
        self._free = {False: list(_FOR_BUGS), True: list(_FOR_WARNINGS)}
        self._origins: dict[tuple[Site, bool], int] = {}
        self._calls: dict[int, deque[OutsideDomain]] = {}
        self._reported: set[int] = set()
        self._warned: set[Site] = set()

    def wants_warning(self, site: Site) -> bool:
        return bool(self._watchers.unportable) and site not in self._warned

    def origin(self, call: OutsideDomain, warns: bool) -> np.uint8:
        """What to mark the call's result with."""
        if (call.site, warns) not in self._origins:
            free = self._free[warns]
            self._origins[call.site, warns] = free.pop() if len(free) > 1 else free[0]
        origin = self._origins[call.site, warns]
        self._calls.setdefault(origin, deque(maxlen=_CALLS_KEPT)).appendleft(call)
        return np.uint8(origin)

    def report(self, call: OutsideDomain, where: Array, warns: bool) -> None:
        if not warns:
            self._fault(call.site, call.lanes, "domain", where, **call.explain(where))
        elif call.site not in self._warned:
            self._warned.add(call.site)
            event = Fault(call.site, call.lanes.where(where), "domain", None, call.explain(where))
            for watcher in self._watchers.unportable:
                watcher(event)

    def used(self, lanes: Lanes, use: str, origins: Array) -> Array:
        """Reports the calls behind an `UnsetUse`, and gives the origins that are variables."""
        if not self._origins:
            return origins
        results = (origins > 0) & (origins < FIRST_VARIABLE)
        if use != "local":
            for origin in np.unique(origins[results]).tolist():
                self._blame(origin, lanes.items[origins == origin])
        return np.where(results, 0, origins)

    def _blame(self, origin: int, items: Array) -> None:
        """The latest call by one of `items`. If there is none, the value came from another's."""
        calls = self._calls[origin]
        own = ((call, call.where & np.isin(call.lanes.items, items)) for call in calls)
        found = next(((call, where) for call, where in own if where.any()), None)
        if found is None and origin in self._reported:
            return
        call, where = found or (calls[0], calls[0].where)
        self._reported.add(origin)
        call.where = call.where & ~where
        if not call.where.any():
            calls.remove(call)
        self.report(call, where, origin in _FOR_WARNINGS)
