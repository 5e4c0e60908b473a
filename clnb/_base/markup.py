"""HTML pieces that the views share. Arguments named `text` are escaped; `markup` is trusted.

Styles are inline, because an untrusted notebook loses <style> elements. Colours are
JupyterLab's variables with fallbacks, or translucent, so that they suit light and dark themes.
"""

from collections.abc import Iterable, Sequence
from html import escape

RED = "var(--jp-error-color1, #d32f2f)"
AMBER = "var(--jp-warn-color0, #c77700)"
GREEN = "var(--jp-success-color1, #388e3c)"
BLUE = "var(--jp-brand-color1, #1976d2)"
MUTED = "var(--jp-content-font-color2, #777)"
TINT = "rgba(128, 128, 128, 0.1)"
MONO = "font-family: var(--jp-code-font-family, monospace)"


def block(markup: str) -> str:
    """The root of an output. The classes stop MathJax from typesetting a user's $...$."""
    return f'<div class="tex2jax_ignore mathjax_ignore">{markup}</div>'


def coloured(text: str, colour: str, bold: bool = False) -> str:
    weight = "; font-weight: 600" if bold else ""
    return f'<span style="color: {colour}{weight}">{escape(text)}</span>'


def muted(text: str) -> str:
    return coloured(text, MUTED)


def code(text: str) -> str:
    return f'<span style="{MONO}">{escape(text)}</span>'


def preformatted(markup: str) -> str:
    style = f"margin: 4px 0; padding: 4px 8px; background: {TINT}; white-space: pre; {MONO}"
    return f'<pre style="{style}; overflow-x: auto">{markup}</pre>'


def card(markup: str, colour: str) -> str:
    style = f"border-left: 3px solid {colour}; padding: 2px 10px; margin: 6px 0"
    return f'<div style="{style}">{markup}</div>'


def details(summary_markup: str, markup: str, opened: bool = False) -> str:
    summary = f'<summary style="cursor: pointer">{summary_markup}</summary>'
    return f"<details{' open' if opened else ''}>{summary}{markup}</details>"


def table(header_texts: Sequence[str], rows_markup: Iterable[Sequence[str]]) -> str:
    def row(tag: str, cells: Iterable[str]) -> str:
        style = "text-align: left; vertical-align: top"
        return "<tr>" + "".join(f'<{tag} style="{style}">{c}</{tag}>' for c in cells) + "</tr>"

    head = f"<thead>{row('th', map(escape, header_texts))}</thead>" if header_texts else ""
    body = "".join(row("td", cells) for cells in rows_markup)
    style = "margin: 4px 0; table-layout: auto"
    return f'<table style="{style}">{head}<tbody>{body}</tbody></table>'


def text_table(rows: Sequence[Sequence[str]]) -> str:
    """Plain text in aligned columns."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
