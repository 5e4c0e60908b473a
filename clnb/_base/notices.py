"""A remark in a cell."""

from html import escape

from . import markup, render
from .display import Notice


@render.text.register
def _text(notice: Notice) -> str:
    return notice.message


@render.html.register
def _html(notice: Notice) -> str:
    if not notice.warning:
        return markup.block(markup.muted(notice.message))
    return markup.block(markup.card(escape(notice.message).replace("\n", "<br>"), markup.AMBER))
