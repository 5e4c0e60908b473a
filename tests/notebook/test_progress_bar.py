from clnb._base.render import WIDGET

CELL = """from clnb._base.progress_bar import bar
with bar("Work", 2, "{n}") as move_to:
    move_to(1)"""


def test_a_bar_has_a_form_for_an_editor_with_no_kernel_and_then_leaves_nothing(notebook):
    messages = []
    notebook.client.execute_interactive(CELL, output_hook=messages.append, timeout=120)
    shown, left = (m["content"]["data"] for m in messages if "display_data" in m["msg_type"])
    assert WIDGET in shown and shown["text/plain"] == ""
    assert left == {}
