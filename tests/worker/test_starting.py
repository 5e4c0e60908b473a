"""A worker starts wherever its parent did, and a script runs on any console."""

import os
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from kernels import kernel
from systems import run_python, unix_only

import clnb
from clnb._devices.device import session_for
from clnb._worker.client import Worker, WorkerEnded
from clnb._worker.messages import Finish

INCREMENT = """
import clnb, numpy as np
clnb.config.auto_check = False
inc = clnb.build("kernel void inc(global int *x) { x[0] += 1; }")["inc"]
inc(x := np.zeros(1, "i4"))
print(x[0])
"""
BROKEN = "raise ImportError('the wrong module')"


def last_words(module):
    """What a worker writes to standard error if it runs this module, which serves nothing."""
    worker = Worker({}, module)
    with pytest.raises(WorkerEnded) as ended:
        worker.call(Finish())
    return ended.value.messages


def test_the_worker_has_its_parents_search_path_and_environment(tmp_path, monkeypatch):
    (folder := tmp_path / "Zoë's; modules").mkdir()
    (folder / "where.py").write_text("import sys; sys.exit(repr([sys.prefix, *sys.path]))")
    monkeypatch.setattr(sys, "path", [str(folder), *sys.path[1:]])
    prefix, *path = eval(last_words("where"))
    assert prefix == sys.prefix
    assert path == [entry for entry in sys.path if entry in path]
    assert {str(folder), os.path.dirname(os.__file__)} < set(path)


def test_a_backport_beside_clnb_and_a_learners_own_modules_hide_nothing(tmp_path):
    packages, course = tmp_path / "site packages é", tmp_path / "mes leçons"
    shutil.copytree(Path(clnb.__file__).parent, packages / "clnb", copy_function=shutil.copy)
    (packages / "pathlib.py").write_text(BROKEN)
    course.mkdir()
    (course / "pyopencl.py").write_text(BROKEN)
    installed = f"""
import os, sys, pathlib
sys.path.insert(sys.path.index(os.path.dirname(os.__file__)) + 1, {str(packages)!r})
import clnb
assert clnb.__file__.startswith({str(packages)!r})
"""
    (course / "run.py").write_text(installed + INCREMENT, encoding="utf-8")
    assert run_python(course / "run.py", cwd=tmp_path, PYTHONPATH="").stdout == "1\n"


def test_a_slow_start(tmp_path, monkeypatch, cpu):
    (tmp_path / "sitecustomize.py").write_text("import time; time.sleep(6)")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    session_for(cpu).close()
    assert clnb.array([1, 2]).get().tolist() == [1, 2]


@pytest.mark.parametrize(
    "console",
    [
        {"PYTHONIOENCODING": "cp1252"},
        {"PYTHONIOENCODING": "ascii", "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"},
    ],
    ids=["cp1252", "ascii"],
)
def test_a_console_that_lacks_a_letter(tmp_path, console):
    script = r"""
import clnb, numpy as np
program = clnb.build('''#warning π ≈ 3
kernel void k(global int *x) { printf("π is %d\\n", 3); x[get_global_id(0)] = 1; /* π */ }''')
print(program)
with clnb.check() as report:
    program["k"](np.zeros(1, "i4"), global_size=2)
print(report)
try:
    clnb.build("kernel void k(global int *x) { x[0] = 1 − 2; }")
except clnb.BuildError as error:
    print(error)
program["k"](np.zeros(1, "i4"))
"""
    (file := tmp_path / "run.py").write_text(script, encoding="utf-8")
    done = run_python(file, **console)
    assert r"\u03c0 \u2248 3" in done.stdout
    assert r"/* \u03c0 */" in done.stdout
    assert r"1 \u2212 2" in done.stdout
    assert done.stdout.endswith("\\u03c0 is 3\n")


@unix_only("shm_open")
def test_shared_memory_as_macos_makes_it(cpu, monkeypatch):
    monkeypatch.delattr(os, "memfd_create", raising=False)
    session_for(cpu).close()
    shifted, x = kernel("global int *x, int by", "x[i + by] += 1;"), np.arange(1000, dtype=np.int32)
    shifted(x, 0)
    assert (x == np.arange(1, 1001)).all()
    assert not list(Path("/dev/shm").glob("clnb*"))
    with pytest.raises(clnb.KernelError, match="crashed"):
        shifted(x, 100_000)


@unix_only("process groups")
def test_a_group_that_macos_refuses_to_signal(monkeypatch):
    def refuse(group, signal):
        os.kill(group, signal)
        raise PermissionError

    monkeypatch.setattr(os, "killpg", refuse)
    worker = Worker({})
    worker.kill()
    assert worker.process.cause_of_death() == "SIGKILL"
