"""The debugger's values are those that a real device prints.

SEE(x) at the end of a line prints x there. The debugger gets a build in which SEE does nothing.
"""

import re
from collections import defaultdict

import numpy as np
import pytest
from debugging import debugged, kernel_of

PRINTING = (
    '#define SEE(x) printf("%d %d %s %d\\n", __LINE__, '
    "(int)(get_global_id(1) * get_global_size(0) + get_global_id(0)), #x, (int)(x));\n"
)
SILENT = "#define SEE(x)\n"

KERNELS = {
    "loops": """kernel void k(global int *a) {
        int i = get_global_id(0) + 4 * get_global_id(1), sum = 0;
        for (int j = 0; j < i % 5; j++) {
            if (j == 1) continue;
            sum += a[j] * i; SEE(sum) SEE(j)
            for (int m = j; m < 3; m++) {
                sum ^= m; SEE(sum) SEE(m)
                if (sum > 20) break;
            }
        }
        while (sum > 3) {
            sum /= 2; SEE(sum)
        }
        do {
            sum += 2; SEE(sum)
        } while (sum < i);
    again:
        sum -= 5; SEE(sum)
        if (sum > 0) goto again;
        switch (i % 3) {
            case 0: sum = 7; SEE(sum)
            case 1: sum += 1; SEE(sum)
        }
    }""",
    "helpers": """int square(int v) {
        int product = v * v; SEE(product)
        return product;
    }
    void grow(int *n, int by) {
        for (int j = 0; j < by; j++) {
            *n += square(j); SEE(j)
        }
    }
    kernel void k(global int *a) {
        int i = get_global_id(0);
        int both = square(i) + square(a[i]); SEE(both)
        grow(&both, i); SEE(both)
        int one = i % 2 ? square(both) : -1; SEE(one)
        for (int j = 0; j < 2; j++) {
            grow(&one, j + 1); SEE(one)
        }
    }""",
    "shadowed names": """int twice(int x) {
        x *= 2; SEE(x)
        return x;
    }
    kernel void k(global int *a) {
        int x = get_global_id(0); SEE(x)
        {
            x += 1; SEE(x)
            char x = 100 + a[1]; SEE(x)
            for (int x = 0; x < 2; x++) {
                int y = twice(x + 7); SEE(x) SEE(y)
            }
            x -= get_global_id(1); SEE(x)
        }
        x += 10; SEE(x)
    }""",
    "structs": """typedef struct { short tag; int2 at; uint seen[3]; } Ball;
    Ball moved(Ball ball, int by) {
        Ball next = ball; SEE(next.tag)
        next.at.y += by; SEE(next.at.y) SEE(ball.at.y)
        return next;
    }
    kernel void k(global int *a) {
        int i = get_global_id(0);
        Ball b = {-i, (int2)(i, a[i]), {1, 2, 3}}; SEE(b.tag) SEE(b.at.y)
        b.seen[i % 3] = 40; SEE(b.seen[1])
        Ball c = moved(b, 5); SEE(c.at.y) SEE(c.seen[2])
        b = moved(c, i); SEE(b.at.y)
        int3 v = (int3)(b.at, 9); SEE(v.z)
        v.yz = v.xy; SEE(v.y) SEE(v.z)
        bool odd = i & 1; SEE(odd)
    }""",
    "early returns": """int first_above(global int *a, int least) {
        for (int j = 0; j < 4; j++) {
            int value = a[j]; SEE(value)
            if (value > least) return j;
        }
        return -1;
    }
    kernel void k(global int *a) {
        int i = get_global_id(0);
        if (i == get_global_id(1)) return;
        int found = first_above(a, 3 * i); SEE(found)
        if (found < 0) return;
        found *= 10; SEE(found)
    }""",
}
SIZES = {"global_size": (4, 3), "local_size": (2, 3)}
A = np.array([2, 5, 3, 8], np.int32)


def part(value, path):
    for field, index in re.findall(r"\.(\w+)|\[(\d+)\]", path):
        if index or field in "xyz":
            at = int(index) if index else "xyz".index(field)
            value = value[..., at] if isinstance(value, np.ndarray) else value[at]
        else:
            value = value[field]
    return value


@pytest.mark.parametrize("name", KERNELS)
def test_values_and_steps_agree_with_printf(name, hardware, capsys):
    kernel_of(PRINTING + KERNELS[name])(A.copy(), **SIZES)
    printed = defaultdict(lambda: [[] for _ in range(12)])
    for text in capsys.readouterr().out.splitlines():
        line, item, expression, value = text.split()
        printed[int(line), expression][int(item)].append(int(value))
    assert len(printed) == KERNELS[name].count("SEE(")

    recorded = debugged(SILENT + KERNELS[name], A.copy(), **SIZES)
    steps = [recorded.steps((x, y)) for y in range(3) for x in range(4)]
    for (line, expression), expected in printed.items():
        variable, path = re.fullmatch(r"(\w+)(.*)", expression).groups()
        values = part(recorded.values(variable, line), path)
        assert values.shape == (max(map(len, expected)), 3, 4)
        assert [one.compressed().tolist() for one in values.reshape(-1, 12).T] == expected
        assert [
            [part(step.variables[variable], path) for step in mine if step.line == line]
            for mine in steps
        ] == expected
