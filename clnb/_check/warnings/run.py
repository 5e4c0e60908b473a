"""What the families of warnings know of the run that they explain."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..._clang.syntax import Node, Position, Syntax
from ..._launch.simulation import Simulation
from ..._simulator.events import Observer
from ..._simulator.flow import Block, Site
from ..._simulator.lanes import Lanes
from ..._simulator.values import Array, Value, split
from ..evidence import Evidence
from ..finding import Finding


class Reached(Observer):
    def __init__(self) -> None:
        self.first: dict[Block, Lanes] = {}

    def block(self, block: Block, lanes: Lanes) -> None:
        self.first.setdefault(block, lanes)


@dataclass(frozen=True)
class Case:
    """One work-item's values at one instruction."""

    site: Site
    item: int
    operands: list[Any]
    value: Any

    @classmethod
    def first(
        cls, where: Value, site: Site, lanes: Lanes, operands: Iterable[Value], value: Value
    ) -> "Case":
        """For the first lane, and the first component, that is true in `where`."""
        where = np.atleast_2d(where)
        lane, component = np.argwhere(where.T)[0]

        def part(of: Value) -> Any:
            table = np.atleast_2d(split(of)[0])
            return table[min(component, len(table) - 1), min(lane, table.shape[1] - 1)]

        return cls(site, int(lanes.items[lane]), list(map(part, operands)), part(value))


@dataclass
class Run:
    simulation: Simulation
    evidence: Evidence
    reached: dict[Block, Lanes]  # with the first lanes that ran each
    groups: Array  # those that ran to their end
    results: list[Any]  # the simulator's arguments, afterwards
    seconds: float  # that one more run may take

    @cached_property
    def sites(self) -> list[Site]:
        """Those that ran."""
        return [site for site in self.evidence.data.sites if site.block in self.reached]

    @property
    def syntax(self) -> Syntax | None:
        return self.evidence.syntax

    def operators_at(self, site: Site, *operators: str) -> list[Node]:
        return self.syntax.operators_at(site.location, *operators) if self.syntax else []

    def first_case(self, site: Site) -> Case:
        return Case(site, int(self.reached[site.block].items[0]), [], None)

    def use_of(self, node: Node) -> Case | None:
        """Where a constant expression, which has no instruction of its own, was first used."""
        assert self.syntax
        whole = node
        for outer in node.ancestors():
            if outer.kind.endswith("Stmt") and outer.kind != "ReturnStmt":
                if whole is node or whole.kind.endswith("CastExpr"):  # all of a condition
                    whole = outer
                break
            whole = outer
        if whole.kind == "VarDecl" and whole.parent is None:
            uses = [one for one in self.syntax.nodes if self.syntax.declaration(one) is whole]
            return next(filter(None, map(self.use_of, uses)), None)
        for site in self.sites:
            at = site.instruction.location
            if at and whole.first <= Position(at.line, at.column) <= whole.last:
                return self.first_case(site)
        return None

    def who(self, case: Case) -> str:
        return self.evidence.who(case.item)

    def warning(
        self, kind: str, case: Case, message: str, cure: str, line: int = 0, related: int = 0
    ) -> Finding:
        """On the case's own line, unless another is given."""
        line, others = line or case.site.line, [related] if related else []
        return self.evidence.finding(kind, line, message, cure, item=case.item, related=others)


def number(value: Any) -> str:
    """With as few digits as tell a float from its neighbours."""
    if isinstance(value, np.floating) and not np.isfinite(value):
        return "NaN" if np.isnan(value) else "infinity" if value > 0 else "-infinity"
    return str(value)
