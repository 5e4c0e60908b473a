"""Sub-groups of whatever size a CPU's driver chooses, against NumPy."""

import numpy as np
import pytest
from kernels import kernel

import clnb

GROUP = 48
# Any of these extensions promises the function.
CORE, SHUFFLE = {"cl_khr_subgroups", "cl_intel_subgroups"}, {"cl_khr_subgroup_shuffle"}
FUNCTIONS = [
    ("sub_group_reduce_add(x[i])", CORE, np.sum),
    ("sub_group_scan_inclusive_max(x[i])", CORE, np.maximum.accumulate),
    ("sub_group_broadcast(x[i], 1)", CORE, lambda x: x[1]),
    ("sub_group_shuffle_xor(x[i], 1)", SHUFFLE, lambda x: x[np.arange(len(x)) ^ 1]),
    (
        "sub_group_shuffle_up(x[i], min(get_sub_group_local_id(), 1u))",
        {"cl_khr_subgroup_shuffle_relative"},
        lambda x: [x[0], *x[:-1]],
    ),
]


def assert_explained(error, name):
    first = error.diagnostics[0]
    assert (first.line, name in first.message, "simulator" in first.hint) == (2, True, True)


@pytest.mark.parametrize(
    ("call", "extensions", "model"), FUNCTIONS, ids=[f[0].partition("(")[0] for f in FUNCTIONS]
)
def test_a_function_is_right_or_its_absence_is_explained(cpu, call, extensions, model):
    parameters = "global const int *x, global int *out, global int *team"
    body = f"out[i] = {call};\nteam[i] = get_group_id(0) * {GROUP} + get_sub_group_id();"
    if not extensions & cpu.extensions:
        with pytest.raises(clnb.BuildError) as caught:
            kernel(parameters, body)
        return assert_explained(caught.value, call.partition("(")[0])
    x = np.random.default_rng(0).integers(-999, 999, 2 * GROUP, np.int32)
    out, team = np.zeros_like(x), np.zeros_like(x)
    kernel(parameters, body)(x, out, team, local_size=GROUP)
    for each in set(team):
        np.testing.assert_array_equal(out[team == each], model(x[team == each]))


def test_work_group_functions_need_no_option(cpu):
    def total(**options):
        k = kernel("global int *x", "x[i] = work_group_reduce_add(i);", **options)
        k(x := np.zeros(GROUP, np.int32), local_size=GROUP)
        return set(x)

    try:
        assert total() == {sum(range(GROUP))}
    except clnb.BuildError as error:
        assert_explained(error, "work_group_reduce_add")
        for version in "2.0", "3.0":
            with pytest.raises(clnb.BuildError):
                total(options=f"-cl-std=CL{version}")
