"""Each bug is one finding on its line, and correct kernels give none."""

import pytest
from check.buggy_kernels import BUGS, floats, ints
from check.correct_kernels import CORRECT

import clnb


def checked(source, launch):
    # The simulator is the real device here as well, because it builds fifty times faster.
    program = clnb.build(source, device=clnb.devices(type="simulator")[0], options="-w")
    with clnb.check() as report:
        launch(program["k"])
    return report


@pytest.mark.parametrize("name", BUGS)
def test_one_bug_is_one_finding_on_its_line(name):
    bug = BUGS[name]
    report = checked(bug.source, bug.launch)
    assert [(f.kind, f.kernel, f.line) for f in report.findings] == [
        (bug.kind, "k", bug.marked("here"))
    ]
    finding = report.findings[0]
    assert bug.says in finding.message
    assert (finding.other and finding.other.line) == bug.marked("other")
    assert not report.ok
    assert not report.unchecked


@pytest.mark.parametrize("name", CORRECT)
def test_correct_kernel_gives_no_finding(name):
    report = checked(*CORRECT[name])
    assert report.ok, report


@pytest.mark.parametrize(
    ("name", "cure"),
    [
        ("no_guard", 'guard with "if (i < n)"'),
        ("unsigned_wraps", "unsigned index has gone below zero"),
        ("bin_from_the_data", "comes from the data in a"),
        ("local_argument_too_small", "clnb.local(count)"),
        ("sum_into_one_element", "atomic_add"),
        ("reverse_in_place", "No barrier can order different work-groups"),
        ("matmul_without_first_barrier", "between line 8 and line 11"),
        ("matmul_without_second_barrier", "at the end of the loop's body"),
        ("fence_in_place_of_a_barrier", "makes no work-item wait"),
        ("maximum_without_atomics", "updates get lost"),
        ("maximum_used_before_it_is_complete", "second launch"),
        ("counter_cleared_by_the_kernel", "in Python, before the launch"),
        ("tile_that_is_not_local", "declare it local"),
        ("running_total_in_one_group", "No work-item can wait for the result of the one before"),
        ("wrong_fence", "Give it CLK_GLOBAL_MEM_FENCE"),
        ("local_scalar_as_a_temporary", "Leave out local"),
        ("one_array_as_input_and_output", "a and out are one array"),
        ("accumulator", "Give sum a value where it is declared, on line 3"),
        ("local_bins_not_cleared", "Local memory does not start at zero"),
    ],
)
def test_cure_fits_the_bug(name, cure):
    assert cure in checked(BUGS[name].source, BUGS[name].launch).findings[0].cure


@pytest.mark.parametrize(
    ("statements", "cure"),
    [
        ("if (i <= 8) out[i] = 1;", "The guard on line 3 lets this work-item through"),
        ("if (0 <= i < 8) out[i] = 1;", "chains two comparisons"),
        ("if (i < 8) out[i] = a[(i - 1) % 8];", "C's % keeps the sign"),
        ("if (i < 8) out[i] = a[i + 1];", 'Check the "+ 1" in the index'),
        ("if (i < 2) out[i] = vload4(4 * i, a).x;", "counts whole vectors"),
        ("if (i < 8) { out[*count] = 1; atomic_inc(count); }", "value that atomic_inc returns"),
    ],
)
def test_cure_fits_the_code_that_is_there(statements, cure):
    source = (
        "kernel void k(global const float *a, global float *out, global int *count) {\n"
        f"int i = get_global_id(0);\n{statements}\n}}"
    )
    arrays = floats(8), floats(8), ints(1)
    report = checked(source, lambda k: k(*arrays, global_size=16, local_size=16))
    assert cure in " ".join(finding.cure for finding in report.findings)
