"""Advice that follows from the compiler's message and the look of the line. The first rule wins."""

from typing import NamedTuple


class Rule(NamedTuple):
    message: str  # a pattern in the compiler's words
    hint: str
    line: str = ""  # and one in the learner's line, without its comments


_CAST = "A cast puts the type in brackets: (float)i, or (float4)(1, 2, 3, 4)."
_BRACES = "Indenting means nothing in C. Put { and } round all that belongs to the if or the loop."
_COMMA = r"left operand of comma operator|expression result unused|no matching function"
_ATOMIC = r"call to 'atom\w+'"
_ONE_INDEX = "A pointer takes one index: for a row and a column, write a[row * width + column]."
_POWER = "C has no operator for powers. Write x * x, or pow(x, y)."
_UNKNOWN = r"(undeclared identifier|(declaration of|undeclared) function|symbol) '?"

_PYTHON_HABITS = [
    Rule("indirection requires pointer", _POWER, r"\*\*"),
    Rule(r"invalid operands.*(float|double)", _POWER, r"\^"),
    Rule("invalid preprocessing directive", "A comment in C starts with //, not #."),
    Rule(r"expected '\(' after 'for'", "A loop in C reads: for (int k = 0; k < n; k++) { ... }"),
    Rule(r"expected '\(' after '(if|while)'", "The condition goes in brackets: if (i < n) { ... }"),
    Rule("", "That is Python. In C, and is && and or is ||.", r"[\w)\]]\s+(and|or)\s"),
    Rule("", 'That is Python. In C, elif is "else if".', r"\belif\b"),
    Rule(_UNKNOWN + "(True|False|not)'", "That is Python. C has true, false and ! for not."),
    Rule(_UNKNOWN + r"print\b", 'Use printf, as in printf("%d %f\\n", i, x).'),
    Rule(_UNKNOWN + r"len\b", "A pointer does not know its length. Pass that as an int parameter."),
    Rule(
        _UNKNOWN + "(np|math)'", "A kernel cannot call Python. sqrt, exp and the rest are built in."
    ),
    Rule(_UNKNOWN + "(inf|nan|pi)'", "OpenCL spells these INFINITY, NAN and M_PI_F."),
    Rule("misleading indentation", _BRACES),
    Rule("expected expression", _CAST, r"[-+*/=(,]\s*(float|u?int|double)\s*\("),
    Rule("expected expression", _BRACES, r"^\s*(float|u?int|double)\d*\s+\w+\s*="),
    Rule(r"unexpected type name '\w+'", _CAST),
    Rule(r"invalid (digit|suffix) 'f'", "A float needs its point: write 9.0f, not 9f."),
    Rule(
        "should not return a value|must have void return",
        "A kernel returns nothing: write to a global array instead.",
    ),
    Rule(
        r"invalid operands.*\*'|assigning to '.*\*' from",
        "C has no arithmetic on whole arrays. Each work-item takes one element: a[i].",
    ),
    Rule(
        "",
        "C reads 0 <= x < n as (0 <= x) < n. Write 0 <= x && x < n.",
        r"\([\w\s]+<=?[\w\s\[\]]+<=?[\w\s]+\)",
    ),
    Rule(
        _COMMA,
        "C cannot assign two things at once. To swap, use a third variable.",
        r"^\s*[\w.]+(\[[^\]]*\])?\s*,[^=()]*=[^=]",
    ),
    Rule(_COMMA, _ONE_INDEX, r"\[[^\]()]*,[^\]()]*\]"),
    Rule(
        _COMMA,
        "A vector needs its type in front: (int2)(x, y), not (x, y).",
        r"[-+*,=]\s*\([^(),]+,[^()]*\)",
    ),
    Rule("subscripted value is not an array", _ONE_INDEX),
]

_OPENCL = [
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
        _ATOMIC,
        "An atomic takes an address: write &count[i], not count[i].",
        r"atom\w+\s*\(\s*\w+\s*\[",
    ),
    Rule(_ATOMIC, "An atomic takes the address of an int or a uint in global or local memory."),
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
        r"call to '\w+' is ambiguous",
        "Give the arguments one type: write 0.0f, not 0 or 0.0, beside a float, or add a cast.",
    ),
    Rule(
        r"greater rank.*'double'|vector.*'double'|'double'.*vector",
        "2.0 is a double. Beside a vector of floats, write 2.0f.",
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
    ),
    Rule(
        "directly (from|to) pointer to type '.*half'",
        "Read it with vload_half(i, p), and write it with vstore_half(value, i, p).",
    ),
    Rule(
        _UNKNOWN + r"(malloc|free|rand)\b",
        "OpenCL C has no C library. Make the array, or the random numbers, in Python and pass it.",
    ),
]

RULES = _PYTHON_HABITS + _OPENCL
