"""Clang's preprocessor on its own."""

import functools

from .compiler import run_clang
from .modules import language_options

_START = "clnb_source_starts_here"


@functools.lru_cache(16)
def preprocess(text: str, options: str = "") -> str:
    """The live code with its macros expanded, even if some directive is an error."""
    words = language_options(options)
    output = run_clang(f"{_START}\n{text}", ["-E", "-P"], words, despite_errors=True)
    return output.text.partition(_START)[2]


@functools.lru_cache(16)
def predefined_macros(options: str = "") -> dict[str, str]:
    """The macros that clang has before it reads a source, each with its value."""
    lines = run_clang("", ["-E", "-dM"], language_options(options)).text.splitlines()
    parts = (line.removeprefix("#define ").partition(" ") for line in lines)
    return {name.partition("(")[0]: value for name, _, value in parts}
