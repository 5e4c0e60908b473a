"""`python -m clnb doctor`, on machines that are whole and machines that are not."""

import os
import subprocess
import sys

import pytest
from systems import DRIVER_ADVICE, driver_fault, linux_only

import clnb
from clnb._notebook.doctor.diagnosis import Diagnosis, Item, _extensions, _old_macos


def doctor(**env):
    ours = {name: value for name, value in os.environ.items() if name != "CLNB_DEVICE"}
    command = [sys.executable, "-m", "clnb", "doctor"]
    done = subprocess.run(command, env=ours | env, capture_output=True, text=True)
    assert "Traceback" not in done.stderr
    return done.returncode, done.stdout


def test_everything_works():
    code, report = doctor()
    assert code == 0, report
    subjects = [device.name for device in clnb.devices()]
    for subject in *subjects, "%cl_check", "%cl_trace", "Highlighting", "Widgets", "Live views":
        assert f"ok      {subject}:" in report


def test_with_no_driver_it_says_what_to_install():
    code, report = doctor(**driver_fault("missing"))
    assert code == 0, report
    assert ": The library is missing, or it found no hardware" in report
    assert "note    Current device: Only the simulator works" in report and DRIVER_ADVICE in report
    assert "ok      clnb simulator" in report and "ok      %cl_trace" in report


def test_without_pyopencl_the_simulator_works(tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import sys; sys.modules['pyopencl'] = None")
    # With a driver named, Linux tries to load it, as Windows always does.
    code, report = doctor(PYTHONPATH=str(tmp_path), OCL_ICD_VENDORS="libsome.so")
    assert code == 0, report
    assert "Only the simulator works" in report and "Windows on Arm" in report
    assert "ok      clnb simulator" in report and "ok      %cl_check" in report


@pytest.mark.parametrize(("release", "notes"), [("", 0), ("14.7.1", 1), ("15.0", 0), ("26.1", 0)])
def test_a_macos_that_is_older_than_the_compiler_gets_a_note(monkeypatch, release, notes):
    monkeypatch.setattr("platform.mac_ver", lambda: (release, ("", "", ""), "arm64"))
    assert [item.status for item in _old_macos()] == ["note"] * notes


@linux_only("the PoCL from PyPI, which needs the system's linker")
def test_a_missing_linker_is_named():
    code, report = doctor(OCL_ICD_VENDORS=clnb.devices("cpu")[0]._address.driver.library, PATH="")
    assert code == 1 and "sudo apt install gcc" in report


def test_a_wrong_variable_is_named():
    code, report = doctor(CLNB_DEVICE="abacus")
    assert code == 1 and "CLNB_DEVICE is set to 'abacus'" in report


def test_a_missing_extension_is_only_a_note(monkeypatch, tmp_path):
    monkeypatch.setattr("jupyter_core.paths.jupyter_path", lambda folder: [tmp_path])
    diagnosis = Diagnosis({}, list(_extensions()))
    assert diagnosis.ok and [item.status for item in diagnosis.items] == ["note"] * 3
    assert "pip install anywidget" in repr(diagnosis)


def test_a_drivers_words_stay_text():
    diagnosis = Diagnosis({}, [Item("<i>", "failed", "<b> Run `a <u>`.")])
    markup = diagnosis._repr_mimebundle_()["text/html"]
    assert all(f"&lt;{tag}&gt;" in markup for tag in "ibu") and "1 check failed" in markup
