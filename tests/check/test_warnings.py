"""Each suspicious kernel gets one warning on its line, and its innocent relatives get none."""

import dataclasses

import numpy as np
import pytest
from check.checking import checked
from check.suspicious_kernels import INNOCENT, SUSPICIOUS, Sample

import clnb
from clnb._check import evidence

CASES = [(kind, name) for kind, samples in SUSPICIOUS.items() for name in samples]
HALVES = Sample("out[i] = i / 2;")


@pytest.mark.parametrize(("kind", "name"), CASES)
def test_one_warning_on_its_line(kind, name):
    sample = SUSPICIOUS[kind][name]
    line = sample.source.partition("// here")[0].count("\n") + 1
    report = checked(sample.source, sample.launch)
    assert [(w.kind, w.kernel, w.line) for w in report.warnings] == [(kind, "k", line)], report
    assert sample.says in report.warnings[0].message
    assert sample.advice in report.warnings[0].cure
    assert report.ok
    for old, new in sample.cure.items():
        cured = dataclasses.replace(sample, statements=sample.statements.replace(old, new))
        assert not checked(cured.source, cured.launch).warnings


@pytest.mark.parametrize("name", INNOCENT)
def test_no_false_alarm(name):
    report = checked(INNOCENT[name].source, INNOCENT[name].launch)
    assert report.ok
    assert not report.warnings, report


def test_told_once_for_many_launches_and_shown_in_both_forms():
    report = checked(HALVES.source, lambda k: [HALVES.launch(k) for _ in range(3)])
    assert len(report.warnings) == 1
    for shown in repr(report), report._repr_mimebundle_()["text/html"]:
        assert shown.count("Integer division") == 1
        assert "may not do what you meant" in shown


def test_its_line_of_python_opens_the_debugger_there():
    [warning] = checked(HALVES.source, HALVES.launch).warnings
    assert "line=5" in warning.debug
    assert "work_item=1" in warning.debug
    assert eval(warning.debug).values("i", 5).tolist() == [list(range(8))]


def test_what_follows_from_a_bug_is_left_out():
    sample = Sample("out[i] = 1 / a[i + 1];")
    report = checked(sample.source, sample.launch)
    assert [finding.kind for finding in report.findings] == ["out-of-bounds"]
    assert not report.warnings


def test_automatic_check_warns_once(capsys, cpu):
    kernel = clnb.build(HALVES.source)["k"]
    HALVES.launch(kernel)
    assert "Integer division in k, line 5" in capsys.readouterr().err
    HALVES.launch(kernel)
    assert capsys.readouterr().err == ""


def test_an_ordinary_kernel_needs_no_second_run_of_clang(monkeypatch):
    monkeypatch.setattr(evidence, "syntax_of", pytest.fail)
    sample = Sample("out[i] = a[i / 2] / (n * n); // 1 / 2")
    assert checked(sample.source, sample.launch).ok


def test_nan_in_a_later_batch_and_in_a_struct():
    source = """typedef struct { int id; float value; } item;
        kernel void k(global item *out) {
            int i = get_global_id(0);
            item made = {i, 1.0f / (i - 40000)};
            out[i] = made;
        }"""
    out = np.zeros(1 << 16, [("id", np.int32), ("value", np.float32)])
    [warning] = checked(source, lambda k: k(out)).warnings
    assert (warning.kind, warning.line) == ("nan", 4)
    assert "out[40000]" in warning.message


def test_nan_in_an_image():
    source = """kernel void k(write_only image2d_t picture) {
        int x = get_global_id(0), y = get_global_id(1);
        write_imagef(picture, (int2)(x, y), (float4)(1.0f / (x + y - 4)));
    }"""
    picture = np.zeros((3, 3, 4), np.float32)
    [warning] = checked(source, lambda k: k(picture)).warnings
    assert warning.kind == "nan"
    assert "work-item (2, 2)" in warning.message
