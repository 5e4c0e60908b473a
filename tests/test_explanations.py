"""Every tool gives the same reason and the same cure, for a run that stops and for a fault."""

import contextlib

import numpy as np
import pytest

import clnb

pytestmark = pytest.mark.usefixtures("simulator", "no_auto_check")

SOURCE = """kernel void k(volatile global int *a, global int *out) {{
    int i = get_global_id(0);
    {}
}}"""
DOWN = "int down(int n) { return n ? down(n - 1) : 0; }"
LOOP_CURE = "Check what the loop's condition depends on."
# The code on line 3, the reason with a gap for the line, and the cure.
STOPS = {
    "endless": ("for (int j = 0; j < 4; j *= 2) out[i] = j;", "he loop{} never ends", LOOP_CURE),
    "spinning": ("while (a[0]) {}", "he loop{} never ends", LOOP_CURE),
    "limit": (
        "for (ulong n = 2; n != a[0]; n++) out[i] = n;",
        "he loop{} was still running",
        LOOP_CURE,
    ),
    "unsupported": (
        '__asm__ volatile("nop");',
        "he simulator cannot run inline assembly{}",
        "Write it in another way",
    ),
    "recursion": (
        f"int down(int n); out[i] = down(2); }} {DOWN} void unused() {{",
        "he call of down{} is recursive",
        "Use a loop instead.",
    ),
    "private-memory": (
        "int huge[1 << 20]; huge[i] = 1; out[i] = huge[a[i]];",
        "he variable huge{} takes 4 MiB of private memory",
        "Keep so much in a global array.",
    ),
}
FAULTS = {
    "index": ("local int t[4][4]; t[0][i + 1] = 1;", "at index 4 of a dimension", "from 0 to 3."),
    "misaligned": ("out[i] = *(global int *)((global char *)a + 1);", "not a multiple", "vloadn"),
    "null": ("out[i] = *(global int *)0;", "through a null pointer", "that the pointer is set"),
    "read-only": (
        "constant int t[4] = {1}; *(global int *)(ulong)t = 2;",
        "t[0], but t is constant",
        "Make t a global array",
    ),
    "never-waited": (
        "local int t[4]; async_work_group_copy(t, out, 4, 0);",
        "never waits for it",
        "wait_group_events(1, &event)",
    ),
    "uneven-copy": (
        "local int t[4]; event_t e = async_work_group_copy(t, out, i, 0); wait_group_events(1,&e);",
        "gives this copy different arguments",
        "One call copies for the whole group.",
    ),
    "unreachable": ("if (a[0]) __builtin_unreachable();", "as never running", "the conditions"),
}


@pytest.fixture(autouse=True)
def short_limits(monkeypatch):
    monkeypatch.setattr(clnb.config, "check_seconds", 1)
    monkeypatch.setattr(clnb.config, "debug_seconds", 0.5)
    monkeypatch.setattr(clnb.config, "trace_accesses", 5000)


def launch(source, size=4, timeout=0.2):
    a, out = np.ones(4, np.int32), np.zeros(4, np.int32)
    clnb.build(source)["k"](a, out, global_size=size, local_size=4, timeout=timeout)


def device(source):
    with pytest.raises(clnb.KernelError) as caught:
        launch(source)
    return str(caught.value)


def check(source):
    with clnb.check() as report:
        launch(source)
    # The last entry may be the device's own error, which must not answer for the check.
    return " ".join([*(f"{one} {one.cure}" for one in report.findings), *report.unchecked[:1]])


def trace(source, size=4):
    with contextlib.suppress(clnb.KernelError), clnb.trace() as traced:
        launch(source, size)
    return " ".join(traced.launches[0].notes)


def debug(source):
    with contextlib.suppress(clnb.KernelError), clnb.debug() as recorded:
        launch(source)
    return repr(recorded)


def exercise(source):
    task = clnb.Exercise(
        "k",
        task="Copy `a`.",
        inputs=lambda rng, n: {"a": np.ones(n, np.int32)},
        reference=lambda a: {"out": a},
        sizes=[4],
        local_size=4,
        seconds=0.3,
    )
    return task.mark(source).feedback


@pytest.mark.parametrize("tool", [device, check, trace, debug, exercise])
@pytest.mark.parametrize("kind", STOPS)
def test_a_stop_has_one_reason_and_one_cure(kind, tool):
    code, reason, cure = STOPS[kind]
    said = tool(SOURCE.format(code))
    # A device's error has the line at its end.
    on_line = "" if tool is device or (tool, kind) == (exercise, "unsupported") else " on line 3"
    assert reason.format(on_line) in said and "line 3" in said
    assert cure in said


@pytest.mark.parametrize(
    ("tool", "setting"),
    [
        (device, "timeout="),
        (check, "config.check_seconds"),
        (trace, "config.trace_accesses"),
        (debug, "config.debug_seconds"),
    ],
)
def test_a_tool_names_the_setting_for_its_limit_only_if_that_can_help(tool, setting):
    assert setting in tool(SOURCE.format(STOPS["limit"][0]))
    assert setting not in tool(SOURCE.format(STOPS["endless"][0]))


def test_a_loop_that_waits_for_a_group_left_out_is_not_called_endless(monkeypatch):
    monkeypatch.setattr(clnb.config, "trace_work_items", 4)
    monkeypatch.setattr(clnb.config, "trace_groups", 1)
    source = SOURCE.format("if (i == 7) atomic_xchg(a, 0); while (atomic_or(a, 0)) {}")
    assert "The loop on line 3 waits for a value that no running" in trace(source, size=8)


@pytest.mark.parametrize("kind", FAULTS)
def test_a_fault_has_one_wording_and_one_cure(kind):
    code, what, cure = FAULTS[kind]
    source = SOURCE.format(code)
    for tool in device, check, exercise:
        said = tool(source)
        assert what in said and cure in said
    assert what in debug(source)  # it leaves the cure to %cl_check
