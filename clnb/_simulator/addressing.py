"""What the instructions around a load or a store say about it."""

from .._clang import ir
from .._clang.ir_types import GENERIC, PRIVATE, IntType, PointerType, VectorType
from .operations import element_steps, shuffle_mask
from .values import components


def indices(function: ir.Function, pointer: ir.Value) -> list[tuple[ir.Value, int]]:
    """The y and the x of `tile[y][x]`, each with its bound."""
    found: list[tuple[ir.Value, int]] = []
    while (made := function.maker(pointer)) and made.opcode == "getelementptr":
        if len(made.operands) < 3:  # arithmetic on a pointer, which may go anywhere in its region
            break
        # A bound of 1 may be the old way to end a struct with an array of any length.
        found[:0] = [(index, bound) for index, _, bound in element_steps(made)[1] if bound > 1]
        pointer = made.operands[0]
    return found


def may_outlive(function: ir.Function, pointer: ir.Value) -> bool:
    """Whether it may point to a private variable that has ended: any but one that is named here."""
    if pointer.type not in (PointerType(PRIVATE), PointerType(GENERIC)):
        return False
    while (made := function.maker(pointer)) and made.opcode in ("getelementptr", "addrspacecast"):
        pointer = made.operands[0]
    return made is not None and made.opcode != "alloca"


def vector_name(function: ir.Function, vector: ir.Value) -> str:
    """The variable that a vector was loaded from, or nothing."""
    made = function.maker(vector)
    if made and made.opcode == "shufflevector" and shuffle_mask(made) == [0, 1, 2]:
        made = function.maker(made.operands[0])  # three components are loaded as four
    if made is None or made.opcode != "load":
        return ""
    variable = function.variables.get(getattr(made.operands[0], "name", ""))
    whole = variable and variable.type.plain.count == components(vector.type)
    return variable.name if variable and whole else ""


def changed_components(function: ir.Function, store: ir.Instruction) -> list[ir.Value] | None:
    """For `v[i].x = a`, clang loads the whole vector, changes it and stores it. A device writes
    only x, and another work-item may be writing y. Gives the positions that such a store changes.
    """
    change = function.maker(store.operands[0])
    if change is None or change.opcode not in ("insertelement", "shufflevector"):
        return None
    load = function.maker(change.operands[0])
    if load is None or load.opcode != "load" or load.operands[0] != store.operands[1]:
        return None
    if len(function.users[load.name or ""]) != 1 or len(function.users[change.name or ""]) != 1:
        return None
    if change.opcode == "insertelement":
        return [change.operands[2]]
    mask = shuffle_mask(change)
    moved = [at for at, row in enumerate(mask) if row != at]
    if load.type != change.type or any((mask[at] or 0) < len(mask) for at in moved):
        return None
    return [ir.Number(IntType(32), at) for at in moved]


def only_feeds_its_store(function: ir.Function, load: ir.Instruction) -> bool:
    """Whether this is the load that `changed_components` makes needless."""
    return any(
        store.opcode == "store"
        and function.maker(change.operands[0]) is load
        and changed_components(function, store) is not None
        for change in function.users[load.name or ""]
        for store in function.users[change.name or ""]
    )


def used_bytes(function: ir.Function, load: ir.Instruction) -> tuple[int, int] | None:
    """For `v[i].y`, clang loads the whole vector. Gives the part of it that matters."""
    users = function.users[load.name or ""]
    if not isinstance(load.type, VectorType) or len(users) != 1:
        return None
    user, rows = users[0], []
    if user.opcode == "extractelement" and isinstance(user.operands[1], ir.Number):
        rows = [int(user.operands[1].value)]
    elif user.opcode == "shufflevector" and isinstance(user.operands[1], ir.Undefined):
        rows = [row for row in shuffle_mask(user) if row is not None and row < load.type.count]
    size = load.type.element.size
    return (min(rows) * size, (max(rows) + 1) * size) if rows else None
