import ast
import re
from pathlib import Path

from sanitising import tags_shown_raw

import clnb
from clnb._base import markup

# A tag that is closed, or one of those that never are.
TAG = re.compile(r"</(\w+)>|<(br|hr|img|input|wbr)\b")


def test_the_export_shows_some_tags_raw():
    assert tags_shown_raw("<div><details>a<br><b>b</b></details></div>") == ["br", "details"]


def test_the_shared_pieces_survive_the_export():
    table = markup.table(["<h1>"], [[markup.code("a"), markup.source_line("  <br>")]], shaded=[0])
    pieces = [table, markup.lines("a\n\nb"), markup.preformatted(markup.muted("c"))]
    folded = markup.details(markup.coloured("d", markup.RED, bold=True), markup.stacked(pieces))
    assert not tags_shown_raw(markup.block(markup.card(folded, markup.RED)))


def test_no_view_writes_a_tag_that_the_export_shows_raw():
    found = {}
    for path in Path(clnb.__file__).parent.rglob("*.py"):
        nodes = ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        strings = " ".join(str(node.value) for node in nodes if isinstance(node, ast.Constant))
        for tag in {closed or void for closed, void in TAG.findall(strings)}:
            if tag not in ("tr", "td") and tags_shown_raw(f"<{tag}></{tag}>"):
                found.setdefault(path.name, []).append(tag)
    assert not found, "Use the pieces in markup.py."
