import os
import shutil
import subprocess
import sys

import pytest
from jupyter_kernel import running_kernel
from kernels import ADD
from systems import DRIVER_ADVICE, driver_fault, linux_only

import clnb

OCLGRIND = next((d._address.driver.library for d in clnb.devices(platform="oclgrind")), None)
WHEEL_POCL = next(
    (d._address.driver.library for d in clnb.devices() if "PoCL 3.0" in d._address.version), None
)
CHOSEN = "import clnb; print(clnb.current_device().type)"
with_icd_files = linux_only("ICD files")


def python(code, **environment):
    settings = {k: v for k, v in os.environ.items() if k not in ("CLNB_DEVICE", "PYOPENCL_CTX")}
    command = [sys.executable, "-c", code]
    return subprocess.run(command, env=settings | environment, capture_output=True, text=True)


def compiled(folder, name, source):
    (folder / "driver.c").write_text(source)
    subprocess.run(["cc", "-shared", "-fPIC", "-o", folder / name, folder / "driver.c"], check=True)
    return folder / name


def test_filters():
    assert [d.type for d in clnb.devices(platform="CLNB")] == ["simulator"]
    assert clnb.devices(where=lambda d: d.type == "cpu") == clnb.devices("cpu")
    assert clnb.devices(extension="cl_khr_fp64")
    assert clnb.devices(extension="cl_no_such") == []
    assert clnb.devices()[-1].type == "simulator"


def test_use(cpu):
    assert clnb.use("CLNB S").type == "simulator"
    for spec, words in ("abacus", "The devices are"), ("o", "ambiguous"), (0, "a string"):
        with pytest.raises(clnb.DeviceError, match=words):
            clnb.use(spec)
    assert clnb.current_device().type == "simulator"


def test_the_default_order():
    assert python(CHOSEN).stdout == ("gpu\n" if clnb.devices("gpu") else "cpu\n")
    assert "PYOPENCL_CTX" in python(CHOSEN, PYOPENCL_CTX="abacus").stderr
    assert python(CHOSEN, PYOPENCL_CTX="0", CLNB_DEVICE="simulator").stdout == "simulator\n"
    assert "CLNB_DEVICE is set to 'abacus'" in python(CHOSEN, CLNB_DEVICE="abacus").stderr


@linux_only("Oclgrind's wheel")
def test_pyopencls_variable_chooses_the_default():
    assert python(CHOSEN, PYOPENCL_CTX="oclgrind").stdout == "simulator\n"


@pytest.mark.parametrize("missing", ["driver", "loader"])
def test_with_no_driver_a_cell_runs_on_the_simulator_and_says_so_once(missing, tmp_path):
    settings, cure = driver_fault("missing"), DRIVER_ADVICE
    if missing == "loader":
        (packages := tmp_path / "packages").mkdir()
        (packages / "pyopencl.py").write_text("raise ImportError('libOpenCL.so.1: no such file')")
        path = os.pathsep.join([str(packages), *sys.path])
        settings = {"PYTHONPATH": path, "OCL_ICD_VENDORS": "libany.so"}
        cure = "pip install --force-reinstall pyopencl"
    with running_kernel(tmp_path, **settings) as kernel:
        kernel.run("%load_ext clnb\nimport numpy as np")
        notice = kernel.run(f"%%cl\n{ADD}").text
        assert "slow" in notice and notice.count(cure) == 1
        assert "slow" not in kernel.run(f"%%cl\n{ADD}\n// again").text
        assert kernel.run("a = np.ones(3, 'f4'); add(a, a, a); print(a)").text == "[2. 2. 2.]\n"
        assert cure in kernel.run("%cl_doctor").text


@linux_only("the PoCL from PyPI, which needs the system's linker")
def test_with_no_linker_it_falls_back_and_says_what_to_install(tmp_path):
    assert shutil.which("ld")
    code = f"""
from clnb._devices import drivers, platforms
platforms.installed_drivers = lambda: map(drivers.DriverLibrary, {[WHEEL_POCL, OCLGRIND]})
{CHOSEN}"""
    done = python(code, PATH=str(tmp_path), POCL_CACHE_DIR=str(tmp_path))
    assert done.stdout == "simulator\n"
    assert "clnb's simulator, which is slow" in done.stderr
    assert "apt install gcc" in done.stderr


def test_when_the_only_driver_crashes_the_simulator_is_left():
    done = python(CHOSEN, **driver_fault("crash"))
    assert done.stdout == "simulator\n"
    assert f"it crashed ({'aborted' if sys.platform == 'win32' else 'SIGABRT'})" in done.stderr
    assert (".icd" in done.stderr) == (sys.platform == "linux")


@with_icd_files
def test_a_driver_that_crashes_on_load_is_passed_over(tmp_path):
    source = "__attribute__((constructor)) void crash(void) { __builtin_trap(); }"
    done = python(CHOSEN, OCL_ICD_FILENAMES=str(compiled(tmp_path, "libbroken.so", source)))
    assert done.stdout in ("cpu\n", "gpu\n")
    assert "libbroken.so: While loading, it crashed" in done.stderr


@with_icd_files
def test_an_nvidia_driver_without_its_icd_file_is_tried(tmp_path):
    mark = tmp_path / "loaded"
    source = f"""#include <stdio.h>
__attribute__((constructor)) void mark(void) {{ fopen("{mark}", "w"); }}"""
    compiled(tmp_path, "libnvidia-opencl.so.1", source)
    python("import clnb; clnb.devices()", LD_LIBRARY_PATH=str(tmp_path))
    assert mark.exists()


def test_loading_the_extension_imports_nothing_heavy():
    code = (
        "import sys; from IPython import InteractiveShell\n"
        "InteractiveShell.instance().run_line_magic('load_ext', 'clnb')\n"
        "print({'numpy', 'matplotlib', 'pyopencl', 'ipywidgets'} & set(sys.modules))"
    )
    assert python(code).stdout == "set()\n"


@with_icd_files
def test_a_variable_that_hides_the_drivers_is_named(tmp_path):
    done = python(CHOSEN, OCL_ICD_VENDORS=str(tmp_path / "gone.so"))
    assert "OCL_ICD_VENDORS is set to" in done.stderr
