"""Seeded kernels with nested, divergent control flow, and nothing that C leaves undefined."""

import random

_HEAD = """
typedef struct { uchar low; uint2 both; long wide; } Box;
"""
_LOCALS = """
    uint a = x, b = y ^ 9, c = n, m[4] = {x, 1, y, 2};
    uint4 v = (uint4)(x, y, n, 3);
    Box s = {x, (uint2)(y, 5), -7};
"""
_PLACES = ("a", "b", "c", "v.x", "v.w", "s.low", "s.both.y", "s.wide")


class _Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.helpers, self.names = [], 0

    def value(self, counters, depth=2):
        pick = self.random.choice
        if depth == 0 or self.random.random() < 0.2:
            return f"(uint){pick([*_PLACES, *counters, 'x', 'n', self.random.randrange(99)])}"
        p, q, r = (self.value(counters, depth - 1) for _ in range(3))
        forms = [
            f"({p} {pick(['+', '-', '*', '^', '&', '|', '<<', '>>', '<', '==', '&&'])} {q})",
            f"({p} {pick('/%')} ({q} | 1))",
            f"((int){p} {pick('/%')} (int)({q} % 13 + 1))",
            f"((int){p} {pick(['>>', '<', '>='])} (int){q})",
            f"({p} & 1 ? {q} : {r})",
            f"({pick(['char', 'ushort', 'long'])}){p}",
            f"(int)((float)(short){p} * 0.75f)",
            f"m[{p} & 3]",
            f"in[{p} & 63]",
            *(f"{name}({p}, {q}, n, in)" for name in self.helpers[-2:] if depth == 2),
        ]
        return f"(uint){pick(forms)}"

    def test(self, counters):
        return f"{self.value(counters)} % {self.random.choice([2, 3, 5])} == 0"

    def block(self, depth, counters, labels):
        count = self.random.randint(1, 3)
        return (
            "{ " + "\n".join(self.statement(depth, counters, labels) for _ in range(count)) + " }"
        )

    def statement(self, depth, counters, labels):
        pick, self.names = self.random.choice, self.names + 1
        name = f"j{self.names}"
        kinds = ["set", "set", "element", "vector", "leave"]
        kind = pick(kinds + ["if", "if", "else", "for", "while", "do", "switch", "label"] * depth)
        value, test = self.value(counters), self.test(counters)

        def inner(counter=(), label=()):
            return self.block(depth - 1, [*counters, *counter], [*labels, *label])

        match kind:
            case "set":
                return f"{pick(_PLACES)} {pick(['=', '+=', '^='])} {value};"
            case "element":
                return f"m[{self.value(counters, 1)} & 3] += {value};"
            case "vector":
                return f"v = v.wxyz + {value};"
            case "leave":
                ways = [*(f"goto {one}" for one in labels), *("break", "continue") * bool(counters)]
                return f"if ({test}) {{ a += 3; {pick([*ways, f'return {value}'])}; }}"
            case "if":
                return f"if ({test}) {inner()}"
            case "else":
                return f"if ({test}) {inner()} else {inner()}"
            case "for":
                return f"for (uint {name} = {value} % 4; {name} < 4; {name}++) {inner([name])}"
            case "while":
                return f"{{ uint {name} = {value} % 4; while ({name}--) {inner([name])} }}"
            case "do":
                return f"{{ uint {name} = 0; do {inner([name])} while (++{name} < 4 && {test}); }}"
            case "switch":
                cases = (f"case {n}: {inner()} {pick(['break;', ''])}" for n in (0, 1, 3))
                return f"switch ({value} % 5) {{ {' '.join(cases)} default: c++; }}"
        return f"{inner(label=[name])} {name}: b++;"

    def function(self, name, depth):
        body = self.block(depth, [], []) + self.block(depth, [], [])
        self.helpers.append(name)
        return f"""uint {name}(uint x, uint y, uint n, global const uint *in) {{ {_LOCALS} {body}
    return a + 3 * b + 5 * c + m[0] + m[1] * m[2] + m[3] + v.x * v.y + v.z + v.w + s.low
           + s.both.y + s.wide;
}}"""


def program(seeds):
    """Has the kernel k7 for the seed 7. Each takes 64 uints, an output and a uint."""
    parts = [_HEAD]
    for seed in seeds:
        writer = _Writer(seed)
        parts += [writer.function(f"small{seed}", 0), writer.function(f"big{seed}", 3)]
        parts.append(f"""kernel void k{seed}(global const uint *in, global uint *out, uint n) {{
    size_t i = get_global_id(0);
    out[i] = big{seed}(in[i % 64], i, n, in);
}}""")
    return "\n".join(parts)
