"""Careful facts about code that only its own driver can compile, such as a vendor's built-ins.

Clang still preprocesses it, and compiles it with its functions emptied, which gives the types.
Of the functions, only the words are known, so whatever they name is taken to be used.
"""

import itertools
import re
from collections.abc import Sequence
from dataclasses import replace

from . import ir
from .compiler import CompileError, compile_source
from .facts import IMAGE_FUNCTIONS, TAKE_A_DIMENSION, KernelFacts, ProgramFacts, read_facts
from .modules import language_options
from .preprocessor import preprocess

_TOKEN = re.compile(r"""^\s*#.*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|\w+|\S""", re.MULTILINE)
_MARK = "clnb_body_"


def outline_facts(text: str, options: str) -> ProgramFacts:
    code = preprocess(text, options)
    emptied, bodies = _without_bodies(code)
    flags = [*language_options(options), "-Wno-everything", "-femit-all-decls"]
    try:
        module = compile_source(emptied, flags)
    except CompileError:
        return ProgramFacts(others=_from_words([word for body in bodies for word in body]))
    words = _words_by_function(module, bodies)
    facts = read_facts(module)
    kernels = {
        name: replace(_from_words(_reached(name, words)), parameters=kernel.parameters)
        for name, kernel in facts.kernels.items()
    }
    return replace(facts, kernels=kernels, undefined=None)


def _without_bodies(code: str) -> tuple[str, list[list[str]]]:
    """The code with a numbered call in place of each function's body, and the bodies' tokens."""
    pieces, bodies = [], list[list[str]]()
    heading: list[str] = []  # the declaration so far, without what is in brackets
    body: list[str] | None = None
    depth = kept_from = 0
    for token in _TOKEN.finditer(code):
        word = token[0]
        if word == "{" and not depth and _heads_a_function(heading):
            pieces.append(code[kept_from : token.start()] + f"{{ {_MARK}{len(bodies)}(); }}")
            bodies.append(body := [])
        elif not depth and word != "{":
            heading = [] if word == ";" else [*heading, word]
        depth += (word in ("(", "{")) - (word in (")", "}"))
        if body is not None:
            body.append(word)
            if not depth:
                heading, kept_from, body = [], token.end(), None
    marks = "".join(f"void {_MARK}{number}(void);" for number in range(len(bodies)))
    return "".join([marks, "\n", *pieces, code[kept_from:]]), bodies


def _heads_a_function(heading: list[str]) -> bool:
    while heading[-2:] in (["__attribute__", "("], ["__attribute", "("]):
        heading = heading[:-2]
    return heading[-1:] == ["("] and "=" not in heading


def _words_by_function(module: ir.Module, bodies: list[list[str]]) -> dict[str, list[str]]:
    words: dict[str, list[str]] = {}
    for function in module.functions.values():
        for instruction in function.instructions():
            if (instruction.callee or "").startswith(_MARK):
                body = bodies[int(str(instruction.callee).removeprefix(_MARK))]
                words.setdefault(function.source_name, []).extend(body)
    return words


def _reached(name: str, words: dict[str, list[str]]) -> list[str]:
    names = [name]
    for known in names:
        names += (words.keys() & words.get(known, ())) - set(names)
    return [word for known in names for word in words.get(known, ())]


def _from_words(words: Sequence[str]) -> KernelFacts:
    asked = [
        "".join(words[at + 1 : at + 4]).lower().replace("u", "")
        for at, word in enumerate(words)
        if word in TAKE_A_DIMENSION
    ]
    return KernelFacts(
        dimensions=max(({"(0)": 1, "(1)": 2}.get(call, 3) for call in asked), default=1),
        prints="printf" in words,
        declares_local=any(
            _is_variable(words, at) for at, word in enumerate(words) if word in ("local", "__local")
        ),
        image_functions=IMAGE_FUNCTIONS.intersection(words),
    )


def _is_variable(words: Sequence[str], at: int) -> bool:
    """Whether the "local" at this place declares memory, and not a pointer to some."""
    rest = itertools.islice(words, at, None)
    return next((word for word in rest if word in ("*", "[", ";", ",")), "*") != "*"
