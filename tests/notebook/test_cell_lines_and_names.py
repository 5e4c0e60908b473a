"""Line numbers match the gutter, and a kernel takes no function's name in silence."""

BROKEN = "kernel void k(global int *x) {\n    x[0] = y;\n}\n\n"


def test_lines_above_the_magic_count(notebook):
    for above, line in ("", 3), ("\n\n", 5), (" \n", 4), ("\n%%time\n", 5):
        shown = notebook.attempt(f"{above}%%cl\n{BROKEN}").text
        assert f"line {line}: error" in shown, shown
    notebook.run("\n\n%%cl\nkernel void k(global int *x) {\n    x[get_global_id(0) + 1] = 1;\n}")
    notebook.run("with clnb.check() as report: k(np.zeros(4, 'i4'))")
    assert notebook.run("report.findings[0].line").text == "5\n"
    assert "----> 5 k()" in notebook.run("\n%%cl_check\n\npass\nk()", raises="ArgumentError").text


def test_a_python_function_is_not_replaced_in_silence(notebook):
    notebook.run("def k(): return 7")
    notebook.run(f"%%cl\n{BROKEN}", raises="BuildError")
    assert notebook.run("k()").text == "7\n"
    good = "%%cl -q\nkernel void k(global int *x) { x[0] = 1; }"
    assert "replaces the Python function k" in notebook.run(good).text
    assert notebook.run(good).text == ""
