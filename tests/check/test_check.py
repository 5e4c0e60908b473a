"""The rules of check(): what runs, what is skipped, and what is admitted to be unchecked."""

import numpy as np
import pytest
from check.buggy_kernels import floats
from kernels import DRIVERS_SEVEN
from systems import WINE

import clnb

pytestmark = pytest.mark.usefixtures("cpu")  # some of these kernels crash or never end

SOURCE = """\
kernel void twice(global const float *a, global float *out) {
    out[get_global_id(0)] = 2 * a[get_global_id(0)];
}
kernel void mirror(global const float *a, global float *out) {
    local float tile[64];
    tile[get_local_id(0)] = a[get_global_id(0)];
    out[get_global_id(0)] = 1 + 0 * tile[63 - get_local_id(0)];
}
kernel void spin(volatile global float *out, int spoil) {
    if (spoil) out[1000] = 1;
    while (out[0] >= 0) out[1] += 1;
}
kernel void flood(global float *out) {
    for (long j = 0; j >= 0; j++) out[j] = 1;
}
kernel void assembly(global float *out) {
    out[get_global_id(0)] = 1;
    __asm__ volatile("");
}
kernel void three(global float *out) {
    local float tile[4];
    float bias;
    int l = get_local_id(0);
    tile[l] = l;
    out[l] = tile[3 - l];
    out[4 + l] = bias;
    out[9 + l] = 0;
}
kernel void slow(global float *out) {
    for (int j = 0; j < 80; j++) out[get_global_id(0)] += 1;
}
"""


@pytest.fixture(scope="module")
def kernels():
    return clnb.build(SOURCE, options="-w")


@pytest.fixture
def brief(monkeypatch):
    monkeypatch.setattr(clnb.config, "check_seconds", 0.5)


def checked(kernel, *arguments, **sizes):
    with clnb.check() as report:
        kernel(*arguments, **sizes)
    return report


def test_clean_launch_runs_once_for_real(kernels):
    a = floats(64)
    report = checked(kernels["twice"], a, a)
    assert report.ok
    assert a.tolist() == (2 * floats(64)).tolist()
    assert repr(report) == (
        "twice: no overrun, race, divergent barrier or uninitialised value (64 work-items)."
    )


def test_group_and_local_array_beyond_the_simulators_own_limits():
    source = """kernel void k(global float *a) {
        local float big[12000];
        big[get_local_id(0)] = a[get_global_id(0)];
        barrier(CLK_LOCAL_MEM_FENCE);
        a[get_global_id(0)] = big[0];
    }"""
    kernel = clnb.build(source, device=clnb.devices(type="cpu")[0])["k"]
    assert checked(kernel, floats(2048), local_size=2048).ok


def test_ok_needs_a_launch():
    with clnb.check() as report:
        pass
    assert not report.ok
    assert "nothing was checked" in repr(report)


def test_overrun_skips_the_real_launch(kernels):
    out = np.zeros(1000, np.float32)
    report = checked(kernels["twice"], floats(1000), out, global_size=1024)
    assert str(report.findings[0]) == (
        "line 2: work-item 1000 writes out[1000], but out has 1000 elements (and 23 more)"
    )
    assert not out.any()
    assert "was skipped" in repr(report)


def test_race_still_runs_for_real(kernels):
    out = np.zeros(64, np.float32)
    report = checked(kernels["mirror"], floats(64), out, local_size=64)
    assert [(f.kind, f.line, f.other.line) for f in report.findings] == [("race", 7, 6)]
    assert out.all()


def test_separate_bugs_are_separate_findings(kernels):
    report = checked(kernels["three"], floats(12), global_size=4, local_size=4)
    assert [(f.kind, f.line) for f in report.findings] == [
        ("race", 25),
        ("uninitialized", 26),
        ("out-of-bounds", 27),
    ]


def test_bug_in_a_loop_of_launches_is_one_finding(kernels):
    with clnb.check() as report:
        for n in (10, 20):
            kernels["twice"](floats(n), floats(n), global_size=32)
    assert len(report.findings) == 1


def test_slice_of_a_device_array_has_its_own_end(kernels):
    out = clnb.zeros(64, np.float32)
    report = checked(kernels["twice"], floats(64), out[1:33], global_size=33)
    assert "writes out[32], but out has 32 elements" in report.findings[0].message
    assert not out.get().any()


def test_finding_in_a_header_names_the_file(tmp_path):
    (tmp_path / "next.h").write_text("\nfloat next(global float *p) { return p[1]; }\n")
    source = '#include "next.h"\nkernel void k(global float *a) { a[0] = next(a); }'
    device = clnb.devices(type="simulator")[0]
    kernel = clnb.build(source, include_dirs=[tmp_path], device=device)["k"]
    (finding,) = checked(kernel, floats(1), global_size=1).findings
    assert (finding.file.endswith("next.h"), finding.line) == (True, 2)


def test_sample_reaches_the_very_last_work_item(kernels, monkeypatch):
    monkeypatch.setattr(clnb.config, "check_work_items", 4096)
    n = 1 << 20
    report = checked(kernels["twice"], floats(n), floats(n - 1), global_size=n, local_size=64)
    assert f"work-item {n - 1} writes out[{n - 1}]" in report.findings[0].message
    assert "of its 1,048,576 work-items were checked" in report.unchecked[0]


def test_sampled_launch_is_not_ok_but_runs_whole(kernels, monkeypatch):
    monkeypatch.setattr(clnb.config, "check_work_items", 256)
    out = np.zeros(4096, np.float32)
    report = checked(kernels["twice"], floats(4096), out, local_size=64)
    assert (report.ok, report.findings) == (False, [])
    assert "256 of its 4,096" in report.unchecked[0]
    assert "config.check_work_items" in report.unchecked[0]
    assert out.all()


def test_slow_kernel_is_sampled_to_fit_the_time(kernels, monkeypatch):
    monkeypatch.setattr(clnb.config, "check_seconds", 5 if WINE else 2)
    n = 1 << 22
    report = checked(kernels["slow"], floats(n - 1), global_size=n, local_size=64)
    assert f"work-item {n - 1} writes" in report.findings[0].message
    assert "was sampled" in report.unchecked[0]
    assert "config.check_seconds" in report.unchecked[0]


def test_missing_barrier_is_found_in_large_arrays(kernels):
    n = 1 << 20
    report = checked(kernels["mirror"], floats(n), floats(n), local_size=64)
    assert [f.kind for f in report.findings] == ["race"]
    assert not report.unchecked


def test_endless_loop_yields_a_report_and_the_next_check_works(kernels, brief):
    report = checked(kernels["spin"], floats(2), 0, global_size=1)
    assert (report.ok, report.findings) == (False, [])
    assert "The loop on line 11" in report.unchecked[0]
    assert "real launch of spin failed" in report.unchecked[1]
    assert checked(kernels["twice"], floats(4), floats(4)).ok


def test_bug_before_an_endless_loop_is_kept(kernels, brief):
    report = checked(kernels["spin"], floats(2), 1, global_size=1)
    assert [(f.kind, f.line) for f in report.findings] == [("out-of-bounds", 10)]


def test_endless_stream_of_errors_is_cut_off(kernels):
    report = checked(kernels["flood"], floats(8), global_size=1)
    assert "writes out[8], but out has 8 elements (and others)" in report.findings[0].message
    assert "tens of thousands of errors" in report.unchecked[0]


def test_what_cannot_be_run_is_named_and_earlier_bugs_are_kept(kernels):
    out = floats(8)
    clean = checked(kernels["assembly"], out)
    assert (clean.ok, clean.findings, out.tolist()) == (False, [], [1] * 8)
    assert "cannot run inline assembly on line 18" in clean.unchecked[0]
    assert checked(kernels["assembly"], floats(8), global_size=9).findings[0].line == 17


def test_kernel_that_only_the_real_device_builds_is_unchecked_and_runs():
    source = f"kernel void k(global float *a) {{ a[0] = {DRIVERS_SEVEN}; }}"
    a = floats(1)
    report = checked(clnb.build(source)["k"], a, global_size=1)
    assert "does not build on the simulator" in report.unchecked[0]
    assert a[0] == 7


def test_a_long_check_shows_a_bar_with_no_text_to_save(notebook):
    notebook.run("import clnb._base.progress as bar; bar._QUIET_SECONDS = 0")
    notebook.run("%%cl -o -w\n" + SOURCE)
    bar, report = notebook.run("%cl_check slow(np.ones(64, 'f'))").outputs
    assert "application/vnd.jupyter.widget-view+json" in bar
    assert not bar["text/plain"].strip()
    assert "no overrun" in report["text/plain"]


def test_source_stays_text_in_html():
    source = "kernel void k(global float *a) { a[9] = 1; /* <img src=x> */ }"
    kernel = clnb.build(source, device=clnb.devices(type="simulator")[0])["k"]
    html = checked(kernel, floats(1), global_size=1)._repr_mimebundle_()["text/html"]
    assert "&lt;img src=x&gt;" in html
    assert "<img" not in html
