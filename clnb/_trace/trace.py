"""`with clnb.trace() as t:` records who touches what in each launch, and what a GPU would pay."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator

from .._base.config import config
from .._base.display import Notice, Shown, announce
from .._base.errors import Error
from .._base.progress import progress
from .._base.words import launches_left_out
from .._check.real_launch import launch_for_real
from .._launch.launch import Launch
from .._launch.listeners import Listener, listening, unobserved
from .model import Model
from .results import LaunchTrace, Lines, announce_launch
from .simulation import trace_launch, untraced

MOST_LAUNCHES = 100
_KERNELS_SHOWN = 4
_NO_LAUNCH = "No kernel was launched, so nothing was traced."


class Trace(Shown):
    """The launches made inside a `with clnb.trace()` block, in order."""

    def __init__(self) -> None:
        self.launches: list[LaunchTrace] = []

    @property
    def complete(self) -> bool:
        """Whether something was launched, and every work-item was traced to its end."""
        return bool(self.launches) and all(launch.complete for launch in self.launches)

    @property
    def lines(self) -> Lines:
        """The lines of the only launch."""
        if not self.launches:
            raise Error(_NO_LAUNCH)
        if len(self.launches) > 1:
            raise Error(
                f"This trace has {len(self.launches)} launches. Choose one: .launches[0].lines"
            )
        return self.launches[0].lines

    def _ipython_display_(self) -> None:
        for launch in shown_launches(self):
            announce_launch(launch)
        if remark := left_out(self):
            announce(Notice(remark, warning=False))


def shown_launches(result: Trace) -> list[LaunchTrace]:
    """The first launch of each kernel: a loop of launches would bury the notebook."""
    firsts: dict[object, LaunchTrace] = {}
    for launch in result.launches:
        firsts.setdefault((launch.kernel, launch.record.source.text), launch)
    return list(firsts.values())[:_KERNELS_SHOWN]


def left_out(result: Trace) -> str:
    if not result.launches:
        return _NO_LAUNCH
    return launches_left_out(result.launches, shown_launches(result), "trace")


@contextlib.contextmanager
def trace(
    *, warp_size: int = 32, sector_bytes: int = 32, banks: int = 32, bank_bytes: int = 4
) -> Iterator[Trace]:
    """Record every global and local memory access of each launch.

    The simulator runs first, on copies, and the real launch follows. The keywords describe the GPU
    for which coalescing, bank conflicts and divergence are worked out.
    """
    result = Trace()
    with listening(_Tracing(result, Model(warp_size, sector_bytes, banks, bank_bytes))):
        yield result


class _Tracing(Listener):
    def __init__(self, result: Trace, model: Model) -> None:
        self._launches, self._model = result.launches, model

    def on_launch(self, launch: Launch, proceed: Callable[..., None]) -> None:
        if len(self._launches) >= MOST_LAUNCHES:
            reason = f"One trace covers at most {MOST_LAUNCHES} launches."
            self._launches.append(untraced(launch, self._model, reason))
            return proceed()
        with unobserved(), progress(f"Tracing {launch.kernel.name}") as bar:
            traced, may_be_endless = trace_launch(launch, self._model, bar)
        self._launches.append(traced)
        launch_for_real(launch, proceed, "trace", config.check_seconds if may_be_endless else None)
