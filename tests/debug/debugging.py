"""Helpers for the debugger's tests."""

import functools

import clnb

TOTAL = """kernel void total(global const int *a, global int *sums) {
    local int part[64];
    int id = get_local_id(0);
    part[id] = a[get_global_id(0)];
    for (int stride = get_local_size(0) / 2; stride > 0; stride /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (id < stride)
            part[id] += part[id + stride];
    }
    if (id == 0) sums[get_group_id(0)] = part[0];
}"""


@functools.cache
def kernel_of(source):
    return list(clnb.build(source).kernels.values())[-1]


def debugged(source, *arguments, at=None, **sizes):
    with clnb.debug(**at or {}) as recorded:
        kernel_of(source)(*arguments, **sizes)
    return recorded


def line_with(source, text):
    [found] = [n for n, line in enumerate(source.split("\n"), 1) if text in line]
    return found


def opened_at(recorded):
    """The line that is marked in the text form, and that form's table by work-item."""
    lines = repr(recorded).split("\n")
    [marked] = [int(line[1:].split()[0]) for line in lines if line.startswith(">")]
    start = next(n for n, line in enumerate(lines) if line.startswith("work-item"))
    rows = [[cell.strip() for cell in line.split("  ") if cell] for line in lines[start:]]
    names = ["state", *rows[0][1:]]
    return marked, {row[0]: dict(zip(names, row[1:], strict=True)) for row in rows[1:]}
