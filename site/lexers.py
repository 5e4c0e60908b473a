"""Highlighting for OpenCL C, and for notebook cells that may hold it."""

import re

from ipython_pygments_lexers import IPython3Lexer
from pygments.lexers.c_cpp import CLexer
from pygments.token import Error, Keyword, Name, Text

_MAGIC = re.compile(r"%%cl\w*.*")
_QUALIFIER = re.compile(r"(__)?(kernel|global|local|constant|private|read_only|write_only)")
_TYPE = re.compile(
    r"(u?(char|short|int|long)|half|float|double)(2|3|4|8|16)?|image[123]d\w*_t|sampler_t"
)


class OpenCLLexer(CLexer):
    def get_tokens_unprocessed(self, text, stack=("root",)):
        start = 0
        if magic := _MAGIC.match(text):
            yield 0, Name.Decorator, magic[0]
            start = magic.end()
        for position, kind, word in super().get_tokens_unprocessed(text[start:], stack):
            if kind in Name and _QUALIFIER.fullmatch(word):
                kind = Keyword
            elif kind in Name and _TYPE.fullmatch(word):
                kind = Keyword.Type
            elif kind in Error:  # lessons show mistakes on purpose
                kind = Text
            yield start + position, kind, word


class CellLexer(IPython3Lexer):
    def get_tokens_unprocessed(self, text, stack=("root",)):
        lexer = OpenCLLexer() if _MAGIC.match(text) else super()
        return lexer.get_tokens_unprocessed(text, stack)
