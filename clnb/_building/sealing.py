"""Keep a driver's compiler from opening files for a stranger's source.

Clang is given an empty file system, and a driver cannot be. So the words that ask for a file are
spoiled wherever they might count, with no attempt to tell code from comments.
"""

import re

from .._base.errors import BuildError

OPENING = (
    '#pragma clang diagnostic ignored "-Wbuiltin-macro-redefined"',
    *(f"#undef __has_{what}" for what in ("include", "include_next", "embed")),
)
_SPLICE = r"(?:(?:\\|\?\?/)[^\S\n]*\n)*"
_HARMLESS_OPTION = re.compile(r"-cl-[\w.=-]+|-w|-W[\w=-]+|-O[0-3]|-g|-U\w+")


def _any_of(*words: str) -> str:
    return "|".join(_SPLICE.join(map(re.escape, word)) for word in words)


_ASKS_FOR_A_FILE = re.compile(
    rf"((?:{_any_of('#', '%:', '??=', '*/', 'GCC', 'clang')})(?:[^\w#*]|\\[uU][0-9a-fA-F]+)*)"
    rf"({_any_of('include_next', 'include', 'import', 'embed', '__include_macros', 'dependency')})"
    r"(?![A-Za-z0-9_])"
)


def sealed(text: str) -> str:
    """With the same lines and columns. Each real #include has been written in before this."""
    return _ASKS_FOR_A_FILE.sub(lambda found: found[1] + found[2].swapcase(), text)


def require_harmless(options: str) -> None:
    for option in options.split():
        if not _HARMLESS_OPTION.fullmatch(option):
            raise BuildError(f"Marking does not allow the option {option}. Leave it out.")
