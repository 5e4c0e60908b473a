"""Rules of OpenCL C that neither Python nor C has. The first that fits wins."""

import re

from .slip import Rule, Slip, first_rule

_RULES = [
    Rule(
        "pointer",
        "A kernel takes no pointer to a pointer. Pass one flat array and its width.",
        r"kernel.*\*\s*\*",
    ),
    Rule(
        "pointer (arguments|parameters) to kernel|cannot be declared as a pointer",
        'A kernel\'s pointer must say which memory it points to: write "global float *a".',
    ),
    Rule(
        "changes address space|different address spaces",
        "A pointer with no address space is private. Write global or local in front of its type.",
    ),
    Rule(
        "variable length arrays",
        "An array's length must be a constant: use a macro (-D N=64), or pass clnb.local(n).",
    ),
    Rule(
        r"'(std\w+|math|string|cuda\w*|iostream)(\.h)?' file not found",
        "OpenCL C has no standard headers. printf and the maths functions are built in.",
    ),
    Rule(
        "file not found",
        "Headers are looked for beside the notebook or file, and in each -I folder.",
    ),
    Rule("too much shared data", "The kernel's local arrays are larger than this device allows."),
    Rule(
        "local' variable cannot have an initializer",
        "Let the work-items set its elements, and then wait at a barrier.",
    ),
    Rule(
        "call to 'abs'",
        "abs is for integers. Use fabs for a float, and length for the size of a vector.",
    ),
    Rule(
        r"call to '(read|write)_image",
        "Coordinates are an int2, or an int4 in a volume. The colour has four channels.",
    ),
    Rule(
        "member reference.*image[23]d_t",
        "Ask for its size with get_image_width(image) and get_image_height(image).",
    ),
    Rule(
        "barrier|too few arguments",
        "Say which memory it is for: barrier(CLK_LOCAL_MEM_FENCE).",
        r"barrier\s*\(\s*\)",
    ),
    Rule(
        "taking address of function|too few arguments|no matching",
        "Call it with a dimension, as in get_global_id(0).",
        r"get_\w+_(id|size)\s*([^\s(]|\(\s*\))",
    ),
    Rule(
        r"call to '(ceil|floor|round|rint|trunc)' is ambiguous",
        "It takes a float, and / between two integers has already dropped the fraction. Write "
        "(float)a / b, or round up in integers with (a + b - 1) / b.",
        "/",
    ),
    Rule(
        r"call to '(ceil|floor|round|r?sqrt|cbrt|exp2?|log(2|10)?|a?(sin|cos|tan)h?|fabs)' "
        r"is ambiguous",
        "It takes a float, not an integer. Put a cast in front of the argument: (float)(...).",
    ),
    Rule(
        r"call to '\w+' is ambiguous",
        "Give the arguments one type: write 0.0f, not 0 or 0.0, beside a float, or add a cast.",
    ),
    Rule(
        r"(greater rank|convert).*'double'",
        "2.0 is a double. Beside a vector of floats, write 2.0f.",
        r"(\d\.\d*|\.\d+)(?![\w.])",
    ),
    Rule(
        r"greater rank|convert between vector|conversions? between vector",
        "Vectors never convert by themselves: write convert_float2(v).",
    ),
    Rule(
        "requires expression of scalar type",
        "Comparing vectors gives a vector. Write all(a < b) or any(a < b).",
    ),
    Rule(
        "read-only variable is not assignable", "It is declared const. Remove that to write to it."
    ),
    Rule(
        "cannot be used as the type of a kernel parameter",
        "Its size differs between devices. Use int, uint or ulong.",
        r"\b(size_t|ptrdiff_t|u?intptr_t|bool)\b",
    ),
    Rule(
        "directly (from|to) pointer to type '.*half'",
        "Read it with vload_half(i, p), and write it with vstore_half(value, i, p).",
    ),
    Rule(
        r"(identifier|function) '(malloc|free|rand)'",
        "OpenCL C has no C library. Make the array, or the random numbers, in Python and pass it.",
    ),
]


def advise(slip: Slip) -> str | None:
    named = re.search(r"kernel\s+void\s+(\w+)", slip.code)
    if named and slip.says("overloadable|conflicting types for|redefinition of '"):
        earlier = re.compile(rf"\w[\s*]+{named[1]}\s*\(")
        if any(earlier.search(slip.listing.code[row]) for row in slip.rows_above):
            return f"There is already a function {named[1]} above. Delete or rename one of them."
        return f"OpenCL owns the name {named[1]}: it is a built-in function. Rename the kernel."
    word = re.search(
        r"\b(?:float|u?int)\d*\s*\*?\s*(kernel|global|local|constant|private|half)\s*[,;=)\[]",
        slip.code,
    )
    if word:
        return f"OpenCL owns the word {word[1]}, so it cannot name a variable."
    return first_rule(_RULES, slip)
