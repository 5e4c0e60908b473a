"""A recording as the bytes that the page gets: a length, JSON, and the arrays that it points to.

replay.js reads them. An array that comes again, as most lists of work-items do, is sent once.
"""

import json
import zlib
from collections.abc import Callable, Hashable
from typing import Any

from ..._clang.debug_info import DebugType
from ..._simulator.regions import Region
from ..._simulator.values import Array
from ..c_values import code_of, parts_of, pointed_to
from ..recording import is_local_array, variables_at
from ..results import Opened
from ..stores import Pass, RecordedStep, Store, Touch
from .drawing import NOT_FINITE, RAMP
from .moment import heading, inside, is_last_brace


class _Numbering:
    """Numbers things as they come. Each is described once."""

    def __init__(self, describe: Callable[[Any], Any]) -> None:
        self.rows: list[Any] = []
        self._describe, self._numbers = describe, dict[Hashable, int]()

    def number(self, thing: Any, key: Hashable = None) -> int | None:
        key = thing if key is None else key
        if thing is not None and key not in self._numbers:
            self._numbers[key] = number = len(self.rows)
            self.rows.append(None)  # a struct may point to its own kind
            self.rows[number] = self._describe(thing)
        return self._numbers.get(key)


def packed(opened: Opened, remarks: list[str]) -> bytes:
    return _Packer(opened).pack(remarks)


class _Packer:
    def __init__(self, opened: Opened) -> None:
        self._opened, self._recording = opened, opened.recording
        self._blob = bytearray()
        self._pieces, self._types = _Numbering(self._piece), _Numbering(self._type)
        self._stores, self._scopes = _Numbering(self._store), _Numbering(self._scope)
        self._passes = _Numbering(self._pass)

    def pack(self, remarks: list[str]) -> bytes:
        opened, recording = self._opened, self._recording
        grid, outline = recording.grid, recording.outline
        places = {line: outline.source.place(line) for line in outline.shown_lines()}
        header = {
            "kernel": recording.saved.name,
            "heading": heading(recording),
            "notes": [*opened.notes, *remarks],
            "start": {"step": opened.step or 0, "row": opened.row},
            "globalSize": grid.global_size,
            "localSize": grid.local_size,
            "offset": grid.offset or [0] * len(grid.global_size),
            "groups": recording.chosen.groups.tolist(),
            "source": [
                {"line": line, "number": place.line, "file": outline.file(line), "text": place.text}
                for line, place in places.items()
                if place
            ],
            "steps": [self._step(step) for step in recording.steps],
            "arrays": [self._stores.number(store) for store in recording.arrays],
            "regions": [self._region(region) for region in recording.regions],
            "colours": {"ramp": RAMP, "notFinite": NOT_FINITE},
            "scopes": self._scopes.rows,
            "passes": self._passes.rows,
            "stores": self._stores.rows,
            "types": self._types.rows,
            "pieces": self._pieces.rows,
        }
        text = json.dumps(header, separators=(",", ":")).encode()
        text += b" " * (-len(text) % 8)
        return zlib.compress(len(text).to_bytes(8, "little") + text + self._blob, 3)

    def _piece(self, data: bytes) -> tuple[int, int]:
        start = len(self._blob)
        self._blob += data + bytes(-len(data) % 8)
        return start, len(data)

    def _bytes(self, array: Array | None) -> int | None:
        return None if array is None else self._pieces.number(array.tobytes())

    def _numbers(self, array: Array) -> int | None:
        return self._bytes(array.astype("<f8"))

    def _step(self, step: RecordedStep) -> dict[str, Any]:
        described = {
            "line": step.line,
            "spot": self._recording.outline.spot[step.site.number],
            "rows": self._numbers(step.rows),
            "scope": self._scopes.number(step, tuple(step.sites)),
            "pass": self._passes.number(step.loop_pass),
            "touches": [self._touch(touch) for touch in step.touches],
            "conditions": [
                [one.after, one.of, one.holds, self._numbers(one.rows)] for one in step.conditions
            ],
        }
        flags = {"barrier": step.barrier, "ends": step.ends}
        flags["lastBrace"] = is_last_brace(self._recording, step)
        return described | {name: 1 for name, flag in flags.items() if flag}

    def _touch(self, touch: Touch) -> list[Any]:
        numbers = map(self._numbers, (touch.at, touch.items, touch.lines))
        data = self._bytes(touch.data), self._bytes(touch.unset)
        return [touch.kind, self._stores.number(touch.store), touch.size, *numbers, *data]

    def _scope(self, step: RecordedStep) -> dict[str, Any]:
        recording = self._recording
        hidden = variables_at(recording.recorder, step, hidden=True)
        outer = {variable.name: variable.location.line for variable, _, _ in hidden}
        variables = [
            {
                "name": f"outer {variable.name}" if is_hidden else variable.name,
                "hides": None if is_hidden else outer.get(variable.name),
                "type": self._types.number(variable.type.plain),
                "store": self._stores.number(store),
                "offset": offset,
                "fixed": variable in recording.fixed,
            }
            for is_hidden, found in (
                (False, variables_at(recording.recorder, step)),
                (True, hidden),
            )
            for variable, store, offset in found
            if not is_local_array(store)
        ]
        return {"variables": variables, "inside": inside(recording, step)}

    def _pass(self, one: Pass) -> dict[str, Any]:
        return {
            "line": one.loop.location and one.loop.location.line,
            "number": one.number,
            "parent": self._passes.number(one.parent),
            "first": self._passes.number(one.first or one),
        }

    def _store(self, store: Store) -> dict[str, Any]:
        initial, part = store.initial, None
        if window := store.window:
            top, left, size = window.rows.start, window.columns.start, store.type.size
            part = {"width": window.width, "top": top, "left": left}
            part |= {"rows": len(window.rows), "columns": len(window.columns)}
            if initial is not None:
                rows = initial[: store.count * size].reshape(-1, window.width, size)
                initial = rows[top : window.rows.stop, left : window.columns.stop]
        return {
            "name": store.name,
            "space": store.space,
            "type": self._types.number(store.type),
            "shape": store.shape,
            "size": store.size,
            "copies": store.copies(self._recording.chosen),
            "initial": self._bytes(initial),
            "window": part,
        }

    def _region(self, region: Region) -> dict[str, Any]:
        of, row = pointed_to(region)
        return {
            "name": region.name,
            "address": str(region.address),  # too large for JavaScript's numbers
            "type": self._types.number(of),
            "row": row,
            "image": region.image is not None,
        }

    def _type(self, of: DebugType) -> dict[str, Any]:
        described: dict[str, Any] = {"kind": of.kind, "size": of.size}
        if of.kind in ("array", "vector", "pointer"):
            target = self._types.number(of.target and of.target.plain)
            return described | {"target": target, "count": of.count}
        if (fields := parts_of(of)) is not None:
            numbered = [(name, at, self._types.number(part)) for name, at, part in fields]
            return described | {"fields": numbered}
        return described | {"code": code_of(of)}
