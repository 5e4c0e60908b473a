"""x ** y and x ^ y. What to write depends on the types, as pow takes no integers."""

import re

from .slip import Advice, Slip, write

_INSIDE = r"(?:[^()\[\]]|[(\[](?:[^()\[\]]|[(\[][^()\[\]]*[)\]])*[)\]])*"
_OPERAND = rf"(?:[\w.]|[(\[]{_INSIDE}[)\]])+"
_POWER = re.compile(rf"(?<![\w.])({_OPERAND})\s*(\*\*|\^)\s*(-?{_OPERAND})")
_NO_OPERATOR = "C has no operator for powers."


def advise(slip: Slip) -> Advice | str | None:
    stars = slip.says("indirection requires pointer")
    if not stars and not slip.says("invalid operands.*(float|double)"):
        return None
    powers = [found for found in _POWER.finditer(slip.code) if (found[2] == "**") == stars]
    if not any(found.start() <= slip.at < found.end() for found in powers):
        return None
    line = slip.text
    for found in reversed(powers):
        base, exponent = found[1], found[3]
        if not (new := _expression(slip, base, exponent)):
            k = "times" if re.search(r"\bk\b", found[0]) else "k"
            loop = f"int power = 1; for (int {k} = 0; {k} < {exponent}; {k}++) power *= {base};"
            return f"{_NO_OPERATOR} pow is for floats, so multiply integers in a loop: {loop}"
        line = line[: found.start()] + new + line[found.end() :]
    return write(_NO_OPERATOR, line)


def _expression(slip: Slip, base: str, exponent: str) -> str | None:
    """None for an integer to the power of an integer, which pow would round."""
    if exponent in ("2", "3") and not re.search(r"\+\+|--", base):
        return f"({' * '.join([base] * int(exponent))})"
    kind = _floating(slip, base)
    if not kind and not _floating(slip, exponent) and exponent[0] != "-":
        return None
    if not kind or (kind == "float" and re.search(r"\d\.\d*(?![\w.])", base)):
        kind, base = "float", f"(float){base}"
    if re.fullmatch(r"-?\d+\.?\d*", exponent):
        return f"pow({base}, {float(exponent)}{'f' * (kind == 'float')})"
    cast = "" if _floating(slip, exponent) == kind and "(" not in exponent else f"({kind})"
    return f"pow({base}, {cast}{exponent})"


def _floating(slip: Slip, operand: str) -> str:
    """The type, float or double; or "" if the operand is surely an integer."""
    operand = re.sub(r"\[[^\]]*\]|get_\w+\(\d\)", "", operand)
    kinds = []
    for name in re.findall(r"(?<![\w.])[A-Za-z_]\w*", operand):
        definition = re.compile(rf"\s*#\s*define\s+{name}\s+(.*)")
        lines = (definition.match(slip.listing.code[row]) for row in slip.rows_above)
        value = slip.listing.macros.get(name) or next((m[1] for m in lines if m), "")
        whole = re.fullmatch(r"[-+*/()\d\s]+", value)
        kinds.append("int" if whole else slip.type_of(name) or "float")
    if any("double" in kind for kind in kinds):
        return "double"
    return "float" if re.search(r"float|half|\d\.|\.\d", " ".join([*kinds, operand])) else ""
