"""A program as one file that builds alone."""

import re

from .source import Source

_OPTIONS = "// clnb options:"
# A file may come from anyone, so it can ask only for options that name no other file.
_HARMLESS = re.compile(r"-cl-[\w.=-]+|-w|-Werror")


def saved_text(source: Source, options: str) -> str:
    """The options go in a comment, since C has no place for them."""
    kept = [word for word in options.split() if _HARMLESS.fullmatch(word)]
    others = [word for word in options.split() if word not in kept]
    lines = [f"{_OPTIONS} {' '.join(kept)}"] if kept else []
    lines += [f"// Also give the compiler these options: {' '.join(others)} ."] if others else []
    lines += [text for text, _ in source.flat_lines if not text.startswith(_OPTIONS)]
    return "\n".join(lines) + "\n"


def with_saved_options(text: str, options: str) -> str:
    """`options`, after those on the first line of a saved file that they do not replace."""
    found = re.match(rf"\ufeff?{_OPTIONS}([^\r\n]*)", text)
    if not found:
        return options
    given = {word.partition("=")[0] for word in options.split()}
    saved = [word for word in found[1].split() if _HARMLESS.fullmatch(word)]
    return " ".join([*(w for w in saved if w.partition("=")[0] not in given), *options.split()])
