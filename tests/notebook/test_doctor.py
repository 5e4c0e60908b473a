"""`python -m clnb doctor`, on machines that are whole and machines that are not."""

import os
import subprocess
import sys

import pytest

import clnb
from clnb._notebook.doctor.diagnosis import Diagnosis, Item


def doctor(**env):
    ours = {name: value for name, value in os.environ.items() if name != "CLNB_DEVICE"}
    command = [sys.executable, "-m", "clnb", "doctor"]
    done = subprocess.run(command, env=ours | env, capture_output=True, text=True)
    assert "Traceback" not in done.stderr
    return done.returncode, done.stdout


def only(kind):
    return {"OCL_ICD_VENDORS": clnb.devices(type=kind)[0]._address.driver.library}


def test_everything_works():
    code, report = doctor()
    assert code == 0, report
    subjects = [device.name for device in clnb.devices()]
    for subject in *subjects, "%cl_check", "%cl_trace", "Highlighting", "Widgets", "Live views":
        assert f"ok      {subject}:" in report


def test_with_no_driver_it_says_what_to_install(tmp_path):
    code, report = doctor(OCL_ICD_VENDORS=str(tmp_path / "libgone.so"))
    assert code == 0, report
    assert "libgone.so: The library is missing" in report
    assert "note    Current device: Only the simulator works" in report and "pocl" in report
    assert "ok      clnb simulator" in report and "ok      %cl_trace" in report


@pytest.mark.parametrize(
    ("env", "line"),
    [
        (only("cpu") | {"PATH": ""}, "sudo apt install gcc"),
        ({"CLNB_DEVICE": "abacus"}, "CLNB_DEVICE is set to 'abacus'"),
    ],
    ids=["no linker", "wrong variable"],
)
def test_what_is_broken_is_named(env, line):
    code, report = doctor(**env)
    assert code == 1 and line in report


def test_a_missing_extension_is_only_a_note(monkeypatch, tmp_path):
    from clnb._notebook.doctor.diagnosis import _extensions

    monkeypatch.setattr("jupyter_core.paths.jupyter_path", lambda folder: [tmp_path])
    diagnosis = Diagnosis({}, list(_extensions()))
    assert diagnosis.ok and [item.status for item in diagnosis.items] == ["note"] * 3
    assert "pip install anywidget" in repr(diagnosis)


def test_a_drivers_words_stay_text():
    diagnosis = Diagnosis({}, [Item("<i>", "failed", "<b> Run `a <u>`.")])
    markup = diagnosis._repr_mimebundle_()["text/html"]
    assert all(f"&lt;{tag}&gt;" in markup for tag in "ibu") and "1 check failed" in markup
