"""Turns the engine's events into the steps of the chosen work-groups."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field

import numpy as np

from .._clang.debug_info import Variable
from .._launch.saved import SavedLaunch
from .._simulator.events import Access, Barrier, Branch, Fault, Observer, Setting, UnsetUse
from .._simulator.flow import Block, Frame, Loop, Site
from .._simulator.lanes import Batch, Lanes
from .._simulator.regions import OFFSET_BITS, Region
from .._simulator.values import Array, Value, split
from .arrays import as_bytes, store_of, window_around, writing
from .outline import Outline, decided, loops_around
from .stores import Chosen, Condition, Pass, RecordedStep, Store, Touch, VariableHome

_MOST_WAITING = 32  # writes to one array by other groups, before they are merged


@dataclass(eq=False)
class _ChosenBatch:
    """A batch that has chosen groups."""

    rows: Array  # of each lane, or -1
    seen: Array  # whether each lane has been at each spot, in this pass of the loops around it
    passes: list[Pass] = field(default_factory=list)  # of the loops that it is in
    turned: set[Loop] = field(default_factory=set)  # whose next pass has begun, at the `i++`
    closing: tuple[Loop, Array] | None = None  # the pass that ends with the running block


class StepRecorder(Observer):
    """Hands each step to `keep`, which gives False once it has had enough.

    With `only`, it leaves out all but the writes to variables of that name. `windows` says at which
    byte to show each large array, by its storage.
    """

    spaces = ("global", "constant", "local", "image", "private")

    def __init__(
        self,
        saved: SavedLaunch,
        chosen: Chosen,
        keep: Callable[[RecordedStep], bool],
        only: str | None = None,
        windows: dict[int, int] | None = None,
    ) -> None:
        self.chosen = chosen
        self.homes: dict[
            tuple[Frame | None, Variable], VariableHome
        ] = {}  # a local one has no frame
        self.stores: dict[int, Store] = {}  # of regions, by their storage
        self.cut, self.groups_left = False, len(chosen.groups)
        self._saved, self._keep, self._only, self._windows = saved, keep, only, windows or {}
        self._registers: dict[Variable, Store] = {}
        self._scopes: dict[tuple[frozenset[Site], bool], list[VariableHome]] = {}
        self._watches: dict[Batch, _ChosenBatch] = {}
        self._step: RecordedStep | None = None
        self._spot = -1  # of the step, while it can grow
        self._waiting: dict[Store, list[Touch]] = {}  # other groups' writes, for the next step
        self._lanes: Lanes | None = None
        self._watch: _ChosenBatch | None = None  # None while no chosen lane runs

    def start(self, setting: Setting) -> None:
        self.regions, self.outline = setting.regions, Outline(setting.flow, self._saved.source)
        for region in (region for region in setting.regions if region.name and region.number):
            if region.storage != region.number and region.storage in self.stores:
                self.stores[region.storage].name += f" and {region.name}"
            elif (store := store_of(region, self._saved)).size:
                self.stores[region.number] = store
                store.window = window_around(store, self._windows.get(region.number, 0))
                if region.space == "local" and region.variable and region.argument is None:
                    self.homes[None, region.variable] = VariableHome(region.variable, store)
                    self.outline.shared.append(region.variable)

    def start_batch(self, batch: Batch) -> None:
        rows = self.chosen.rows_of(Lanes(batch, np.arange(batch.size)).items)
        if (rows >= 0).any():
            seen = np.zeros((self.outline.spot_count, batch.size), bool)
            self._watches[batch] = _ChosenBatch(rows, seen)

    def end_batch(self, batch: Batch) -> None:
        if watch := self._watches.pop(batch, None):
            self.groups_left -= int((watch.rows >= 0).sum()) // batch.grid.group_size

    def finish(self) -> None:
        """The last step also takes what other groups wrote after it."""
        if self._step and not self.cut:
            self._step.touches += self._others_writes()
            self._keep(self._step)

    def variables_at(self, sites: Collection[Site], hidden: bool = False) -> list[VariableHome]:
        """Those in scope after a step of these sites, or those that are hidden there."""
        if (key := (frozenset(sites), hidden)) not in self._scopes:
            frames, variables = (next(iter(sites)).frame, None), self.outline.in_scope(*key)
            places = [(frame, variable) for variable in variables for frame in frames]
            self._scopes[key] = [self.homes[place] for place in places if place in self.homes]
        return self._scopes[key]

    def block(self, block: Block, lanes: Lanes) -> None:
        watch = None if self.cut else self._watches.get(lanes.batch)
        if watch and watch.closing:
            loop, index = watch.closing
            if loop not in watch.turned:
                self._turn(watch, loop, index)
            watch.turned.discard(loop)
            watch.closing = None
        if watch and lanes is not self._lanes:
            self._lanes, self._picked = lanes, np.flatnonzero(lanes.of(watch.rows) >= 0)
            self._index = lanes.index[self._picked]
            self._rows, self._items = watch.rows[self._index], lanes.items[self._picked]
        self._watch = watch if watch and len(self._rows) else None
        if self._watch and block.closes:
            self._watch.closing = block.closes, self._index

    def line(self, site: Site, lanes: Lanes) -> None:
        if site not in self.outline.silent:
            self._reach(site, needed=site in self.outline.jumps)

    def branch(self, event: Branch) -> None:
        self.line(event.site, event.lanes)
        step, here = self._step, self._spot == self.outline.spot[event.site.number]
        if not (step and here and self._watch) or self.cut or self._only:
            return
        for way, lanes in event.ways:
            rows = lanes.of(self._watch.rows)
            if (found := decided(event.site, way)) and len(rows := rows[rows >= 0]):
                step.conditions.append(Condition(len(step.touches), *found, rows))

    def barrier(self, event: Barrier) -> None:
        if event.scope == "group" and (step := self._reach(event.site)):
            step.barrier = True
        if event.missing:
            self._trouble(event.site, event.lanes)

    def unset(self, event: UnsetUse) -> None:
        if event.use != "local":
            self._trouble(event.site, event.lanes)

    def declare(self, site: Site, lanes: Lanes, variable: Variable, address: Value | None) -> None:
        if not (step := self._reach(site)):
            return
        if address is not None:
            region = self.regions[int(address.flat[0]) >> OFFSET_BITS]
            store, offset = self._store(region), int(address.flat[0]) - region.address
        else:
            of = variable.type.plain
            store = Store(variable.name, "private", of, (), of.size or 8)
            store, offset = self._registers.setdefault(variable, store), 0
        self.homes[site.frame, variable] = VariableHome(variable, store, offset)
        if not variable.argument and self._wants(store):
            at, size = self._rows * store.size + offset, variable.type.plain.size
            step.touches.append(Touch("declare", store, at, self._items, size, _lines(site)))

    def assign(self, site: Site, lanes: Lanes, variable: Variable, value: Value) -> None:
        step, store = self._reach(site), self._registers.get(variable)
        if step and store and self._wants(store):
            data, unset = _bytes_of(*split(value), self._picked)
            at, size = self._rows * store.size, min(data.shape[1], store.size)
            unset = None if unset is None else unset[:, :size]
            step.touches.append(
                Touch("write", store, at, self._items, size, _lines(site), data[:, :size], unset)
            )

    def access(self, event: Access) -> None:
        store, reads = self._store(event.region), event.kind == "read"
        if self.cut or (reads and (store.space == "private" or not store.name)):
            return
        step = self._reach(event.site)
        if not self._wants(store) or (reads and (self._only or not step)):
            return
        items = event.lanes.items
        rows = self.chosen.rows_of(items)
        kept = rows >= 0
        if store.space in ("global", "image") and not reads:
            ends = np.add.outer([0, event.size - 1], event.offsets) // store.type.size
            kept |= store.window.holds(ends).any(axis=0) if store.window else True
        picked = np.flatnonzero(kept if reads else kept & writing(event))
        if not len(picked):
            return
        at = store.copy_of(rows[picked], self.chosen) * store.size + event.offsets[picked]
        kind = "read" if reads else "write"
        touch = Touch(kind, store, at, items[picked], event.size, _lines(event.site))
        if not reads:
            touch.data, touch.unset = _bytes_of(event.raw_values, event.unset, picked)
        if step:
            step.touches.append(touch)
        else:
            waiting = self._waiting.setdefault(store, [])
            waiting.append(touch)
            if len(waiting) % _MOST_WAITING == 0:
                waiting[:] = _merged(waiting)

    def fault(self, event: Fault) -> None:
        self._trouble(event.site, event.lanes)
        if event.kind == "out-of-bounds" and event.region and not event.region.image:
            step, mine = self._reach(event.site), self.chosen.rows_of(event.lanes.items) >= 0
            if step and mine.any() and not self._only:
                at, items = event.facts["offsets"][mine], event.lanes.items[mine]
                store, size = self._store(event.region), event.facts["size"]
                step.touches.append(Touch("outside", store, at, items, size, _lines(event.site)))

    def _trouble(self, site: Site, lanes: Lanes) -> None:
        if step := self._reach(site):
            step.troubled.append(lanes.items[self.chosen.rows_of(lanes.items) >= 0])

    def _store(self, region: Region) -> Store:
        if region.storage not in self.stores:  # the compiler's own, or an empty array
            self.stores[region.storage] = store_of(region, self._saved)
        return self.stores[region.storage]

    def _wants(self, store: Store) -> bool:
        if self._only is None:
            return True
        # A struct that a function returns lives in its caller's variable.
        named = (home.store for home in self.homes.values() if home.variable.name == self._only)
        return store.name == self._only or store in named

    def _reach(self, site: Site, needed: bool = True) -> RecordedStep | None:
        """The step that the running lanes are in. The rest of a line gets one only if needed."""
        watch, outline, step = self._watch, self.outline, self._step
        if not watch or self.cut:
            return None
        if (loop := outline.increments.get(site)) and loop not in watch.turned:
            watch.turned.add(loop)
            self._turn(watch, loop, self._index)
        spot = outline.spot[site.number]
        if not step or spot != self._spot or not np.array_equal(step.rows, self._rows):
            fresh = ~watch.seen[spot, self._index]
            if not needed and not fresh.any():
                return None
            if step and not self._keep(step):
                self.cut = True
                return None
            watch.seen[spot, self._index] = True
            self._spot = spot
            step = self._step = RecordedStep(site, outline.line[site.number], self._rows, fresh)
        if self._waiting:
            step.touches += self._others_writes()
        step.sites.add(site)
        step.loop_pass = _pass_at(site, watch.passes)
        step.ends |= site in outline.ends
        return step

    def _turn(self, watch: _ChosenBatch, loop: Loop, index: Array) -> None:
        """A new pass begins, for these lanes."""
        watch.seen[self.outline.spots_in[loop][:, None], index] = False
        self._spot = -1
        for depth, ended in enumerate(watch.passes):
            if ended.loop is loop:
                following = Pass(loop, ended.number + 1, ended.parent, ended.first or ended)
                watch.passes[depth:] = [following]
                break

    def _others_writes(self) -> list[Touch]:
        waiting, self._waiting = self._waiting, {}
        return [touch for touches in waiting.values() for touch in _merged(touches)]


def _pass_at(site: Site, passes: list[Pass]) -> Pass | None:
    """Leaves and enters loops, so that `passes` are those around the site."""
    loops = loops_around(site)
    for depth, loop in enumerate(loops):
        if depth >= len(passes) or passes[depth].loop is not loop:
            passes[depth:] = [Pass(loop, 0, passes[depth - 1] if depth else None)]
    del passes[len(loops) :]
    return passes[-1] if passes else None


def _lines(site: Site) -> Array:
    return np.array([site.line])


def _bytes_of(value: Value, origin: Value | None, picked: Array) -> tuple[Array, Array | None]:
    """The picked lanes' bytes, and which are unset."""

    def rows(of: Value) -> Array:
        return as_bytes(of.take(picked, axis=-1) if of.ndim and of.shape[-1] > 1 else of)

    data = rows(value)
    if origin is None or not (marks := rows(origin)).any():
        return data, None
    return data, marks.repeat(data.shape[1] // marks.shape[1], axis=1) > 0


def _merged(touches: list[Touch]) -> list[Touch]:
    """The same effect, with only the last write to each place."""
    store, size = touches[0].store, touches[0].size
    if any(touch.size != size or touch.unset is not None for touch in touches):
        return touches
    at = np.concatenate([touch.at for touch in touches])
    last = np.sort(len(at) - 1 - np.unique(at[::-1], return_index=True)[1])

    def joined(parts: list[Array]) -> Array:
        shapes = [(len(touch.at), *parts[0].shape[1:]) for touch in touches]
        return np.concatenate(list(map(np.broadcast_to, parts, shapes)))[last]

    items, lines = joined([one.items for one in touches]), joined([one.lines for one in touches])
    data = joined([one.data for one in touches if one.data is not None])
    return [Touch("write", store, at[last], items, size, lines, data)]
