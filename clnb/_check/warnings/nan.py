"""The first NaN or infinity that was made from ordinary numbers and is left in an output."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ..._simulator.builtins.image import Image
from ..._simulator.engine import Limits
from ..._simulator.events import Stop
from ..._simulator.regions import Region
from ..._simulator.values import Array
from ..dataflow import builtin
from ..elements import Elements
from ..finding import Finding
from .nan_trail import GRAIN, NanTrail
from .run import Case, Run, number

_SIGNS = {"fadd": "+", "fsub": "-", "fmul": "*", "fdiv": "/"}


def not_finite_outputs(run: Run) -> Iterator[Finding]:
    """To follow them is slow, so it takes a second run, and only if an output has one."""
    launch, written = run.simulation.launch, run.evidence.data.written
    outputs = [
        place
        for place, argument in enumerate(launch.arguments)
        if (argument.written if argument.parameter.is_image else written & {place, None})
    ]
    if not any(len(_not_finite(run.results[place])[0]) for place in outputs):
        return
    arguments, found = run.simulation.copies(), list[Finding]()

    def look(trail: NanTrail) -> None:
        for region in trail.regions:
            if region.argument in outputs and region.storage in trail.memory:
                offsets, values = _not_finite(arguments[region.argument])
                marks = trail.memory[region.storage][0, (region.start + offsets) // GRAIN]
                if marks.any():
                    first = np.argmin(np.where(marks, marks, marks.max() + 1))
                    mark, element = int(marks[first]), _element(region, int(offsets[first]))
                    line = trail.writes[region.storage][mark].line
                    found.append(_warning(run, trail.birth(mark), element, values[first], line))
                    raise Stop("found")

    limits = Limits(run.seconds)
    run.simulation.run(arguments, groups=run.groups, observers=[NanTrail(look)], limits=limits)
    yield from found


def _not_finite(argument: Any) -> tuple[Array, Array]:
    """The offset in bytes, and the value, of each such number in an array or an image."""
    if isinstance(argument, Image):
        argument = argument.data.view(argument.format.dtype)
    offsets, values = [np.zeros(0, np.int64)], [np.zeros(0)]
    pending = [(argument.reshape(-1), 0)] if isinstance(argument, np.ndarray) else []
    for array, start in pending:
        if array.dtype.fields:
            pending += [(array[name], start + one[1]) for name, one in array.dtype.fields.items()]
        elif array.dtype.kind == "f" and not (finite := np.isfinite(array)).all():
            offsets.append(start + np.argwhere(~finite) @ np.array(array.strides))
            values.append(array[~finite])
    with np.errstate(invalid="ignore"):  # to widen a signalling NaN counts as invalid
        return np.concatenate(offsets), np.concatenate(values)


def _element(region: Region, offset: int) -> str:
    if region.image:
        return f"a pixel of {region.name}"
    elements = Elements(region)
    return ("a part of " if elements.type.kind != "float" else "") + elements.at(offset)


def _warning(run: Run, case: Case, element: str, kept: Any, line: int) -> Finding:
    made, shown = case.site.instruction, list(map(number, case.operands))
    name = builtin(case.site).removeprefix("llvm.")
    if made.opcode in _SIGNS:
        step = f" {_SIGNS[made.opcode]} ".join(shown)
    elif name == "fmuladd":
        step = "{} * {} + {}".format(*shown)
    else:
        step = f"{name}({', '.join(shown)})" if name else f"the conversion of {shown[0]}"
    where = "" if line == case.site.line else f" on {run.evidence.where(line)}"
    return run.warning(
        "nan",
        case,
        f"for {run.who(case)}, {step} gives {number(case.value)}. Because of that, {element} "
        f"becomes {number(kept)}{where}",
        _cure(case, name.removeprefix("native_").removeprefix("half_")),
        related=line,
    )


def _cure(case: Case, name: str) -> str:
    divides = case.site.instruction.opcode == "fdiv" or name in ("divide", "recip", "fmod", "rsqrt")
    if divides and case.operands[-1] == 0:
        return "Find out why the divisor is 0. If that is right, test for 0 before you divide."
    if name.startswith(("sqrt", "rsqrt", "log")):
        least = "0.0f" if name == "sqrt" else "FLT_MIN"
        return (
            "Find out why the argument has that value. If it is right, test for it first, or keep "
            f"it in range with fmax(x, {least})."
        )
    if name in ("asin", "acos"):
        return "Keep the argument in range with clamp(x, -1.0f, 1.0f)."
    if np.isnan(case.value):
        return f"{name or 'This'} has no answer for those numbers. Test for them first."
    largest = f"{float(np.finfo(case.value.dtype).max):.2g}"
    if name.startswith("exp"):
        return (
            f"The largest number of this type is about {largest}. In a softmax or the like, "
            f"subtract the largest value before {name}."
        )
    return f"The largest number of this type is about {largest}. Scale the values down first."
