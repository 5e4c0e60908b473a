"""A notebook with every view is saved, restarted, reloaded and exported, and stays readable.

To look at it too, set CLNB_SCREENSHOTS to a folder.
"""

import os
import re
import shutil
from pathlib import Path

import nbformat
from every_view import SETUP, VIEWS
from playwright.sync_api import expect
from sanitising import tags_shown_raw

RAW_TAG = re.compile(r"</\w+>|<br>")
SCREENSHOTS = os.environ.get("CLNB_SCREENSHOTS")


def assert_readable(output, view):
    for word in view.words:
        expect(output).to_contain_text(word, use_inner_text=True)
    expect(output).not_to_contain_text(RAW_TAG)
    expect(output).not_to_contain_text(re.compile("model not found|Loading widget"))


def assert_still(output, view):
    assert_readable(output, view)
    expect(output.locator("img")).to_have_count(view.pictures)
    for picture in output.locator("img").all():
        expect(picture).not_to_have_js_property("naturalWidth", 0)


def keep_screenshot(notebook, stage):
    if SCREENSHOTS:
        notebook.screenshot(Path(SCREENSHOTS, f"{stage}.png"), 1, len(VIEWS))


def test_every_view_reads_live_reopened_and_exported(lab):
    notebook = lab.open([SETUP, *(view.cell for view in VIEWS.values())])
    numbered = list(enumerate(VIEWS.values(), 1))
    notebook.run(0)
    for index, view in numbered:
        output = notebook.run(index, raises=view.raises)
        if view.widget:
            expect(output.locator(view.widget).first).to_be_attached()
        assert_readable(output, view)
    keep_screenshot(notebook, "live")

    notebook.save()
    notebook.restart()
    notebook.reload()
    for index, view in numbered:
        assert_still(notebook.output(index), view)
        advice = notebook.output(index).get_by_text("run the cells")
        expect(advice).to_have_count(1 if view.widget else 0)
    keep_screenshot(notebook, "reopened")

    with notebook.export_html() as page:
        for index, view in numbered:
            assert_still(page.locator(".jp-Cell").nth(index).locator(".jp-OutputArea"), view)
        if SCREENSHOTS:
            page.screenshot(path=Path(SCREENSHOTS, "exported.png"), full_page=True)
            shutil.copy(notebook.path, Path(SCREENSHOTS, "every_view.ipynb"))
    for cell in nbformat.read(notebook.path, 4).cells:
        for output in cell.outputs:
            assert not tags_shown_raw(output.get("data", {}).get("text/html", "")), cell.source


def test_the_saved_picker_follows_the_device_and_reads_for_a_teacher(lab, tmp_path):
    warning = "%%cl\n#warning Look here\nkernel void k() {}"
    notebook = lab.open([SETUP, "%cl_device", warning])
    notebook.run_all()

    def assert_it_unfolds(output):
        expect(output.locator("pre").last).to_be_hidden()
        output.get_by_text("Raw log").click()
        expect(output.locator("pre").last).to_be_visible()

    assert_it_unfolds(notebook.output(2))
    platform = notebook.output(1).get_by_label("Platform")
    menu = platform.element_handle()
    other = next(
        name for name in platform.locator("option").all_inner_texts() if "Portable" not in name
    )
    platform.select_option(label=other)
    expect(notebook.output(1)).to_contain_text(re.compile(r"Kernels run on (?!.*\(CPU\))"))
    notebook.run(0, "%cl_info k\nprint(clnb.current_device().name)")
    picked = notebook.outputs(0)[-1]["text"].strip()
    assert menu.evaluate("menu => menu.isConnected")  # it was not built again under the mouse
    notebook.save()

    # The widget outlives a reload, and gives way to its still when the kernel goes.
    notebook.reload()
    expect(platform).to_have_value(other)
    notebook.restart()
    expect(notebook.output(1)).to_contain_text("run the cells")

    # Somebody else's notebook is not trusted.
    handed_in = nbformat.read(notebook.path, 4)
    handed_in.cells[0].source = "# by a student"
    nbformat.write(handed_in, tmp_path / "handed_in.ipynb")
    notebook = lab.open(tmp_path / "handed_in.ipynb")
    expect(notebook.output(1)).to_contain_text(f"Kernels run on {picked}")
    expect(notebook.output(2).locator("[onclick]")).to_have_count(0)
    assert_it_unfolds(notebook.output(2))
