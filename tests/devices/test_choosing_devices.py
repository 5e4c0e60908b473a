import os
import shutil
import subprocess
import sys

import pytest
from jupyter_kernel import running_kernel
from kernels import ADD

import clnb

OCLGRIND = clnb.devices(platform="oclgrind")[0]._address.driver.library
WHEEL_POCL = next(
    (d._address.driver.library for d in clnb.devices() if "PoCL 3.0" in d._address.version), None
)
CHOSEN = "import clnb; print(clnb.current_device().type)"


def python(code, **environment):
    settings = {k: v for k, v in os.environ.items() if k not in ("CLNB_DEVICE", "PYOPENCL_CTX")}
    command = [sys.executable, "-c", code]
    return subprocess.run(command, env=settings | environment, capture_output=True, text=True)


def compiled(folder, name, source):
    (folder / "driver.c").write_text(source)
    subprocess.run(["cc", "-shared", "-fPIC", "-o", folder / name, folder / "driver.c"], check=True)
    return folder / name


def test_filters():
    assert [d.type for d in clnb.devices(platform="oclgrind")] == ["simulator"]
    assert clnb.devices(where=lambda d: d.type == "cpu") == clnb.devices("cpu")
    assert clnb.devices(extension="cl_khr_fp64")
    assert clnb.devices(extension="cl_no_such") == []
    assert clnb.devices()[-1].type == "simulator"


def test_use(cpu):
    assert clnb.use("OCLG").type == "simulator"
    for spec, words in ("abacus", "The devices are"), ("o", "ambiguous"), (0, "a string"):
        with pytest.raises(clnb.DeviceError, match=words):
            clnb.use(spec)
    assert clnb.current_device().type == "simulator"


def test_the_default_order():
    assert python(CHOSEN).stdout == ("gpu\n" if clnb.devices("gpu") else "cpu\n")
    assert python(CHOSEN, PYOPENCL_CTX="oclgrind").stdout == "simulator\n"
    assert python(CHOSEN, PYOPENCL_CTX="oclgrind", CLNB_DEVICE="cpu").stdout == "cpu\n"
    assert "CLNB_DEVICE is set to 'abacus'" in python(CHOSEN, CLNB_DEVICE="abacus").stderr


@pytest.mark.parametrize("missing", ["driver", "loader"])
def test_with_no_driver_a_cell_runs_on_the_simulator_and_says_so_once(missing, tmp_path):
    settings, cure = {"OCL_ICD_VENDORS": str(tmp_path / "none.so")}, "pip install pocl-binary"
    if missing == "loader":
        (tmp_path / "pyopencl.py").write_text("raise ImportError('libOpenCL.so.1: no such file')")
        path = os.pathsep.join([str(tmp_path), *sys.path])
        settings = {"PYTHONPATH": path, "OCL_ICD_VENDORS": OCLGRIND}
        cure = "pip install --force-reinstall pyopencl"
    with running_kernel(tmp_path, **settings) as kernel:
        kernel.run("%load_ext clnb\nimport numpy as np")
        notice = kernel.run(f"%%cl\n{ADD}").text
        assert "slow" in notice and notice.count(cure) == 1
        assert "slow" not in kernel.run(f"%%cl\n{ADD}\n// again").text
        assert kernel.run("a = np.ones(3, 'f4'); add(a, a, a); print(a)").text == "[2. 2. 2.]\n"
        assert cure in kernel.run("%cl_doctor").text


@pytest.mark.skipif(not WHEEL_POCL, reason="only the PoCL from PyPI needs the system's linker")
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


def test_a_driver_that_crashes_on_load_is_passed_over(tmp_path):
    source = "__attribute__((constructor)) void crash(void) { __builtin_trap(); }"
    done = python(CHOSEN, OCL_ICD_FILENAMES=str(compiled(tmp_path, "libbroken.so", source)))
    assert done.stdout in ("cpu\n", "gpu\n")
    assert "libbroken.so: While loading, it crashed" in done.stderr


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


def test_a_variable_that_hides_the_drivers_is_named(tmp_path):
    done = python(CHOSEN, OCL_ICD_VENDORS=str(tmp_path / "gone.so"))
    assert "OCL_ICD_VENDORS is set to" in done.stderr
