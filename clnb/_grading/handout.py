"""An exercise as a file of data: its cases, with no code and no hidden size.

The file is NumPy's .npz. The entry "exercise" is JSON, which names the other entries.
"""

import io
import json
import os
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from .._base.errors import ArgumentError
from .._base.words import listed
from .._launch.arguments.argument import Local
from .._memory.images.samplers import Sampler
from .budget import Budget
from .cases import Case, Cases
from .rules import Rules

FORMAT = 1
MOST_BYTES = 1 << 30
_CLASSES: dict[str, Any] = {"local": Local, "sampler": Sampler, "case": Case}


@dataclass(frozen=True)
class StoredCases(Cases):
    sizes: Sequence[Mapping[str, int]]
    examples: Sequence[Case]
    others: Sequence[Case]
    hidden_sizes: Sequence[Mapping[str, int]] = ()

    def example(self, size: Mapping[str, int]) -> Case:
        if size not in self.sizes:
            has = listed((case.label for case in self.examples), "or")
            raise ArgumentError(f"This exercise is a handout, so it runs only for {has}.")
        return self.examples[self.sizes.index(size)]

    def drawn(self, size: Mapping[str, int], seed: int) -> Case:
        return self.others[self.sizes.index(size)]


def write(
    path: str | os.PathLike[str], texts: Mapping[str, Any], cases: Cases, rules: Rules
) -> None:
    settings = {field.name: getattr(rules, field.name) for field in fields(rules)}
    content = {
        "texts": texts,
        "rules": settings | {"budget": rules.budget.settings},
        "examples": [cases.example(size) for size in cases.sizes],
        "others": [cases.drawn(size, 0) for size in cases.sizes],
    }
    arrays: dict[str, Any] = {}
    index = json.dumps({"format": FORMAT, "content": _packed(content, arrays)})
    # In memory first, so that a value which cannot be stored leaves an older file as it was.
    np.savez_compressed(data := io.BytesIO(), exercise=np.array(index.encode()), **arrays)
    try:
        Path(path).expanduser().write_bytes(data.getvalue())
    except OSError as error:
        raise ArgumentError(f"{path} cannot be written: {error.strerror}.") from None


def read(path: str | os.PathLike[str]) -> tuple[dict[str, Any], StoredCases, Rules]:
    try:
        with Path(path).expanduser().open("rb") as file, np.lib.npyio.NpzFile(file) as arrays:
            entries = arrays.zip.infolist() if arrays.zip else []
            if sum(entry.file_size for entry in entries) > MOST_BYTES:
                raise ArgumentError(f"{path} holds more than 1 GiB, the limit for a handout.")
            index = json.loads(arrays["exercise"].item())
            if index["format"] != FORMAT:
                raise ArgumentError(f"{path} was made by a newer clnb. Update clnb to open it.")
            content = _unpacked(index["content"], arrays)
        sizes = [case.size for case in content["examples"]]
        budget = Budget(content["rules"]["budget"], sizes[-1])
        rules = Rules(**content["rules"] | {"budget": budget})
        return content["texts"], StoredCases(sizes, content["examples"], content["others"]), rules
    except OSError as error:
        raise ArgumentError(f"{path} cannot be read: {error.strerror or error}.") from None
    except (zipfile.BadZipFile, zlib.error, EOFError, LookupError, TypeError, ValueError):
        raise ArgumentError(
            f"{path} is damaged, or is not a file from exercise.handout(). Get a new copy."
        ) from None


def _packed(value: Any, arrays: dict[str, Any]) -> Any:
    """As JSON: a plain value, or a pair of a kind and what it holds."""
    if isinstance(value, np.ndarray | np.generic) and not value.dtype.hasobject:
        arrays[name := f"array{len(arrays)}"] = value
        return ["array" if isinstance(value, np.ndarray) else "scalar", name]
    if value is None or isinstance(value, int | float | str):
        return value
    if isinstance(value, Mapping):
        return ["dict", {name: _packed(item, arrays) for name, item in value.items()}]
    if isinstance(value, tuple | list):
        return [
            "tuple" if isinstance(value, tuple) else "list",
            [_packed(v, arrays) for v in value],
        ]
    for kind, known in _CLASSES.items():
        if isinstance(value, known):
            return [kind, {f.name: _packed(getattr(value, f.name), arrays) for f in fields(known)}]
    raise ArgumentError(
        f"A handout cannot hold this {type(value).__name__}. Inputs may be NumPy arrays, numbers, "
        "tuples, clnb.local(n) and samplers."
    )


def _unpacked(value: Any, arrays: Any) -> Any:
    match value:
        case ["array", name]:
            return arrays[name]
        case ["scalar", name]:
            return arrays[name][()]
        case ["tuple" | "list" as kind, items]:
            return (tuple if kind == "tuple" else list)(_unpacked(item, arrays) for item in items)
        case [kind, dict(items)]:
            unpacked = {name: _unpacked(item, arrays) for name, item in items.items()}
            return unpacked if kind == "dict" else _CLASSES[kind](**unpacked)
    return value
