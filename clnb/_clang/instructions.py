"""Reads one instruction."""

from collections.abc import Callable

from .ir import Instruction
from .ir_types import ArrayType, IntType, PointerType, StructType, VectorType
from .tokens import BINARY, CASTS, UNREADABLE, Tokens, name_of


def read_instruction(tokens: Tokens) -> Instruction:
    """Leaves `tokens` at what follows the operands. Never raises: see the opcode "unknown"."""
    name = None
    if tokens.peek()[0] == "%":
        name = name_of(tokens.next())
        tokens.at += 1
    if tokens.peek() in ("tail", "notail", "musttail"):
        tokens.at += 1
    made = Instruction(tokens.next(), name)
    try:
        _READERS[made.opcode](tokens, made)
    except UNREADABLE:
        tokens.at = 0
        return Instruction("unknown", name)
    return made


def _operands(tokens: Tokens, made: Instruction, count: int) -> None:
    made.flags = tokens.flags()
    for _ in range(count):
        made.operands.append(tokens.typed_value())
        tokens.accept(",")


def _like_operand(count: int, which: int) -> Callable[[Tokens, Instruction], None]:
    def read(tokens: Tokens, made: Instruction) -> None:
        _operands(tokens, made, count)
        made.type = made.operands[which].type

    return read


def _alloca(tokens: Tokens, made: Instruction) -> None:
    made.element, made.type = tokens.type(), PointerType()


def _load(tokens: Tokens, made: Instruction) -> None:
    made.flags, made.type = tokens.flags(), tokens.type()
    tokens.expect(",")
    made.operands.append(tokens.typed_value())


def _element_pointer(tokens: Tokens, made: Instruction) -> None:
    made.flags, made.element = tokens.flags(), tokens.type()
    while tokens.accept(",") and tokens.peek()[0] != "!":
        made.operands.append(tokens.typed_value())
    made.type = made.operands[0].type


def _binary(tokens: Tokens, made: Instruction) -> None:
    _operands(tokens, made, 1)
    made.type = made.operands[0].type
    made.operands.append(tokens.value(made.type))


def _compare(tokens: Tokens, made: Instruction) -> None:
    _binary(tokens, made)
    truth = IntType(1)
    made.type = VectorType(truth, made.type.count) if isinstance(made.type, VectorType) else truth


def _cast(tokens: Tokens, made: Instruction) -> None:
    _operands(tokens, made, 1)
    tokens.expect("to")
    made.type = tokens.type()


def _extract_element(tokens: Tokens, made: Instruction) -> None:
    _operands(tokens, made, 2)
    assert isinstance(made.operands[0].type, VectorType)
    made.type = made.operands[0].type.element


def _shuffle(tokens: Tokens, made: Instruction) -> None:
    _operands(tokens, made, 3)
    first, mask = made.operands[0].type, made.operands[2].type
    assert isinstance(first, VectorType) and isinstance(mask, VectorType)
    made.type = VectorType(first.element, mask.count)


def _member(tokens: Tokens, made: Instruction) -> None:
    extracts = made.opcode == "extractvalue"
    _operands(tokens, made, 1 if extracts else 2)
    made.type = made.operands[0].type
    while tokens.peek().isdigit():
        made.indices += (int(tokens.next()),)
        tokens.accept(",")
        if extracts and isinstance(made.type, StructType):
            made.type = made.type.fields[made.indices[-1]]
        elif extracts and isinstance(made.type, ArrayType):
            made.type = made.type.element


def _phi(tokens: Tokens, made: Instruction) -> None:
    made.flags, made.type = tokens.flags(), tokens.type()
    while tokens.accept("["):
        made.operands.append(tokens.value(made.type))
        tokens.expect(",")
        made.targets += (name_of(tokens.next()),)
        tokens.expect("]")
        tokens.accept(",")


def _call(tokens: Tokens, made: Instruction) -> None:
    made.flags, made.type = tokens.flags(), tokens.type()
    tokens.skip_brackets()  # the parameters of a function such as printf
    callee = tokens.next()
    if callee == "asm":
        made.assembly = True
        while tokens.peek() != "(":
            tokens.at += 1
    elif callee[0] == "@":
        made.callee = name_of(callee)
    tokens.expect("(")
    while not tokens.accept(")"):
        kind = tokens.type()
        made.aligns += (tokens.attributes().align,)
        made.operands.append(tokens.value(kind))
        tokens.accept(",")


def _label(tokens: Tokens, made: Instruction) -> None:
    tokens.expect("label")
    made.targets += (name_of(tokens.next()),)
    tokens.accept(",")


def _branch(tokens: Tokens, made: Instruction) -> None:
    if tokens.peek() != "label":
        _operands(tokens, made, 1)
        _label(tokens, made)
    _label(tokens, made)


def _switch(tokens: Tokens, made: Instruction) -> None:
    _operands(tokens, made, 1)
    _label(tokens, made)
    tokens.expect("[")
    while not tokens.accept("]"):
        _operands(tokens, made, 1)
        _label(tokens, made)


def _return(tokens: Tokens, made: Instruction) -> None:
    if not tokens.accept("void"):
        _operands(tokens, made, 1)


def _atomic(tokens: Tokens, made: Instruction) -> None:
    swaps = made.opcode == "cmpxchg"
    _operands(tokens, made, 3 if swaps else 2)
    value = made.operands[1].type
    made.type = StructType((value, IntType(1))) if swaps else value


_READERS: dict[str, Callable[[Tokens, Instruction], None]] = {
    **dict.fromkeys(BINARY, _binary),
    **dict.fromkeys(CASTS, _cast),
    "alloca": _alloca,
    "load": _load,
    "store": lambda tokens, made: _operands(tokens, made, 2),
    "getelementptr": _element_pointer,
    "icmp": _compare,
    "fcmp": _compare,
    "fneg": _like_operand(1, 0),
    "freeze": _like_operand(1, 0),
    "select": _like_operand(3, 1),
    "insertelement": _like_operand(3, 0),
    "extractelement": _extract_element,
    "shufflevector": _shuffle,
    "extractvalue": _member,
    "insertvalue": _member,
    "phi": _phi,
    "call": _call,
    "br": _branch,
    "switch": _switch,
    "ret": _return,
    "atomicrmw": _atomic,
    "cmpxchg": _atomic,
    "fence": lambda tokens, made: None,
    "unreachable": lambda tokens, made: None,
}
