"""Notice a sweep over a macro that the source never reads, as when its name is misspelt."""

import hashlib
from collections.abc import Callable, Iterable, Mapping

from .._building.unused_macros import unused_macros
from .._launch.launch import Launch
from .._launch.listeners import Listener


class Launched(Listener):
    """What one configuration really ran."""

    def __init__(self) -> None:
        self._digest = hashlib.sha256()
        self._given: dict[str, str] = {}
        self._used: set[str] = set()

    @property
    def fingerprint(self) -> str:
        """The same, in any process, for the same code, sizes and values."""
        return self._digest.hexdigest()

    @property
    def unused_macros(self) -> dict[str, str]:
        return {name: text for name, text in self._given.items() if name not in self._used}

    def on_launch(self, launch: Launch, proceed: Callable[..., None]) -> None:
        build = launch.kernel.build
        defines, unused = build.source.defines, unused_macros(build)
        used = sorted((name, text) for name, text in defines.items() if name not in unused)
        self._given.update(defines)
        self._used.update(name for name, _ in used)
        written = [text for text, place in build.source.lines if place]  # not our own #defines
        code = written, used, build.options, launch.kernel.name
        values = [argument.shape or argument.value for argument in launch.arguments]
        self._digest.update(repr((code, launch.geometry, values)).encode(errors="replace"))
        proceed()


def swept_in_vain(unused: Iterable[Mapping[str, str]]) -> list[str]:
    """The macros that changed between trials, though no trial's source read them."""
    first, *others = list(unused) or [{}]
    return [
        name
        for name, text in first.items()
        if all(name in other for other in others) and any(other[name] != text for other in others)
    ]
