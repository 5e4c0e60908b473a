"""printf. Lanes print in their order, each a whole call's text."""

import numpy as np

from ..._clang.ir_types import PointerType
from ..values import Unsupported, spread
from .arrays import Array
from .call import Builtin, Call
from .printf_format import Conversion, parse

_LANES_AT_ONCE = 256  # so that little is formatted in vain once the output is full


def _printf(call: Call, template: Array, *arguments: Array) -> Array:
    launch, templates = call.context.launch, spread(template, call.count)
    pieces = {
        address: _checked(call, _string(call, address), arguments, templates == address)
        for address in np.unique(template).tolist()
    }
    for start in range(0, call.count, _LANES_AT_ONCE):
        if launch.room_to_print < 0:
            break
        lanes = slice(start, start + _LANES_AT_ONCE)
        columns = [spread(x, call.count)[..., lanes].T.tolist() for x in (template, *arguments)]
        texts = [_text(call, pieces[one], values) for one, *values in zip(*columns, strict=True)]
        data = "".join(texts).encode(errors="replace")
        launch.printed.append(data[: launch.room_to_print].decode(errors="ignore"))
        launch.room_to_print -= len(data)
        launch.changes += 1
    return np.zeros(1, np.int32)


def _string(call: Call, address: int) -> str:
    """One character for each byte, because C measures widths in bytes."""
    region = call.context.launch.region_at(address)
    if region is None or region.data is None or address < region.address:
        raise Unsupported("a string that is not a constant")
    return region.data[address - region.address :].tobytes().partition(b"\0")[0].decode("latin-1")


def _checked(
    call: Call, template: str, arguments: tuple[Array, ...], lanes: Array
) -> list[str | tuple[Conversion, int]]:
    """Each conversion with its argument's position. One that has none to suit stays as written."""
    pieces: list[str | tuple[Conversion, int]] = []
    position, operands = 0, call.site.instruction.operands
    for piece in parse(template):
        if isinstance(piece, str):
            pieces.append(piece)
            continue
        given = position < len(arguments)
        is_pointer = given and isinstance(operands[position + 1].type, PointerType)
        problem = _problem(piece, arguments[position] if given else None, is_pointer)
        if not problem and piece.takes == "string" and not _are_literals(call, arguments[position]):
            problem = "but gives no string literal", "Print each character with %c, in a loop."
        if problem:
            what, cure = problem
            call.fault("printf", where=lanes, what=f"prints with {piece.text}, {what}", cure=cure)
        pieces.append(piece.text if problem else (piece, position))
        if piece.takes is not None:
            position += 1
    return pieces


def _are_literals(call: Call, pointers: Array) -> bool:
    regions = map(call.context.launch.region_at, np.unique(pointers).tolist())
    return all(one and one.space == "constant" and one.argument is None for one in regions)


def _problem(
    conversion: Conversion, value: Array | None, is_pointer: bool
) -> tuple[str, str] | None:
    """An integer of another size is let through: the compiler has warned, and the low bits do."""
    if conversion.takes is None:
        return "which printf does not know", "Use %d for an int, %f for a float, or %% for a %."
    if value is None:
        return "but gives no value for it", "Give one value for each conversion."
    is_float, components = value.dtype.kind == "f", len(np.atleast_2d(value))
    suits = (
        is_pointer if conversion.takes == "string" else is_float == (conversion.takes == "float")
    )
    if suits and components == conversion.components:
        return None
    if is_pointer:
        return "but gives a pointer", "Give what it points to, or use %p."
    given = "a floating-point number" if is_float else "an integer"
    length = "l" if value.itemsize == 8 and not is_float else ""
    if components > 1:
        given = f"a vector of {components} {'floating-point numbers' if is_float else 'integers'}"
        length = f"v{components}" + {1: "hh", 2: "h", 4: "hl", 8: "l"}[value.itemsize]
    return f"but gives {given}", f"Use %{length}{'f' if is_float else 'd'}."


def _text(call: Call, pieces: list[str | tuple[Conversion, int]], values: list) -> str:
    parts = []
    for piece in pieces:
        if isinstance(piece, str):
            parts.append(piece)
            continue
        conversion, value = piece[0], values[piece[1]]
        for number, component in enumerate(value if conversion.components > 1 else [value]):
            shown = _string(call, component) if conversion.takes == "string" else component
            parts.append(("," if number else "") + conversion.show(shown))
    return "".join(parts).encode("latin-1").decode(errors="replace")


PRINTF = {"printf": Builtin(_printf)}
