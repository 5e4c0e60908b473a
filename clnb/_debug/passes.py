"""A recording, read by passes over lines: one variable for all, or all variables for one."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any

import numpy as np

from .._base.errors import Error
from .._base.words import byte_size, did_you_mean, line_name, listed
from .._clang.debug_info import DebugType, Variable
from .._simulator.flow import Frame, Site
from .._simulator.values import Array
from .arrays import FinalArray
from .c_values import as_array, as_text
from .recorder import StepRecorder
from .recording import Recording, is_local_array, variables_at
from .stores import RecordedStep, ReplayedMemory, Store

MOST_VALUE_BYTES = 256 << 20
MOST_LINES = 200_000
_LINES_LISTED, _SOURCE_WIDTH = 200, 56

Found = list[tuple[Variable, Store, int]]


@dataclass(repr=False)
class LinePass:
    """One pass of a work-item over a line."""

    line: int
    file: str | None  # None for the kernel's own
    function: str
    text: str
    variables: dict[str, Any] = field(default_factory=dict)

    def __repr__(self) -> str:
        values = ", ".join(f"{name} = {as_text(one)}" for name, one in self.variables.items())
        return f"{line_name(self.line, self.file)}: {values}"


class LinePasses(list[LinePass]):
    """A work-item's lines. Each is listed with only the values that have changed."""

    def __repr__(self) -> str:
        listed, known, rows = self[:_LINES_LISTED], dict[str, dict[str, str]](), []
        width = min(max((len(one.text) for one in listed), default=0), _SOURCE_WIDTH)
        for one in listed:
            while one.function in known and next(reversed(known)) != one.function:
                known.popitem()  # that function has returned
            before = known.get(one.function, {})
            now = known[one.function] = dict(_texts_of(one.variables))
            news = ", ".join(
                f"{name} = {text}"
                for name, text in now.items()
                if text not in (before.get(name), f"&{name}[0]")
            )
            where = f"{one.line:>3}" + (f" of {PurePath(one.file).name}" if one.file else "")
            rows.append(f"{where}  {one.text:{width}}  {news and '→'} {news}".rstrip())
        if len(self) > len(listed):
            rows.append(f"… and {len(self) - len(listed):,} more. See them with [{len(listed)}:].")
        return "\n".join(rows)


def _texts_of(variables: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    """A struct comes field by field."""
    for name, value in variables.items():
        if isinstance(value, dict):
            yield from _texts_of(value, f"{prefix}{name}.")
        else:
            yield prefix + name, as_text(value)


class _Follower:
    """Replays steps. A line is not over until the functions that it calls have returned."""

    def __init__(self) -> None:
        self._memory: ReplayedMemory | None = None
        self._scopes: dict[tuple[Site, ...], Found] = {}
        self._open: dict[Frame, Found] = {}  # the variables of each function's latest step

    def follow(self, recorder: StepRecorder, step: RecordedStep) -> ReplayedMemory:
        self._memory = self._memory or ReplayedMemory(recorder.chosen)
        kept = [one for one in step.touches if one.store.space in ("private", "local")]
        self._memory.apply(kept)
        if (sites := tuple(step.sites)) not in self._scopes:
            self._scopes[sites] = variables_at(recorder, step)
        self._open[step.site.frame] = self._scopes[sites]
        return self._memory

    def variables(self, frame: Frame) -> Found:
        return self._open.get(frame, [])


def values(recording: Recording, name: str, line: int) -> Any:
    grid, follower = recording.grid, _Follower()
    count = grid.group_count * grid.group_size
    passes: list[tuple[Array, Array]] = []  # each has the bytes of all work-items, and the unset
    of = _declared(recording, name, line)
    size = of.size or 8

    def listen(recorder: StepRecorder, step: RecordedStep) -> None:
        memory = follower.follow(recorder, step)
        frames = [step.site.frame] if step.line == line else []
        frames += [call.frame for call in step.site.calls if call.line == line]
        if not frames:
            return
        items = recorder.chosen.items_of(step.rows)
        if step.line == line and len(frames) == 1:
            done[items] += step.fresh
        numbers = done[items] - 1
        for variable, store, offset in follower.variables(frames[0]):
            if variable.name == name and variable.type.plain.size == of.size:
                copies = store.copy_of(step.rows, recorder.chosen)
                now = [part[copies, offset : offset + size] for part in memory.of(store)]
                for number in np.unique(numbers[numbers >= 0]).tolist():
                    for to, part in zip(reach(number), now, strict=True):
                        to[items[numbers == number]] = part[numbers == number]

    def reach(number: int) -> tuple[Array, Array]:
        while len(passes) <= number:
            if (len(passes) + 1) * count * size > MOST_VALUE_BYTES:
                raise too_many()
            passes.append((np.zeros((count, size), np.uint8), np.ones((count, size), bool)))
        return passes[number]

    def too_many() -> Error:
        return Error(
            f"The values of {name} on {recording.outline.name(line)} take more than "
            f"{byte_size(MOST_VALUE_BYTES)}. Launch fewer work-items, or use .steps(work_item)."
        )

    if count * size > MOST_VALUE_BYTES:
        raise too_many()
    done = np.zeros(count, np.int32)  # how many passes each work-item has begun
    recording.play(np.arange(grid.group_count), listen, only=name)
    if done.any():
        reach(int(done.max()) - 1)
    # Work-items are numbered group by group. NumPy wants them row by row.
    ids = grid.global_id(np.arange(count)).T - (grid.offset or 0)
    order = np.argsort(np.ravel_multi_index(tuple(ids.T), grid.global_size, order="F"))
    shape = (len(passes), *grid.global_size[::-1], size)
    data = np.array([one[order] for one, _ in passes], np.uint8).reshape(shape)
    unset = np.array([one[order] for _, one in passes], bool).reshape(shape)
    return as_array(of, data, unset, recording.regions)


def _declared(recording: Recording, name: str, line: int) -> DebugType:
    outline = recording.outline
    sites = [site for site in outline.flow.sites if outline.line[site.number] == line]
    sites = [site for site in sites if site.frame is sites[0].frame and site not in outline.silent]
    shared = [variable for frame, variable in recording.recorder.homes if frame is None]
    known = {variable.name: variable for variable in outline.in_scope(sites, shared)}
    if name not in known:
        raise Error(
            f"There is no variable {name} on {outline.name(line)}.{did_you_mean(name, known)} "
            f"In scope there: {listed(known) or 'nothing'}."
        )
    return known[name].type.plain


def lines_run(recording: Recording, item: int) -> LinePasses:
    follower, found = _Follower(), LinePasses()
    latest: dict[tuple[Frame, int], LinePass] = {}

    def listen(recorder: StepRecorder, step: RecordedStep) -> None:
        memory, outline = follower.follow(recorder, step), recorder.outline
        row = recorder.chosen.rows_of(np.array([item]))
        if not (mine := step.rows == row).any():
            return
        if step.fresh[mine].any() and step.line in outline.statements:
            if len(found) == MOST_LINES:
                raise Error(f"That work-item runs more than {MOST_LINES:,} lines.")
            function = step.site.frame.function.source_name
            place = outline.source.place(step.line)
            text = place.text.strip() if place else ""
            found.append(
                LinePass(outline.number(step.line), outline.file(step.line), function, text)
            )
            latest[step.site.frame, step.line] = found[-1]
        callers = [(call.frame, call.line) for call in step.site.calls]
        for frame, line in [(step.site.frame, step.line), *callers]:
            for variable, store, offset in follower.variables(frame):
                if (frame, line) in latest and not is_local_array(store):
                    value = memory.value(variable, store, offset, row[0], recorder.regions)
                    latest[frame, line].variables[variable.name] = value

    recording.play([item // recording.grid.group_size], listen)
    return found


def writing_pass(recording: Recording, written: FinalArray, element: int) -> int | None:
    """In which of its writer's passes over the line an element was last written, if it has more."""
    item, line = int(written.items[0, element]), int(written.lines[0, element])
    name, size, begun, found = written.store.name, written.store.type.size, 0, 0
    sites = [site for site in recording.outline.flow.sites if site.line == line]
    if all(site.frame is sites[0].frame and not site.block.loop for site in sites):
        return None

    def listen(recorder: StepRecorder, step: RecordedStep) -> None:
        nonlocal begun, found
        if step.line == line:
            begun += int(step.fresh[recorder.chosen.items_of(step.rows) == item].sum())
            for touch in step.touches:
                at = touch.at[touch.items == item] - element * size
                if touch.changes and name in touch.store.name.split():
                    found = begun - 1 if ((at < size) & (at > -touch.size)).any() else found

    recording.play([item // recording.grid.group_size], listen)
    return max(found, 0) if begun > 1 else None
