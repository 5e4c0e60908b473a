"""Give a driver a source with additions of clnb's, and show the log of the source without them."""

import functools
from collections.abc import Callable, Sequence
from typing import TypeVar

from .source import Source

Built = TypeVar("Built")
Amendment = Callable[[Source], Source]


def compile_amended(
    source: Source,
    amendments: Sequence[Amendment],
    compile: Callable[[Source], tuple[str, Built | None]],
    clang_builds: Callable[[], bool],
) -> tuple[Source, str, Built | None]:
    """The source that was built, the log for `source`, and what `compile` made, if anything.

    Most sources are built once. One with a mistake is not amended, because the facts for that take
    several runs of clang.
    """
    plain = functools.cache(lambda: compile(source))
    if amendments and (clang_builds() or plain()[1] is not None):
        amended = source
        for amend in amendments:
            amended = amend(amended)
        if amended is not source:
            log, built = compile(amended)
            if built is not None:
                return amended, log and plain()[0], built
    return source, *plain()
