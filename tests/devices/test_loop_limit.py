"""A driver that leaves long loops early, as Mesa's llvmpipe does."""

import dataclasses

import pytest
from systems import run_python

import clnb
from clnb._devices import selection

COUNT = """
import clnb, numpy as np
clnb.config.auto_check = False
clnb.use("cpu"), clnb.use("simulator"), clnb.use("cpu")
x = np.zeros(1, np.int32)
source = "kernel void k(volatile global int *x) { for (int t = 0; t < 90000; t++) *x += 1; }"
clnb.build(source)["k"](x)
print(x[0])
"""


def test_a_long_loop_is_whole_or_there_was_one_warning():
    done = run_python("-c", COUNT)
    passes = int(done.stdout)
    assert done.stderr.count("wrong answer") == (passes != 90000)
    assert passes == 90000 or f"after {passes:,} passes" in done.stderr


@pytest.mark.parametrize(
    ("others", "chosen"), [(["sound"], "sound"), (["broken"], "flawed"), ([], "flawed")]
)
def test_it_is_chosen_after_other_drivers_and_before_the_simulator(
    cpu, others, chosen, monkeypatch, capsys
):
    listed = [dataclasses.replace(cpu, name=name) for name in ("flawed", *others)]
    listed += clnb.devices("simulator")
    monkeypatch.setattr(selection, "devices", lambda: listed)
    monkeypatch.setattr(selection, "problem_with", lambda d: {"broken": "It fails."}.get(d.name))
    monkeypatch.setattr(selection, "flaw_of", lambda d: {"flawed": "It stops."}.get(d.name))
    for variable in "CLNB_DEVICE", "PYOPENCL_CTX":
        monkeypatch.delenv(variable, raising=False)
    selection._warn_once.cache_clear()
    capsys.readouterr()
    assert selection._default_device().name == chosen
    assert ("It stops." in capsys.readouterr().err) == (chosen == "flawed")
