"""What a profile calls a device array or an image."""

import inspect
import itertools
import traceback
from collections import Counter
from collections.abc import Iterable, Iterator

from .._base.errors import is_library
from .._memory.device_array import DeviceArray
from .._memory.events import Label
from .._memory.images.image import Image
from .weak_arrays import storage_of

_MOST_LOOKS = 3  # for one array, since a look reads all the variables


class ArrayNames:
    """The learner's variable, or else the parameter that took it, or else a number."""

    def __init__(self) -> None:
        self._names: dict[Label, str] = {}
        self._looks: Counter[Label] = Counter()
        self._numbers = itertools.count(1)

    def look_for(self, labels: Iterable[Label], last_chance: bool = False) -> None:
        """Among the variables of the code that is running now."""
        wanted = {label for label in labels if label not in self._names}
        if not last_chance:
            wanted = {label for label in wanted if self._looks[label] < _MOST_LOOKS}
        if not wanted:
            return
        self._looks.update(wanted)
        # A variable for all of an array comes before one for a slice of it.
        for name, array in sorted(_variables(), key=_is_for_a_slice):
            if (label := storage_of(array).label) in wanted:
                self._names.setdefault(label, name)

    def of(self, label: Label) -> str:
        if label not in self._names:
            self._names[label] = label.parameter or f"{label.noun} {next(self._numbers)}"
        return self._names[label]


def _is_for_a_slice(variable: tuple[str, DeviceArray | Image]) -> bool:
    _, array = variable
    return isinstance(array, DeviceArray) and array.nbytes < storage_of(array).nbytes


def _variables() -> Iterator[tuple[str, DeviceArray | Image]]:
    """The outermost code's first: a function's parameter is a second name for its array."""
    stack = [frame for frame, _ in traceback.walk_stack(inspect.currentframe())]
    frames = [frame for frame in stack if not is_library(frame.f_code.co_filename)]
    for frame in reversed(frames):
        for name, value in [*frame.f_globals.items(), *frame.f_locals.items()]:
            if type(value) in (DeviceArray, Image) and not name.startswith("_"):
                yield name, value
