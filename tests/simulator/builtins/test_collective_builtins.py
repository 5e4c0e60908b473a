"""Work-group and sub-group functions, beside a model that takes one work-item at a time."""

import functools
import math
import operator

import numpy as np
import pytest
from builtin_calls import DTYPES
from builtin_runs import faults_of, simulate
from engines import Recorder

LOCAL, GROUPS = (8, 3, 3), 2  # so each group has sub-groups of 32, 32 and 8
SIZE = math.prod(LOCAL)
ITEMS = range(SIZE * GROUPS)
HEAD = """#pragma OPENCL EXTENSION cl_khr_fp16 : enable
kernel void k(global const {0} *in, global {0} *out) {{
    uint l = get_local_linear_id(), i = get_group_id(0) * 72 + l, own = l % 32;
    {0} x = in[i];
"""
OPERATIONS = {"add": operator.add, "min": min, "max": max}
MORE = {"mul": operator.mul, "and": operator.and_, "or": operator.or_, "xor": operator.xor}
LOGICAL = {f"logical_{name}": MORE[name] for name in ("and", "or", "xor")}


def values_of(scalar):
    """Small enough for every sum to be exact in a half."""
    return np.random.default_rng(3).integers(-9, 10, len(ITEMS)).astype(DTYPES[scalar])


def run(expressions, scalar="int", only="true", heard=None):
    out = np.zeros((len(expressions), len(ITEMS)), DTYPES[scalar])
    lines = [f"if ({only}) out[{row * len(ITEMS)} + i] = {e};" for row, e in enumerate(expressions)]
    source = HEAD.format(scalar) + "\n".join(lines) + "}"
    result = simulate(source, [values_of(scalar), out], (8 * GROUPS, 3, 3), LOCAL, heard)
    return out, result


def assert_models(models, scalar="int", some=False):
    """With `some`, a third of the work-items stay away."""
    out, result = run(list(models), scalar, "l % 3" if some else "true")
    assert not result.faults
    for row, (expression, model) in zip(out, models.items(), strict=True):
        wanted = [model(i) if i % 3 or not some else 0 for i in ITEMS]
        if row.dtype.kind != "f":
            wanted = np.array([int(value) % 2**64 for value in wanted], "u8").astype(row.dtype)
        assert row.tolist() == list(wanted), expression


def team(i, size, some=False):
    return [
        j
        for j in ITEMS
        if (j // SIZE, j % SIZE // size) == (i // SIZE, i % SIZE // size) and (j % 3 or not some)
    ]


def combinations(prefix, operations, scalar, size, some=False):
    x = values_of(scalar)
    low, high = -math.inf, math.inf
    if x.dtype.kind != "f":
        low, high = np.iinfo(x.dtype).min, np.iinfo(x.dtype).max
    identities = {"min": high, "max": low, "mul": 1, "and": -1, "logical_and": 1}

    def model(name, takes_part, i):
        values = [x[j].item() for j in team(i, size, some) if takes_part(j, i)]
        values = map(bool, values) if name in LOGICAL else values
        return functools.reduce(operations[name], values, identities.get(name, 0))

    kinds = {"reduce": lambda j, i: 1, "scan_inclusive": operator.le, "scan_exclusive": operator.lt}
    return {
        f"{prefix}_{kind}_{name}(x)": functools.partial(model, name, takes_part)
        for kind, takes_part in kinds.items()
        for name in operations
    }


@pytest.mark.parametrize("scalar", DTYPES)
def test_reductions_and_scans(scalar):
    models = combinations("sub_group", OPERATIONS, scalar, 32)
    if DTYPES[scalar] not in ("i1", "u1", "i2", "u2"):
        models |= combinations("work_group", OPERATIONS, scalar, SIZE)
    assert_models(models, scalar)


def test_reductions_and_scans_among_those_who_come():
    operations = OPERATIONS | MORE | LOGICAL
    models = combinations("sub_group_non_uniform", operations, "int", 32, some=True)
    for call, model in combinations("sub_group_clustered", operations, "int", 4, True).items():
        if "reduce" in call:
            models[call.replace("(x)", "(x, 4)")] = model
    assert_models(models, some=True)


@pytest.mark.parametrize("scalar", ["int", "ulong", "half", "double"])
def test_broadcasts_and_shuffles(scalar):
    x = values_of(scalar).tolist()

    def in_sub_group(position):
        return lambda i: x[team(i, 32)[position(i % SIZE % 32, len(team(i, 32)))]]

    down = "sub_group_shuffle_down(x, own + 2 < get_sub_group_size() ? 2 : 0)"
    models = {
        "work_group_broadcast(x, 5)": lambda i: x[team(i, SIZE)[5]],
        "work_group_broadcast(x, 5, 2)": lambda i: x[team(i, SIZE)[5 + 2 * 8]],
        "work_group_broadcast(x, 5, 2, 1)": lambda i: x[team(i, SIZE)[5 + 2 * 8 + 24]],
        "work_group_broadcast(x, get_group_id(0))": lambda i: x[team(i, SIZE)[i // SIZE]],
        "sub_group_broadcast(x, 7)": in_sub_group(lambda own, n: 7),
        "sub_group_shuffle(x, own * 3 % 8)": in_sub_group(lambda own, n: own * 3 % 8),
        "sub_group_shuffle_xor(x, 5)": in_sub_group(lambda own, n: own ^ 5),
        "sub_group_shuffle_up(x, min(own, 3u))": in_sub_group(lambda own, n: max(own - 3, 0)),
        down: in_sub_group(lambda own, n: own + 2 * (own + 2 < n)),
        "sub_group_clustered_rotate(x, 3, 8)": in_sub_group(lambda o, n: o // 8 * 8 + (o + 3) % 8),
        "l < 64 ? sub_group_rotate(x, -1) : x": in_sub_group(lambda o, n: (o - (n == 32)) % n),
    }
    assert_models(models, scalar)


def test_a_vector_is_broadcast_whole():
    x = values_of("int")
    assert_models({"sub_group_broadcast((int3)(1, x, 2), 4).y": lambda i: x[team(i, 32)[4]]})


def test_votes_ids_and_sizes():
    assert_models(
        {
            "work_group_all(i != 100)": lambda i: i < SIZE,
            "work_group_any(2 * (i == 100))": lambda i: i >= SIZE,
            "sub_group_all(i != 100)": lambda i: 100 not in team(i, 32),
            "sub_group_any(i == 70)": lambda i: 70 in team(i, 32),
            "work_group_reduce_add(1)": lambda i: SIZE,
            "get_sub_group_id()": lambda i: i % SIZE // 32,
            "get_sub_group_local_id()": lambda i: team(i, 32).index(i),
            "get_sub_group_size()": lambda i: len(team(i, 32)),
            "get_max_sub_group_size()": lambda i: 32,
            "get_num_sub_groups()": lambda i: 3,
            "get_enqueued_num_sub_groups()": lambda i: 3,
        }
    )


def test_ballots_among_those_who_come():
    x = values_of("int")

    def here(i):
        return team(i, 32, some=True)

    def bits(items):
        return sum(1 << j % SIZE % 32 for j in items)

    def votes(i):
        return [j for j in here(i) if x[j] > -5]

    ballot = "sub_group_ballot(x > -5)"
    models = {
        "sub_group_elect()": lambda i: i == here(i)[0],
        "sub_group_broadcast_first(x)": lambda i: x[here(i)[0]],
        "sub_group_non_uniform_broadcast(x, 4 >> l / 32)": (
            lambda i: x[team(i, 32)[[4, 2, 1][i % SIZE // 32]]]
        ),
        "sub_group_non_uniform_all(l % 3)": lambda i: 1,
        "sub_group_non_uniform_any(i == 1 || i == 33)": lambda i: i < 32,
        "sub_group_non_uniform_all_equal(l / 40)": lambda i: i % SIZE // 32 != 1,
        f"{ballot}.x": lambda i: bits(votes(i)),
        f"{ballot}.y | {ballot}.z | {ballot}.w": lambda i: 0,
        f"sub_group_inverse_ballot({ballot})": lambda i: i in votes(i),
        f"sub_group_ballot_bit_extract({ballot}, 2)": lambda i: bits(votes(i)) >> 2 & 1,
        f"sub_group_ballot_bit_count({ballot})": lambda i: len(votes(i)),
        "sub_group_ballot_bit_count((uint4)UINT_MAX)": lambda i: len(team(i, 32)),
        f"sub_group_ballot_inclusive_scan({ballot})": lambda i: sum(j <= i for j in votes(i)),
        f"sub_group_ballot_exclusive_scan({ballot})": lambda i: sum(j < i for j in votes(i)),
        f"sub_group_ballot_find_lsb({ballot})": lambda i: votes(i)[0] % SIZE % 32,
        f"sub_group_ballot_find_msb({ballot})": lambda i: votes(i)[-1] % SIZE % 32,
    }
    for name in ("eq", "ge", "gt", "le", "lt"):
        models[f"get_sub_group_{name}_mask().x"] = lambda i, name=name: bits(
            j for j in team(i, 32) if getattr(operator, name)(j, i)
        )
    assert_models(models, some=True)


@pytest.mark.parametrize(
    ("expression", "only", "missing"),
    [
        ("work_group_reduce_add(x)", "i != 3", [3]),
        ("work_group_any(x)", "i < 72", []),
        ("sub_group_reduce_add(x)", "i < 31", [31]),
        ("sub_group_reduce_add(x)", "i < 32", []),
    ],
)
def test_the_whole_team_must_come(expression, only, missing):
    heard = Recorder()
    run([expression], only=only, heard=heard)
    (event,) = heard.barriers
    assert (event.missing.items.tolist() if event.missing else []) == missing


@pytest.mark.parametrize(
    ("expression", "items"),
    [
        ("work_group_broadcast(x, i == 80)", [80]),
        ("work_group_broadcast(x, 8, 0)", list(ITEMS)),
        ("work_group_broadcast(x, 72)", list(ITEMS)),
        ("sub_group_broadcast(x, 8)", team(64, 32) + team(SIZE + 64, 32)),
        ("sub_group_clustered_reduce_add(x, 3)", list(ITEMS)),
    ],
)
def test_a_bad_id_is_undefined(expression, items):
    assert faults_of(run([expression])[1]) == [("collective", items)]


@pytest.mark.parametrize(
    ("expression", "items"),
    [
        ("sub_group_shuffle_up(x, 1)", [0, 32, 64, 72, 104, 136]),
        ("sub_group_shuffle_down(x, 1)", [31, 63, 71, 103, 135, 143]),
        ("select(x, x + sub_group_shuffle_up(x, 1), own > 0)", []),
        ("({ int y; if (i != 5) y = 1; sub_group_shuffle_xor(y, 1); })", [4]),
        ("({ int y; if (l == 0) y = 1; work_group_broadcast(y, 0); })", []),
        ("({ int y; if (i != 69) y = 1; work_group_scan_exclusive_add(y); })", [70, 71]),
        ("({ int y; if (i != 69) y = 1; sub_group_reduce_max(y); })", team(69, 32)),
    ],
)
def test_unset_values_go_only_to_those_who_get_them(expression, items):
    heard = Recorder()
    run([expression], heard=heard)
    assert [i for event in heard.unsets for i in event.lanes.items.tolist()] == items
    for event in heard.unsets:
        variable = heard.setting.origins[event.origins[0]]
        assert (variable and variable.name) == ("y" if "int y" in expression else None)


def test_a_shuffle_from_nobody_gives_the_own_value_as_on_a_gpu():
    x = values_of("int")
    model = {"1 + sub_group_shuffle_up(x, 1)": lambda i: 1 + x[max(i - 1, team(i, 32)[0])]}
    assert_models(model)
