"""PoCL compiles a kernel again for each local size, which can take a fifth of a second.

So while a kernel's sizes keep changing, it runs with a size that is compiled already. That is done
only if the caller gave no local size, and the kernel cannot tell one from another.
"""

import math
from collections import Counter

from ..messages import KernelLaunch, Size

# In work-items. By then, the small groups have cost about a tenth of what compiling does.
_WORTH_COMPILING = 1 << 22
_COST_OF_A_LAUNCH = 1 << 12


class CompiledSizes:
    """Those of one kernel."""

    def __init__(self) -> None:
        self._compiled: set[Size] = set()
        self._work_items: Counter[Size] = Counter()  # that wanted each size, and ran with another
        self._last_wanted: Size = ()

    def choose(self, launch: KernelLaunch, timed: bool) -> Size:
        wanted = launch.local_size
        if wanted in self._compiled:
            return wanted
        self._work_items[wanted] += math.prod(launch.global_size) + _COST_OF_A_LAUNCH
        is_benchmark = timed and wanted == self._last_wanted
        self._last_wanted = wanted
        if not self._compiled or is_benchmark or self._work_items[wanted] >= _WORTH_COMPILING:
            self._compiled.add(wanted)
            return wanted
        fitting = [size for size in self._compiled if _divides(size, launch.global_size)]
        return max(fitting, key=math.prod, default=(1,) * len(wanted))


def _divides(local_size: Size, global_size: Size) -> bool:
    same_axes = len(local_size) == len(global_size)
    return same_axes and not any(g % n for g, n in zip(global_size, local_size, strict=True))
