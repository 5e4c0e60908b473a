"""clnb installs on every student's system, and `clnb lab` then starts the course."""

import os
import re
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import nbformat
import pytest
from browser.jupyter_lab import PANEL, PATIENCE_SECONDS, Notebook
from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).parent.parent
SCRIPTS = "Scripts" if os.name == "nt" else "bin"


def uv(*arguments):
    command = [sys.executable, "-m", "uv", *arguments, "--quiet"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.mark.parametrize("python", ["3.11", "3.14"])
@pytest.mark.parametrize(
    "system",
    [
        "x86_64-pc-windows-msvc",
        "aarch64-apple-darwin",
        "x86_64-apple-darwin",
        "aarch64-manylinux_2_28",
        "x86_64-manylinux_2_28",
    ],
)
def test_nothing_has_to_be_compiled(system, python):
    target = "--python-platform", system, "--python-version", python, "--python", sys.executable
    versions = uv("pip", "compile", ROOT / "pyproject.toml", "--only-binary", ":all:", *target)
    assert {"pyopencl", "ziglang", "jupyterlab"} <= set(re.findall(r"(?m)^(\S+)==", versions))


def from_a_wheel(folder):
    uv("build", ROOT, "--out-dir", folder)  # by way of the source archive, which must be whole too
    return next(folder.glob("clnb-*.whl"))


def from_git(folder):
    """A repository of the files as they are now, committed or not."""
    listing = ["git", "ls-files", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=ROOT, text=True).splitlines():
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    identity = ["-c", "user.name=clnb", "-c", "user.email=clnb@example.invalid"]
    for command in ["init", "-q"], ["add", "."], [*identity, "commit", "-qm", "Copy"]:
        subprocess.run(["git", *command], cwd=folder, check=True)
    return f"git+{folder.as_uri()}"


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    """A Python that gets only what clnb asks for. It is shared, so each module compiles once."""
    folder = tmp_path_factory.mktemp("environment")
    uv("venv", "--python", sys.executable, folder)
    yield folder
    shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def clnb_lab(environment, home, folder):
    """Runs the installed command, and gives the address that it prints."""
    private = "JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"
    variables = {k: v for k, v in os.environ.items() if not k.startswith(("PYTHON", "PYTEST"))}
    variables |= {name: str(home / name) for name in private}
    options = "--no-browser --allow-root --ip 127.0.0.1 --port 0"
    testing = "--LabApp.expose_app_in_browser=True --LabApp.extension_manager=readonly"
    command = [environment / SCRIPTS / "clnb", "lab", folder, *options.split(), *testing.split()]
    log = home / "log"
    with log.open("w") as output:
        server = subprocess.Popen(
            command, cwd=home, env=variables, stdin=subprocess.DEVNULL, stdout=output, stderr=output
        )
    try:
        deadline = time.monotonic() + 2 * PATIENCE_SECONDS
        while not (address := re.search(r"(http://127\S+token=\w+)\s", log.read_text())):
            assert server.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.1)
        yield address[1]
    finally:
        server.terminate()
        server.wait(PATIENCE_SECONDS)


def start_lesson_one(address, path, environment):
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium) as b:
        page = b.new_page(viewport={"width": 1200, "height": 2000})
        page.set_default_timeout(PATIENCE_SECONDS * 1000)
        expect.set_options(timeout=PATIENCE_SECONDS * 1000)
        page.goto(address)
        lesson = Notebook(page, path)
        page.wait_for_function("document.querySelector('.jp-MarkdownOutput img')?.naturalWidth")

        cells = nbformat.read(path, as_version=4).cells
        code = [index for index, cell in enumerate(cells) if cell.cell_type == "code"]
        kernel = next(n for n, index in enumerate(code) if cells[index].source.startswith("%%cl"))
        for index in code[: kernel + 2]:
            assert lesson.outputs(index) == []
            lesson.run(index)
        assert "88." in str(lesson.outputs(index))

        # The rest of the package came too: its C, its scripts and its JupyterLab extension.
        lesson.run(index, f"assert clnb.__file__.startswith({str(environment)!r})")
        lesson.run(index, "assert clnb.ladders.sgemm['cpu'].source")
        lesson.run(index, "%cl_trace add(a, b, out)")
        assert "image/png" in lesson.outputs(index)[-1]["data"]
        assert page.evaluate("jupyterapp.listPlugins().some(name => name.startsWith('clnb'))")

        # A link to the manual opens the page as it is meant to be read.
        page.evaluate("void jupyterapp.commands.execute('docmanager:open', {path: 'index.ipynb'})")
        page.wait_for_function(f"{PANEL}.context.path === 'index.ipynb'")
        page.locator("a[href*='docs/teaching.md']").click()
        expect(page.locator(".jp-MarkdownViewer h1")).to_contain_text("Teaching")


@pytest.mark.parametrize("requirement", [from_a_wheel, from_git])
def test_clnb_lab_opens_lesson_one_and_its_first_kernel_runs(tmp_path, environment, requirement):
    source = requirement(tmp_path / "source")
    uv("pip", "install", "--python", environment, "--reinstall-package", "clnb", source)
    shutil.rmtree(tmp_path / "source", ignore_errors=True)
    lesson = tmp_path / "mes leçons" / "01-first-kernel.ipynb"
    # Playwright needs a thread where no event loop is running, and other tests may leave one.
    with clnb_lab(environment, tmp_path, "mes leçons") as address, ThreadPoolExecutor() as thread:
        thread.submit(start_lesson_one, address, lesson, environment).result()
    assert (lesson.parent / "solutions/01-first-kernel/double_it.cl").is_file()
