"""HTML pieces that the views share. Arguments named `text` are escaped; `markup` is trusted.

JupyterLab's HTML export keeps only a few tags (div, span, pre, code, b, i, blockquote, table, tr,
td and lists), shows any other as raw text, and drops every attribute but `class` and `id`. So
tags alone must give a view its structure, and styles only polish it.

Styles are inline, because an untrusted notebook loses style sheets. Colours are JupyterLab's
variables with fallbacks, or translucent, so that they suit light and dark themes.
"""

from collections.abc import Container, Iterable, Sequence
from html import escape

RED = "var(--jp-error-color1, #d32f2f)"
AMBER = "var(--jp-warn-color0, #c77700)"
GREEN = "var(--jp-success-color1, #388e3c)"
BLUE = "var(--jp-brand-color1, #1976d2)"
MUTED = "var(--jp-content-font-color2, #777)"
TINT = "rgba(128, 128, 128, 0.1)"
MONO = "font-family: var(--jp-code-font-family, monospace)"

# In an export, this class of JupyterLab's sets text to the left, and takes a pre's margins away.
_PLAIN = 'class="jp-RenderedText" style="padding: 0; font: inherit"'
# An untrusted notebook loses these, and labextension/static/folds.js then does their work.
_FOLD = (
    'role="button" tabindex="0" style="cursor: pointer" '
    "onclick=\"this.firstChild.innerText = (this.nextSibling.hidden ^= 1) ? '▸' : '▾'\" "
    "onkeydown=\"event.key == 'Enter' && this.click()\""
)


def block(markup: str) -> str:
    """The root of an output. The classes stop MathJax from typesetting a user's $...$."""
    return f'<div class="tex2jax_ignore mathjax_ignore">{markup}</div>'


def coloured(text: str, colour: str, bold: bool = False) -> str:
    tag = "b" if bold else "span"
    return f'<{tag} style="color: {colour}">{escape(text)}</{tag}>'


def muted(text: str) -> str:
    return coloured(text, MUTED)


def code(text: str) -> str:
    return f'<code style="background: none; padding: 0; color: inherit">{escape(text)}</code>'


def to_paste(text: str) -> str:
    """A line of code that one click selects."""
    return f'<span style="user-select: all; -webkit-user-select: all">{code(text)}</span>'


def stacked(markups: Iterable[str]) -> str:
    """Each piece on a line of its own."""
    return "".join(f"<div>{markup or '&nbsp;'}</div>" for markup in markups)


def lines(text: str) -> str:
    """Prose that keeps its line breaks."""
    return stacked(map(escape, text.split("\n")))


def preformatted(markup: str) -> str:
    style = f"margin: 4px 0; padding: 4px 8px; background: {TINT}; white-space: pre; {MONO}"
    return f'<div {_PLAIN}><pre style="{style}; overflow-x: auto">{markup}</pre></div>'


def source_line(text: str) -> str:
    """A line of code in a table. It keeps its indent, and wraps if it must."""
    style = f"margin: 0; background: none; white-space: pre-wrap; word-break: normal; {MONO}"
    return f'<pre style="{style}; padding-left: 6em; text-indent: -6em">{escape(text)}</pre>'


def card(markup: str, colour: str) -> str:
    style = f"border-left: 3px solid {colour}; padding: 2px 10px; margin: 6px 0"
    return f'<blockquote style="{style}">{markup}</blockquote>'


def details(summary_markup: str, markup: str, opened: bool = False) -> str:
    """A part that a click folds and unfolds. An export shows it unfolded."""
    state, arrow, hidden = ("", "▾", "") if opened else (" clnb-folded", "▸", " hidden")
    summary = f'<div class="clnb-fold{state}" {_FOLD}><span>{arrow}</span> {summary_markup}</div>'
    return f"<div>{summary}<div{hidden}>{markup}</div></div>"


def table(
    header_texts: Sequence[str],
    rows_markup: Iterable[Sequence[str]],
    *,
    numbers: bool = False,
    shaded: Container[int] | None = None,
) -> str:
    """`numbers` sets the cells close, to the right. `shaded` sets them close, and tints those
    rows in place of every second one."""
    style = "vertical-align: top; max-width: none"
    if numbers or shaded is not None:
        style += "; padding: 1px 8px"

    def cell(markup: str) -> str:
        if numbers:
            return f'<td style="{style}; text-align: right; {MONO}">{markup}</td>'
        return f'<td style="{style}; text-align: left"><div {_PLAIN}>{markup}</div></td>'

    def row(cells: Iterable[str], style: str) -> str:
        opening = f'<tr style="{style}">' if style else "<tr>"
        return f"{opening}{''.join(map(cell, cells))}</tr>"

    rows = [
        row(cells, "" if shaded is None else f"background: {TINT if n in shaded else 'none'}")
        for n, cells in enumerate(rows_markup)
    ]
    if header_texts:
        headings = (f"<b>{escape(text)}</b>" for text in header_texts)
        rows.insert(0, row(headings, "background: none; border-bottom: 1px solid #888"))
    return f'<table style="margin: 4px 0; table-layout: auto">{"".join(rows)}</table>'


def text_table(rows: Sequence[Sequence[str]]) -> str:
    """Plain text in aligned columns."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
