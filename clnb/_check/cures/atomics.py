"""Candidates for updates that get lost: the same update, as one atomic function."""

from collections.abc import Iterator, Sequence

from ..._clang.syntax import Node
from ..conflicts import Race
from ..dataflow import operands
from ..race_advice import loses_updates
from .editor import Editor, lone_statement, owner_of
from .trial import Candidate, CureTrial, no_fewer_writes, same_writes

_FUNCTIONS = {"+": "add", "-": "sub", "&": "and", "|": "or", "^": "xor"}


def candidates(trial: CureTrial, races: Sequence[Race]) -> Iterator[Candidate]:
    editor = trial.editor
    if not loses_updates(trial, races):
        return
    writes = [side.site for race in races for side in race.sides if side.verb == "writes"]
    written = trial.data.feeding(operands(site)[0] for site in writes)
    if trial.work.shared_reads & {*written} - {side.site for race in races for side in race.sides}:
        return  # it may be the group's result, which only one work-item should add
    statements = filter(None, dict.fromkeys(map(editor.statement_at, writes)))
    updates = [found for statement in statements if (found := _as_atomic(editor, statement))]
    if updates:
        yield Candidate([editor.replace(old, [new]) for old, new in updates], same_writes)
    # As in `slot = (*count)++`. Then each work-item gets a slot of its own, so more is written.
    for site in dict.fromkeys(writes):
        for node in editor.syntax.operators_at(site.location, "++"):
            if node.facts.get("isPostfix"):
                call = f"atomic_inc({_address(editor, node.children[0].bare)})"
                yield Candidate([editor.rewrite(node, call)], no_fewer_writes)


def _address(editor: Editor, target: Node) -> str:
    if target.operator == "*":
        return editor.expression(target.children[0])
    return f"&{editor.expression(target)}"


def _as_atomic(editor: Editor, statement: Node) -> tuple[Node, str] | None:
    """The statement to replace, and the call that takes its place."""
    operator = statement.operator
    if operator not in ("++", "--", "=") and operator[:-1] not in _FUNCTIONS:
        return None
    target, *values = statement.children
    address = _address(editor, target.bare)
    if operator in ("++", "--"):
        return statement, f"atomic_{'inc' if operator == '++' else 'dec'}({address});"
    whole, function, value = statement, _FUNCTIONS.get(operator[:-1]), values[0]
    if operator == "=":
        whole, function, value = _spelt_out(editor, statement) or (whole, None, value)
    if function is None or "float" in value.bare.type:
        return None
    return whole, f"atomic_{function}({address}, {editor.expression(value)});"


def _spelt_out(editor: Editor, statement: Node) -> tuple[Node, str, Node] | None:
    """For `x = x + v`, `x = max(x, v)` and `if (v > x) x = v`: the whole, its function and `v`."""

    def same(one: Node, other: Node) -> bool:
        return editor.syntax.text(one.bare) == editor.syntax.text(other.bare)

    target, value = statement.children
    made, owner = value.bare, owner_of(statement)
    called = made.children[0].refers_to if made.kind == "CallExpr" else ""
    function = called if called in ("min", "max") else _FUNCTIONS.get(made.operator)
    if function and len(made.children) > 1:
        left, right = made.children[-2:]
        if same(left, target):
            return statement, function, right
        if same(right, target) and function != "sub":
            return statement, function, left
    if owner and lone_statement(owner) is statement:
        test = owner.children[0].bare
        if test.operator in ("<", "<=", ">", ">="):
            smaller, larger = test.children if "<" in test.operator else reversed(test.children)
            for function, old, new in ("max", smaller, larger), ("min", larger, smaller):
                if same(old, target) and same(new, value):
                    return owner, function, value
    return None
