"""Put the figures and the install hint into lessons, so that each works when uploaded alone.

Write a figure as `![What it shows](figures/NAME.svg)`. It becomes a PNG in a data URI, because
Colab shows neither attachments nor embedded SVG. With no names, this does every notebook.
"""

import argparse
import base64
import hashlib
import html
import io
import re
import shutil
from pathlib import Path

import nbformat
from PIL import Image
from saved_outputs import LESSONS

PLACEHOLDER = "git+https://HOST/OWNER/clnb"
SCALE = 2  # sharp on a dense screen

_HINT = "*In Colab, or wherever clnb is missing, first run `%pip install {}` in a new cell.{}*"
_FILL_IN = " Put in the address of your copy of clnb, or the path of its folder."
_OLD_HINT = re.compile(r"\n\n\*In Colab, .*`%pip install (?P<source>[^`]+)`.*")
_LINKED = re.compile(r"!\[(?P<alt>.*?)\]\((?P<file>figures/[^)]+\.svg)\)")
_EMBEDDED = re.compile(
    r'<img alt="(?P<alt>[^"]*)" data-figure="(?P<file>[^"]+)" data-digest="(?P<digest>\w+)"[^>]*>'
)


def make_standalone(notebook: nbformat.NotebookNode, source: str | None = None) -> None:
    """`source` is what pip installs from. Without it, a hint keeps the one that it has."""
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = _EMBEDDED.sub(_redrawn_if_stale, cell.source)
            cell.source = _LINKED.sub(lambda link: _tag(link["alt"], link["file"]), cell.source)
    _add_hint(notebook.cells, source)


def _add_hint(cells: list[nbformat.NotebookNode], source: str | None) -> None:
    """The hint ends the text above the first code cell."""
    kinds = [cell.cell_type for cell in cells]
    if "code" not in kinds[1:] or kinds[0] == "code":
        return
    opening = cells[: kinds.index("code")]
    for cell in opening:
        if old := _OLD_HINT.search(cell.source):
            source = source or old["source"]
            cell.source = cell.source.replace(old[0], "")
    source = source or PLACEHOLDER
    hint = _HINT.format(source, _FILL_IN if source == PLACEHOLDER else "")
    opening[-1].source = f"{opening[-1].source.rstrip()}\n\n{hint}"


def _redrawn_if_stale(tag: re.Match[str]) -> str:
    if tag["digest"] == _digest(tag["file"]):
        return tag[0]
    return _tag(html.unescape(tag["alt"]), tag["file"])


def _digest(file: str) -> str:
    return hashlib.sha256((LESSONS / file).read_text(encoding="utf-8").encode()).hexdigest()[:8]


def _tag(alt: str, file: str) -> str:
    picture, png = _draw(LESSONS / file), io.BytesIO()
    picture.quantize(64, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(
        png, "PNG", optimize=True
    )
    return (
        f'<img alt="{html.escape(alt)}" data-figure="{file}" data-digest="{_digest(file)}"'
        f' width="{picture.width // SCALE}"'
        f' src="data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}">'
    )


def _draw(svg: Path) -> Image.Image:
    from playwright.sync_api import sync_playwright  # only a new or changed figure needs a browser

    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(
            executable_path=chromium, args=["--disable-lcd-text"]
        ) as browser,
    ):
        page = browser.new_page(device_scale_factor=SCALE)
        page.set_content(svg.read_text(encoding="utf-8"))
        return Image.open(io.BytesIO(page.locator("svg").first.screenshot())).convert("RGB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("notebooks", nargs="*", type=Path)
    parser.add_argument("--install-from", metavar="URL", help=f"to replace {PLACEHOLDER}")
    arguments = parser.parse_args()
    for path in arguments.notebooks or sorted(LESSONS.glob("*.ipynb")):
        notebook = nbformat.read(path, as_version=4)
        make_standalone(notebook, arguments.install_from)
        nbformat.write(notebook, path)


if __name__ == "__main__":
    main()
