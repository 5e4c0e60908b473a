"""The macros of OpenCL C that form tables. The preprocessor cannot make them from a list."""

from collections.abc import Collection, Iterator

from .._base.image_codes import ADDRESSING_BITS, FILTER_BITS, ORDERS, TYPES
from .._base.scalars import SCALARS, VECTOR_WIDTHS

# The extension that a type needs, the start of its limits' names, the end of its constants' names,
# and the suffix of its numbers.
_FLOATS = (
    ("", "FLT", "_F", "f"),
    ("cl_khr_fp64", "DBL", "", ""),
    ("cl_khr_fp16", "HALF", "_H", "h"),
)
_LIMITS = {  # for each of those
    "DIG": ("6", "15", "3"),
    "MANT_DIG": ("24", "53", "11"),
    "MAX_10_EXP": ("38", "308", "4"),
    "MAX_EXP": ("128", "1024", "16"),
    "MIN_10_EXP": ("(-37)", "(-307)", "(-4)"),
    "MIN_EXP": ("(-125)", "(-1021)", "(-13)"),
    "RADIX": ("2", "2", "2"),
    "MAX": ("0x1.fffffep127f", "0x1.fffffffffffffp1023", "0x1.ffcp15h"),
    "MIN": ("0x1.0p-126f", "0x1.0p-1022", "0x1.0p-14h"),
    "EPSILON": ("0x1.0p-23f", "0x1.0p-52", "0x1.0p-10h"),
}
_CONSTANTS = {
    "M_E": "2.71828182845904523536",
    "M_LOG2E": "1.44269504088896340736",
    "M_LOG10E": "0.43429448190325182765",
    "M_LN2": "0.69314718055994530942",
    "M_LN10": "2.30258509299404568402",
    "M_PI": "3.14159265358979323846",
    "M_PI_2": "1.57079632679489661923",
    "M_PI_4": "0.78539816339744830962",
    "M_1_PI": "0.31830988618379067154",
    "M_2_PI": "0.63661977236758134308",
    "M_2_SQRTPI": "1.12837916709551257390",
    "M_SQRT2": "1.41421356237309504880",
    "M_SQRT1_2": "0.70710678118654752440",
}


def standard_macros(features: Collection[str]) -> Iterator[tuple[str, str]]:
    """Each name, with any parameter, and its value."""
    for column, (extension, start, end, suffix) in enumerate(_FLOATS):
        if not extension or extension in features:
            yield from ((f"{start}_{name}", row[column]) for name, row in _LIMITS.items())
            yield from ((name + end, digits + suffix) for name, digits in _CONSTANTS.items())
    yield from ((f"CLK_{name}", f"0x{code:X}") for name, code in (ORDERS | TYPES).items())
    for family, table in ("ADDRESS", ADDRESSING_BITS), ("FILTER", FILTER_BITS):
        yield from ((f"CLK_{family}_{name.upper()}", str(bits)) for name, bits in table.items())
    vectors = [f"{name}{width}" for name in SCALARS for width in VECTOR_WIDTHS]
    for name in (*SCALARS, *vectors, "size_t", "ptrdiff_t", "intptr_t", "uintptr_t"):
        yield f"as_{name}(x)", f"__builtin_astype((x), {name})"
