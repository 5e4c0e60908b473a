"""Translate the simulator's addresses, ids and lines into the learner's."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from .._building.source import Place, Source
from .finding import Finding, describe
from .flow import Flow
from .ir import Module, Variable
from .log import Actor, Log, Message, Site
from .sampling import Sample

T = TypeVar("T")

# An address is a buffer's number and then an offset of this many bits.
_OFFSET_BITS = {"private": 32, "global": 48, "constant": 48, "local": 48}


@dataclass(frozen=True)
class Target:
    """Where an access landed. There are several `variables` if a pointer may be to any of them."""

    variables: tuple[Variable, ...]
    space: str
    offset: int

    @property
    def variable(self) -> Variable | None:
        return self.variables[0] if self.variables else None

    @property
    def name(self) -> str:
        return " or ".join(v.name for v in self.variables) or f"a {self.space} array"

    @property
    def element(self) -> str:
        """As it is written in C: `out[7]`, `tile[1][3]` or `count`."""
        names = [_element(variable, self.offset) for variable in self.variables]
        return " or ".join(names) or f"byte {self.offset} of {self.name}"


class Evidence:
    """One run's messages, with what is needed to explain them."""

    def __init__(
        self,
        kernel: str,
        parameters: Sequence[tuple[str, str]],
        source: Source,
        sample: Sample,
        log: Log,
        module: Module,
        complete: bool,
    ) -> None:
        """`parameters` are names and address spaces. `complete` means that counts are exact."""
        self.kernel, self.source, self.sample = kernel, source, sample
        self.log, self.complete = log, complete
        function = module.functions.get(kernel)
        self.arguments: list[Variable | None] = []
        for index, ((name, space), entry) in enumerate(zip(parameters, log.layout, strict=True)):
            size = module.pointee_bytes.get(function.parameters[index], 1) if function else 1
            shape = (entry.get("bytes", 0) // size,)
            pointer = space != "private"
            self.arguments.append(Variable(name, space, 0, size, shape, index) if pointer else None)
        self.flow = Flow(module, kernel, self.arguments)

    def messages(self, *kinds: str) -> list[Message]:
        return [message for message in self.log.messages if message.kind in kinds]

    def touched(self, site: Site) -> list[Variable]:
        instruction = self.flow.at(site)
        variables = self.flow.touched(instruction) if instruction else ()
        return sorted((v for v in variables if v.name), key=lambda v: (v.line, v.name))

    def target(self, message: Message) -> Target:
        space = message.facts["space"]
        unit = 1 << _OFFSET_BITS[space]
        buffer = (message.address + unit // 2) // unit  # a negative offset borrows from the number
        offset = message.address - buffer * unit
        spaces = ("global", "constant") if space in ("global", "constant") else (space,)
        each = [[v for v in self.touched(a.site) if v.space in spaces] for a in message.actors]
        variables = [v for v in each[0] if v in each[-1]] or each[0] or each[-1]
        if "global" in spaces:
            # The number is certain. The code only tells apart two names for one array.
            named = [
                variable
                for variable, entry in zip(self.arguments, self.log.layout, strict=True)
                if variable and entry.get("buffer") == buffer
            ]
            variables = [v for v in named if v in variables][:1] or named[:1] or variables
        if message.kind == "invalid":
            end = offset + int(message.facts["size"])
            variables = [v for v in variables if offset < 0 or end > size_of(v)] or variables
        return Target(tuple(variables), space, offset)

    def who(self, actor: Actor) -> str:
        if actor.work_item is None:
            return f"work-group {self.group(actor)}"
        return f"work-item {_ids(self.sample.work_item(actor.work_item))}"

    def group(self, actor: Actor) -> str:
        return _ids(self.sample.group(actor.group))

    def place(self, line: int) -> Place | None:
        return self.source.place(line) if line else None

    def where(self, line: int) -> str:
        return describe(self.place(line))

    def and_more(self, count: int) -> str:
        """What follows one example out of `count`. A partial count would vary from run to run."""
        if count <= 1:
            return ""
        return f" (and {count - 1:,} more)" if self.complete else " (and others)"

    def finding(
        self,
        kind: str,
        line: int,
        message: str,
        cure: str,
        *,
        other: int = 0,
        notes: Iterable[str] = (),
        related: Iterable[int] = (),
    ) -> Finding:
        places = tuple(filter(None, map(self.place, sorted({*related, other} - {line}))))
        place, second = self.place(line), self.place(other)
        return Finding(kind, self.kernel, message, cure, place, second, tuple(notes), places)


def size_of(variable: Variable) -> int:
    return math.prod(variable.shape) * variable.element_bytes


def clusters(items: Iterable[T], keys: Callable[[T], Iterable[Hashable]]) -> list[list[T]]:
    """Join items that share a key, directly or through others. The order is kept."""
    listed = list(items)
    groups: list[tuple[set[Hashable], list[int]]] = []
    for index, item in enumerate(listed):
        joined, members = set(keys(item)), [index]
        for group in [group for group in groups if group[0] & joined]:
            groups.remove(group)
            joined |= group[0]
            members += group[1]
        groups.append((joined, sorted(members)))
    return [[listed[index] for index in members] for members in sorted(g[1] for g in groups)]


def _element(variable: Variable, offset: int) -> str:
    index, inner = offset // variable.element_bytes, ""
    if not variable.shape:
        return f"(&{variable.name})[{index}]" if index else variable.name
    for length in reversed(variable.shape[1:]):
        index, position = divmod(index, length)
        inner = f"[{position}]{inner}"
    return f"{variable.name}[{index}]{inner}"


def _ids(ids: Sequence[int]) -> str:
    return str(ids[0] if len(ids) == 1 else tuple(ids))
