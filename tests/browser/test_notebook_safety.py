"""Picking a device, pressing Stop, and text that must stay text."""

import re

import pytest
from playwright.sync_api import expect

SETUP = "%load_ext clnb\nimport clnb, numpy as np"
SCRIPT = "<script>window.hit=1</script><img src=x onerror=window.hit=1>"


@pytest.fixture(scope="module")
def page(lab):
    notebook = lab.open([SETUP, "", "", ""])
    notebook.run(0)
    return notebook


def printed(page, index):
    return "".join(output.get("text", "") for output in page.outputs(index)).strip()


def test_the_next_launch_runs_on_the_picked_device(page):
    # Only PoCL's compiler defines this macro, so the kernel itself says where it ran.
    page.run(
        1,
        """%%cl
kernel void count(global int *counts) {
#ifdef POCL_DEVICE_ADDRESS_BITS
    counts[0] += 1;
#else
    counts[1] += 1;
#endif
}""",
    )
    page.run(3, "clnb.use('pocl:0')\ncounts = clnb.zeros(2, np.int32)")
    launch = "count(counts, global_size=1); print(counts.get())"
    picker = page.run(2, "%cl_device")
    page.run(3, launch)
    assert printed(page, 3) == "[1 0]"

    picker.get_by_label("Platform").select_option("Oclgrind")
    expect(picker).to_contain_text(re.compile(r"Kernels run on Oclgrind.*Local memory\s*32 KiB"))
    page.run(3, launch)
    assert printed(page, 3) == "[1 1]"

    page.run(3, "clnb.use('pocl:0')")
    expect(picker.get_by_label("Platform")).to_have_value(re.compile("Portable Computing"))
    expect(picker.get_by_label("Device")).to_have_value(re.compile(r"\(CPU\)"))


def test_stop_ends_an_endless_kernel_and_keeps_the_variables(page):
    page.run(1, "%%cl\nkernel void spin(volatile global int *flag) { while (flag[0]); }")
    page.run(2, "flag = np.zeros(1, np.int32)")
    page.run(2, "spin(flag, global_size=1)\nflag[0] = 1")
    page.set_source(3, "print('launching', flush=True)\nspin(flag, global_size=1)")
    page.start(3)
    expect(page.output(3)).to_contain_text("launching")
    page.page.wait_for_timeout(500)
    page.press_stop()
    page.wait(3)
    expect(page.output(3)).to_contain_text("KeyboardInterrupt")
    page.run(3, "print(flag)\nflag[0] = 0\nspin(flag, global_size=1)")
    assert printed(page, 3) == "[1]"


def test_markup_in_a_source_line_a_log_and_printf_stays_text(page):
    source_line = page.run(1, f"%%cl\nkernel void k() {{ oops; }} // {SCRIPT}", raises=True)
    log = page.run(2, f'%%cl\n#warning {SCRIPT}\nkernel void say() {{ printf("{SCRIPT}\\n"); }}')
    printf = page.run(3, "say(global_size=1)")
    for output in source_line, log, printf:
        expect(output).to_contain_text(SCRIPT)
        expect(output.locator("script, img")).to_have_count(0)
    assert page.page.evaluate("window.hit") is None
    with page.export_html() as static:
        outputs = static.locator(".jp-OutputArea")
        expect(outputs.filter(has_text=SCRIPT)).to_have_count(3)
        expect(outputs.locator("script, img")).to_have_count(0)
