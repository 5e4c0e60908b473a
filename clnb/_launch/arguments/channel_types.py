"""Choose the channel type that makes a kernel's reads and writes of an image mean something."""

import functools

from ..._base.errors import ArgumentError, BuildError
from ..._base.words import listed
from ..._building.builds import Build, BuiltKernel
from ..._building.image_usage import functions_applied
from ..._building.parameters import Parameter
from ..._memory.images.layout import PixelLayout

_NEEDS = {"f": "float32", "i": "int32", "ui": "uint32"}
_VERBS = {"read_only": ["read"], "write_only": ["write"], "read_write": ["read", "write"]}


def channel_type_for(kernel: BuiltKernel, parameter: Parameter, layout: PixelLayout) -> str:
    name, types = parameter.name, layout.channel_types
    functions, certain = _functions(kernel, name, str(parameter.access))
    suffixes = {_suffix(function) for function in functions}
    fitting = suffixes & types.keys()
    if not suffixes:
        return next(iter(types.values()))
    if len(fitting) == 1 and (len(suffixes) == 1 or not certain):
        return types[fitting.pop()]
    if fitting and certain:
        raise ArgumentError(
            f"{kernel.name} applies {listed(functions)} to {name}, but OpenCL defines only one "
            "of these for an image. Use one, and convert the values."
        )
    if fitting:
        raise ArgumentError(
            f"The source has {listed(functions)}, and clnb cannot tell which gets {name}. Pass "
            f"{name} to it by name, or move the other into a cell of its own."
        )
    verb, needed = functions[0].partition("_")[0], f"np.{_NEEDS[_suffix(functions[0])]}"
    raise ArgumentError(
        f"{name} holds {layout.dtype}, for which {functions[0]} is undefined. Use "
        f"{listed((f'{verb}_image{suffix}' for suffix in types), 'or')}, or make {name} from "
        f"pixels converted with .astype({needed}) (dtype={needed} for a blank image)."
    )


def _suffix(function: str) -> str:
    return function.partition("_image")[2].replace("h", "f")


@functools.lru_cache(64)
def _functions(kernel: BuiltKernel, name: str, access: str) -> tuple[list[str], bool]:
    """The functions that may get the parameter, and whether it was followed all the way."""
    code = kernel.build.source.code
    applied = functions_applied(code, kernel.name, name)
    if applied is not None and len({_suffix(function) for function in applied}) < 2:
        return sorted(applied), True
    possible = applied or [f"{verb}_image{s}" for verb in _VERBS[access] for s in _NEEDS]
    return [f for f in sorted(possible) if _is_compiled(kernel.build, f)], applied is not None


def _is_compiled(build: Build, function: str) -> bool:
    """Whether a call survives the preprocessor: with the name poisoned, the build then fails."""
    poison = f"#undef {function}\n#define {function} clnb_poisoned."
    try:
        Build(build.source.with_prelude(poison), build.options, build.device)
    except BuildError:
        return True
    return False
