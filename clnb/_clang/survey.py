"""The facts about a source that a driver has built, by the best way that clang can read it."""

import contextlib
from collections.abc import Collection

from .compiler import FEATURES, SPIR, CompileError, compile_source
from .facts import ProgramFacts, read_facts
from .modules import language_options, module_of
from .outline import outline_facts

# Inline assembly, and a target's own built-ins, compile only for that target.
_TARGETS = (SPIR, "nvptx64-nvidia-nvcl", "amdgcn-amd-amdhsa", "x86_64-unknown-linux-gnu")
# Older compilers only warn of some things that are now errors, and NVIDIA's knows "asm".
_LENIENT = ("-Wno-everything", "-fgnu-keywords", "-ffake-address-space-map")
_GENERIC = "__opencl_c_generic_address_space"


def survey(text: str, pinned: str, options: str, extensions: Collection[str]) -> ProgramFacts:
    """`text` has the driver's macros for the usual target, and `pinned` has them for any."""
    with contextlib.suppress(CompileError, RecursionError):
        try:
            return read_facts(module_of(text, options))
        except CompileError as error:
            if error.timed_out:
                raise
        features, flags = FEATURES.union(extensions), [*language_options(options), *_LENIENT]
        ways = [*((triple, features) for triple in _TARGETS), (SPIR, features | {_GENERIC})]
        for triple, offered in ways:
            with contextlib.suppress(CompileError):
                return read_facts(compile_source(pinned, flags, features=offered, triple=triple))
        return outline_facts(text, options)
    return ProgramFacts()
