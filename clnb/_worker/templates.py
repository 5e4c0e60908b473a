"""A launch, a copy or a fill as the worker knows it: unpickled once, and then run many times."""

import functools
import pickle
from collections.abc import Hashable
from typing import Any

from . import messages as m


class Template:
    """`uses` and `writes` hold identifiers. `kind` is the same for launches of the same sizes."""

    def __init__(self, work: Any) -> None:
        self.work = work
        self.is_launch = isinstance(work, m.KernelLaunch)
        self.kind: Hashable = type(work).__name__
        self.is_staged = False  # it is a copy to or from a shared segment
        if isinstance(work, m.KernelLaunch):
            arrays = [a for a in work.arguments if isinstance(a, m.InMemory)]
            lengths = [a.nbytes for a in work.arguments if isinstance(a, m.InMemory | m.Staged)]
            self.kind = hash((work._replace(arguments=()), *lengths))
            self.uses = [work.program, *[array.identifier for array in arrays]]
            self.writes = [a.identifier for a in arrays if a.written_itemsize or a.written_image]
        elif isinstance(work, m.Copy):
            ends = work.target.memory, work.source.memory
            self.is_staged = any(isinstance(end, m.Staged) for end in ends)
            target, source = (end.segment if isinstance(end, m.Staged) else end for end in ends)
            self.uses, self.writes = [target, source], [target]
        else:
            self.uses = self.writes = [work.target]


@functools.lru_cache(1024)
def template_of(pickled: bytes) -> Template:
    """The same object for the same bytes, so that a backend can keep what it has made for it."""
    return Template(pickle.loads(pickled))
