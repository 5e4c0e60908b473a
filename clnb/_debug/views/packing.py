"""A recording as the bytes that the page gets: a length, JSON, and the arrays that it points to.

replay.js reads them. What JSON has no form for is described once, in a table, and {"$": n} stands
for its entry. So an array that comes again, as most lists of work-items do, is sent once.
"""

import json
import zlib
from collections.abc import Hashable
from typing import Any

import numpy as np

from ..._clang.debug_info import DebugType
from ..._simulator.flow import Site
from ..._simulator.regions import Region
from ..c_values import code_of, parts_of, pointed_to
from ..recording import Recording, is_local_array
from ..results import Opened
from ..stores import Pass, RecordedStep, Store
from .drawing import NOT_FINITE, RAMP
from .moment import heading, inside, is_last_brace


def packed(opened: Opened, remarks: list[str]) -> bytes:
    recording, blob = opened.recording, bytearray()
    things: list[Any] = [opened]
    references: dict[Hashable, dict[str, int]] = {}

    def refer(thing: Any) -> dict[str, int]:
        key = (thing.itemsize, thing.tobytes()) if isinstance(thing, np.ndarray) else thing
        if key not in references:
            references[key] = {"$": len(things)}
            things.append(thing)
        return references[key]

    def describe(thing: Any) -> dict[str, Any]:
        if not isinstance(thing, np.ndarray):
            return _page(opened, remarks) if thing is opened else _described(thing, recording)
        start, of_bytes = len(blob), thing.itemsize == 1
        blob.extend((thing if of_bytes else thing.astype("<f8")).tobytes())
        blob.extend(bytes(-len(blob) % 8))
        return {"array": "Uint8Array" if of_bytes else "Float64Array", "at": start, "n": thing.size}

    encode = json.JSONEncoder(separators=(",", ":"), default=refer, check_circular=False).encode
    entries = [encode(describe(thing)) for thing in things]  # which grows as it goes
    text = f"[{','.join(entries)}]".encode()
    text += b" " * (-len(text) % 8)
    return zlib.compress(len(text).to_bytes(8, "little") + text + blob, 3)


def _page(opened: Opened, remarks: list[str]) -> dict[str, Any]:
    recording = opened.recording
    grid, outline = recording.grid, recording.outline
    return {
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
            for line, place in outline.shown_lines().items()
        ],
        "steps": [_step(step, recording) for step in recording.steps],
        "arrays": recording.arrays,
        "regions": recording.regions,
        "colours": {"ramp": RAMP, "notFinite": NOT_FINITE},
    }


def _step(step: RecordedStep, recording: Recording) -> dict[str, Any]:
    last_brace = is_last_brace(recording, step)
    flags = {"barrier": step.barrier, "ends": step.ends, "lastBrace": last_brace}
    return {
        "line": step.line,
        "spot": recording.outline.spot[step.site.number],
        "rows": step.rows,
        "scope": frozenset(step.sites),
        "pass": step.loop_pass,
        "touches": [
            [one.kind, one.store, one.size, one.at, one.items, one.lines, one.data, one.unset]
            for one in step.touches
        ],
        "conditions": [vars(one) for one in step.conditions],
        **{name: True for name, holds in flags.items() if holds},  # most steps have none
    }


def _described(thing: Any, recording: Recording) -> dict[str, Any]:
    match thing:
        case frozenset():
            return _scope(thing, recording)
        case Pass(loop, number, parent, first):
            line = loop.location and loop.location.line
            return {"line": line, "number": number, "parent": parent, "first": first or thing}
        case Store(window=window, initial=initial):
            if window and initial is not None:
                size = thing.type.size
                initial = window.part_of(initial[: thing.count * size].reshape(-1, size))
            shown = {"initial": initial, "window": window and vars(window)}
            return vars(thing) | shown | {"copies": thing.copies(recording.chosen)}
        case Region(name=name, image=image):
            of, row = pointed_to(thing)
            address = str(thing.address)  # too large for JavaScript's numbers
            return {"name": name, "address": address, "type": of, "row": row, "image": bool(image)}
        case DebugType("array" | "vector" | "pointer" as kind, _, size, target, count):
            return {"kind": kind, "size": size, "target": target and target.plain, "count": count}
    fields = parts_of(thing)  # of any other type
    return {"kind": thing.kind, "size": thing.size, "fields": fields, "code": code_of(thing)}


def _scope(sites: frozenset[Site], recording: Recording) -> dict[str, Any]:
    shown, hidden = (recording.recorder.variables_at(sites, which) for which in (False, True))
    outer = {home.variable.name: home.variable.location.line for home in hidden}
    variables = [
        {
            "name": f"outer {variable.name}" if homes is hidden else variable.name,
            "hides": None if homes is hidden else outer.get(variable.name),
            "type": variable.type.plain,
            "store": store,
            "offset": offset,
            "fixed": variable in recording.fixed,
        }
        for homes in (shown, hidden)
        for variable, store, offset in homes
        if not is_local_array(store)
    ]
    return {"variables": variables, "inside": inside(recording, next(iter(sites)).frame)}
