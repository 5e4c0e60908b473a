"""The doctor's report."""

import textwrap
from html import escape

from ..._base import markup, render
from ..._base.words import counted
from .diagnosis import Diagnosis

_COLOURS = {"ok": markup.GREEN, "note": markup.AMBER, "failed": markup.RED}


@render.text.register
def _text(diagnosis: Diagnosis) -> str:
    lines = [_versions(diagnosis), ""]
    for item in diagnosis.items:
        first, _, rest = item.message.partition("\n")
        lines.append(f"{item.status:8}{item.subject}: {first}")
        lines += textwrap.indent(rest, " " * 8).splitlines()
    return "\n".join([*lines, "", _verdict(diagnosis)])


@render.html.register
def _html(diagnosis: Diagnosis) -> str:
    rows = [
        [
            markup.coloured(item.status, _COLOURS[item.status], bold=True),
            escape(item.subject),
            _with_commands(item.message),
        ]
        for item in diagnosis.items
    ]
    colour = markup.GREEN if diagnosis.ok else markup.RED
    verdict = markup.coloured(_verdict(diagnosis), colour, bold=True)
    return markup.block(verdict + markup.table([], rows) + markup.muted(_versions(diagnosis)))


def _versions(diagnosis: Diagnosis) -> str:
    return ", ".join(f"{name} {version}" for name, version in diagnosis.versions.items())


def _verdict(diagnosis: Diagnosis) -> str:
    failed = sum(item.status == "failed" for item in diagnosis.items)
    return f"{counted(failed, 'check')} failed." if failed else "Kernels and tools work."


def _with_commands(message: str) -> str:
    pieces = message.split("`")
    marked = (markup.code(piece) if n % 2 else escape(piece) for n, piece in enumerate(pieces))
    return markup.stacked("".join(marked).split("\n"))
