"""The magic, and the lines that findings and exercises give, in a real Jupyter kernel."""

import re
import threading

from debugging import TOTAL, line_with, opened_at

BUGS = """%%cl
kernel void overrun(global float *a) {
    int i = get_global_id(0);
    for (int j = 0; j < 3; j++)
        a[i] += a[i + 100 * j * (i == 299)];
}
kernel void race(global int *n) {
    n[0] = get_global_id(0);
}
kernel void unset(global int *out) {
    int i = get_global_id(0), v;
    if (i != 5) v = i;
    out[i] = v;
}
kernel void apart(global int *out) {
    if (get_global_id(0) > 5)
        barrier(CLK_LOCAL_MEM_FENCE);
}
kernel void double_it(global const float *a, global float *out) {
    int i = get_global_id(0);
    for (int j = 0; j < 3; j++)
        out[i] = (i == 2 ? 3 : j) * a[i];
}
kernel void root(global float *a) {
    int i = get_global_id(0);
    for (int j = 0; j < 3; j++)
        a[i] = sqrt(i == 280 && j == 1 ? -a[i] : a[i]);
}
kernel void slow(global uint *n) {
    while (n[0]) n[1]++;
}"""


class Text(str):
    __repr__ = str.__str__


def pasted(notebook, result):
    """Where the debugger opens, when the line in this output is run."""
    [line] = set(re.findall(r"(?:import clnb; )?clnb\.debug\(.*\)", result.text))
    opened = notebook.run(line)
    assert "image/png" in opened.outputs[0]
    return opened_at(Text(opened.text.strip()))


def test_the_magic_and_its_options(notebook):
    notebook.run(f"%%cl\n{TOTAL}")
    notebook.run("a, sums = np.ones(512, np.int32), np.zeros(8, np.int32)")
    call = "total(a, sums, global_size=512, local_size=64)"
    shown = notebook.run(f"%cl_debug --line 9 -p 2 -w 64*3 --groups [0, 7] {call}")
    line, table = opened_at(Text(shown.text.strip()))
    assert (line, table["192"]["stride"]) == (9, "8")
    assert "0, 3 and 7" in shown.text
    assert "application/vnd.jupyter.widget-view+json" in shown.outputs[0]

    notebook.run(f"d = %cl_debug {call}")
    assert notebook.run("print(d.last_write('sums', 7).value)").text == "64\n"
    assert "1 of 2 launches" in notebook.run(f"%%cl_debug\n{call}\n{call}").text
    assert "No kernel" in notebook.run("%cl_debug pass").text
    assert "no code" in notebook.run(f"%cl_debug -l 40 {call}", raises="Error").text


def test_each_line_that_a_message_gives_opens_at_its_place(notebook):
    notebook.run(BUGS)
    notebook.run("from clnb import exercises\na, n = np.ones(300, 'f4'), np.zeros(8, 'i4')")

    line, table = pasted(notebook, notebook.run("%cl_check overrun(a, local_size=10)"))
    assert (line, table["299"]["j"]) == (line_with(BUGS, "a[i] +="), "1")
    assert pasted(notebook, notebook.run("race(n)"))[0] == line_with(BUGS, "n[0] = get")
    line, table = pasted(notebook, notebook.run("%cl_check unset(n)"))
    assert (line, table["5"]["v"]) == (line_with(BUGS, "out[i] = v"), "?")
    line, table = pasted(notebook, notebook.run("%cl_check apart(n, local_size=8)"))
    assert line == line_with(BUGS, "barrier")
    assert (table["5"]["state"], table["6"]["state"]) == ("finished", "running")

    line, table = pasted(notebook, notebook.run("%cl_check root(a.copy(), local_size=10)"))
    assert (line, table["280"]["j"]) == (line_with(BUGS, "sqrt"), "1")

    notebook.run("with clnb.debug() as d: double_it(a, a.copy())")
    line, table = pasted(notebook, notebook.run("d.compare(out=2 * a)"))
    assert (line, table["2"]["j"]) == (line_with(BUGS, "? 3 : j"), "2")

    notebook.run("del clnb")
    failed = notebook.run("exercises.double_it.grade(double_it)", raises="AssertionError")
    line, table = pasted(notebook, failed)
    assert (line, table["2"]["j"]) == (line_with(BUGS, "? 3 : j"), "2")


def test_stop_and_an_endless_loop(notebook):
    notebook.run(BUGS)
    notebook.run("n = np.ones(2, 'u4')")
    notebook.run("%cl_debug slow(0 * n, global_size=1)")
    notebook.run("clnb.config.debug_seconds = 100")
    threading.Timer(2, notebook.manager.interrupt_kernel).start()
    stopped = notebook.run("%cl_debug slow(n, global_size=1)", raises="KeyboardInterrupt")
    assert "recording was stopped" in stopped.text and "_debug/" not in stopped.text

    notebook.run("clnb.config.debug_seconds = 0.3")
    endless = notebook.run("%cl_debug slow(n, global_size=1)", raises="KernelError")
    assert "image/png" in endless.outputs[0] and "n[1] = 2, 3, 4" in endless.text
