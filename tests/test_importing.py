"""What a plain `import clnb` reaches, in a Python that has imported nothing else."""

import inspect
import subprocess
import sys

import pytest

import clnb


def test_the_exercises_and_the_ladders_need_no_import_of_their_own():
    code = "import clnb; print(clnb.exercises.double_it.name, clnb.ladders.sgemm['tiled'].name)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "double_it tiled\n"


def test_loading_the_extension_imports_nothing_heavy():
    code = (
        "import sys, IPython; IPython.InteractiveShell().run_line_magic('load_ext', 'clnb');"
        "print({'clnb', 'numpy', 'matplotlib', 'pyopencl', 'ipywidgets'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "{'clnb'}\n"


def test_completion_offers_the_public_names_alone():
    assert dir(clnb) == sorted([*clnb.__all__, "exercises", "ladders"])


@pytest.mark.parametrize("name", [name for name in clnb.__all__ if name != "config"])
def test_every_public_name_can_be_inspected(name):
    value = getattr(clnb, name)
    assert f" {name}" in inspect.getsource(value)
    assert isinstance(inspect.signature(value), inspect.Signature)
