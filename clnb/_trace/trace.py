"""`with clnb.trace() as t:` records who touches what in each launch, and what a GPU would pay."""

import contextlib
from collections.abc import Callable, Iterator

from .._base.config import config
from .._base.progress import progress
from .._check.real_launch import launch_for_real
from .._launch.collected import Collected
from .._launch.launch import Launch
from .._launch.listeners import Listener, listening, unobserved
from .model import Model
from .results import LaunchTrace, Lines
from .simulation import trace_launch

MOST_LAUNCHES = 100
_KERNELS_SHOWN = 4


class Trace(Collected[LaunchTrace]):
    """The launches made inside a `with clnb.trace()` block, in order."""

    def __init__(self) -> None:
        super().__init__("trace", "traced")

    @property
    def lines(self) -> Lines:
        """The lines of the only launch."""
        return self._only.lines

    def _shown(self) -> list[LaunchTrace]:
        firsts: dict[object, LaunchTrace] = {}
        for launch in self.launches:
            firsts.setdefault((launch.kernel, launch.source.text), launch)
        return list(firsts.values())[:_KERNELS_SHOWN]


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
            self._launches.append(LaunchTrace(launch, [reason]))
            return proceed()
        with unobserved(), progress(f"Tracing {launch.kernel.name}") as bar:
            traced, may_be_endless = trace_launch(launch, self._model, bar)
        self._launches.append(traced)
        launch_for_real(launch, proceed, "trace", config.check_seconds if may_be_endless else None)
