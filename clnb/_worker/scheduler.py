"""Inside a worker: run queued commands, in order within a lane and side by side across lanes.

Nothing here waits for the device, so that the worker goes on reading requests. From time to time a
lane pauses until its commands have ended, and checks the margins. Only then do they count as
finished, for the parent and for the commands of other lanes that need their arrays.
"""

import functools
import math
import os
import pickle
import time
from collections import deque
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

from . import messages as m
from .backend import Backend, DeviceQueue, Step
from .board import BROKEN, FAILED, TIMED_OUT, Board

_MOST_UNCHECKED = 256  # also keeps a driver's own queue from filling up, which would block us
_MOST_KNOWN = 4096


class _Command(NamedTuple):
    serial: int
    step: Step | None  # None is a marker
    scalars: list[bytes]
    site: int
    limit: float | None
    timed: bool
    after: "list[tuple[_Lane, int]] | None"


class _Lane:
    def __init__(self, number: int, queue: DeviceQueue) -> None:
        self.number, self.queue = number, queue
        self.waiting: deque[_Command] = deque()
        self.started: list[_Command] = []
        self.events: list[Any] = []
        self.paused = False  # it starts nothing until what it has started is checked
        self.needed: set[int] = set()  # commands that another lane waits for
        # By an object's identifier, the last command that uses it and the last that writes it.
        self.uses: dict[int, int] = {}
        self.writes: dict[int, int] = {}
        self.limited = False  # a started command has a time limit
        self.ended, self.since, self.began = 0, 0.0, 0.0  # how many have ended, and when the last


class Scheduler:
    def __init__(self, backend: Backend, board: Board, describe: Callable[..., Exception]) -> None:
        self._backend, self._board, self._describe = backend, board, describe
        self._lanes: dict[int, _Lane] = {}
        self.busy: list[_Lane] = []
        self._known: set[Hashable] = set()
        self._endless: set[Step] = set()  # the simulator stopped them, so they are not tried again
        self._failure: m.QueueFailure | None = None
        self._garbage: list[int] = []

    def add(self, request: m.Enqueue) -> None:
        if self._board.flags[BROKEN]:
            return
        for serial, number, template, scalars, site, limit, timed in request.commands:
            lane = self._lanes.get(number)
            if lane is None:
                lane = self._lanes[number] = _Lane(number, self._backend.new_queue())
            if lane not in self.busy:
                self.busy.append(lane)
            step = after = None
            if template:
                step = _step(template)
                after = self._conflicts(lane, step) if len(self.busy) > 1 else None
                for identifier in step.uses:
                    lane.uses[identifier] = serial
                for identifier in step.writes:
                    lane.writes[identifier] = serial
            command = serial, step, scalars, site, limit, timed, after
            lane.waiting.append(tuple.__new__(_Command, command))

    def forget(self, request: m.Forget) -> None:
        """Objects that a command still needs are freed later."""
        checked, unused, used = self._board.checked, list[int](), list[int]()
        for identifier in self._garbage + request.identifiers:
            needed = any(x.uses.get(identifier, 0) > checked[x.number] for x in self.busy)
            (used if needed else unused).append(identifier)
        self._garbage = used
        if unused:
            self._backend.forget(m.Forget(unused))

    def has_reached(self, request: m.Await) -> bool:
        """After a failure all lanes must end, so that the one error stands for all their work."""
        if not self.busy:
            return True
        if self._failure or request.lane is None:
            return False
        return self._board.checked[request.lane] >= request.serial

    def take_failure(self) -> m.QueueFailure | None:
        failure, self._failure = self._failure, None
        self._board.flags[FAILED] = 0
        self._endless.clear()
        return failure

    def advance(self) -> bool:
        """Do all that needs no waiting. Returns whether there was anything."""
        moved = False
        for lane in self.busy[:]:
            try:
                if lane.started and self._has_ended(lane):
                    self._check(lane)
                    moved = True
                if lane.waiting and not lane.paused and self.busy:
                    moved |= self._start(lane)
            except Exception as error:
                described = self._describe(error)
                self._fail(described, lane.started[-1:], not isinstance(described, m.KernelFault))
                self._confirm(lane)
            if not self.busy:
                break
            if not (lane.waiting or lane.started):
                self.busy.remove(lane)
                lane.uses.clear()
                lane.writes.clear()
                lane.needed.clear()
        if moved and self._garbage and not self._board.flags[BROKEN]:
            self.forget(m.Forget([]))
        return moved

    def _conflicts(self, lane: _Lane, step: Step) -> list[tuple[_Lane, int]]:
        found = []
        for other in self.busy:
            serials = [other.writes.get(identifier, 0) for identifier in step.uses]
            serials += [other.uses.get(identifier, 0) for identifier in step.writes]
            if other is not lane and (last := max(serials)) > self._board.checked[other.number]:
                found.append((other, last))
                other.needed.add(last)
                other.paused |= bool(other.started) and other.started[-1].serial >= last
        return found

    def _start(self, lane: _Lane) -> bool:
        waiting, started, queue, board = lane.waiting, lane.started, lane.queue, self._board
        before = len(waiting)
        while waiting and not lane.paused:
            serial, step, scalars, site, limit, timed, after = command = waiting[0]
            if after and any(board.checked[other.number] < last for other, last in after):
                break
            # A line's first launch runs alone, so that most mistakes have only one suspect.
            kind = site, step and step.kind, timed
            alone = not (step and kind in self._known and queue.can_follow(step, timed))
            if alone and started:
                lane.paused = True
                break
            if step is None or step in self._endless:
                board.checked[lane.number] = waiting.popleft().serial
                continue
            if alone:
                if len(self._known) >= _MOST_KNOWN:
                    self._known.clear()
                self._known.add(kind)
            board.started[lane.number] = serial
            try:
                lane.events.append(queue.start(step, scalars, timed))
            except Exception as error:
                described = self._describe(error)
                if started:  # one of those may have crashed. If not, this one is tried again
                    lane.paused = True
                    break
                self._fail(described, [command], False)
                board.checked[lane.number] = waiting.popleft().serial
                continue
            if not started:
                lane.since = lane.began = time.monotonic()
            started.append(waiting.popleft())
            if limit:
                lane.limited = True
            if alone or serial in lane.needed or len(started) >= _MOST_UNCHECKED:
                lane.needed.discard(serial)
                lane.paused = True
        if len(waiting) < before:
            queue.flush()
        return len(waiting) < before

    def _has_ended(self, lane: _Lane) -> bool:
        if lane.queue.has_ended(lane.events[-1]):
            return True
        if lane.limited:
            self._keep_limit(lane)
        return False

    def _keep_limit(self, lane: _Lane) -> None:
        """A command's time counts from when the device was seen to be free for it."""
        now = time.monotonic()
        while lane.ended < len(lane.events) - 1 and lane.queue.has_ended(lane.events[lane.ended]):
            lane.ended += 1
            lane.since = lane.began = now
        if any(other.started and other.began < lane.began for other in self.busy):
            lane.since = now
        command = lane.started[lane.ended]
        if now - lane.since > (command.limit or math.inf):
            self._board.flags[TIMED_OUT] = command.serial
            os._exit(1)  # nothing else ends a kernel

    def _check(self, lane: _Lane) -> None:
        found = lane.queue.check()
        if lane.started[0].timed:  # as are all the others, then
            for command, span in zip(lane.started, lane.queue.spans(lane.events), strict=True):
                self._board.note_span(command.serial, span)
        if found:
            step, stray = found
            array = step.request.arguments[stray.argument].identifier
            writers = [c for c in lane.started if c.step and array in c.step.writes]
            writers.sort(key=lambda command: command.step is not step)
            launches = [c for c in writers if c.step and type(c.step.request) is m.RunKernel]
            self._fail(stray, launches, not stray.contained)
        self._confirm(lane)

    def _confirm(self, lane: _Lane) -> None:
        if self._board.flags[BROKEN]:
            return
        if lane.started:
            self._board.checked[lane.number] = lane.started[-1].serial
        lane.started, lane.events = [], []
        lane.paused, lane.limited, lane.ended = False, False, 0

    def _fail(self, cause: Any, suspects: list[_Command], fatal: bool) -> None:
        if fatal or self._failure is None:
            self._failure = m.QueueFailure(cause, [command.serial for command in suspects])
        if isinstance(cause, m.KernelFault) and cause.timed_out:
            self._endless.update(command.step for command in suspects if command.step)
        self._board.flags[FAILED] = 1
        if fatal:
            self._board.flags[BROKEN] = 1
            self.busy = []


@functools.lru_cache(1024)
def _step(template: bytes) -> Step:
    return Step(pickle.loads(template))
