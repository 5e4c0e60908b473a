"""Inside a worker: run queued commands, in order within a slot and side by side across slots.

Nothing here waits for the device, so that the worker goes on reading requests. From time to time a
slot pauses until its commands have ended, and checks the margins. Only then do they count as
finished, for the parent and for the commands of other slots that need their arrays.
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
from .backend import Backend, DeviceQueue, Template
from .board import BROKEN, FAILED, TIMED_OUT, Board

_MOST_UNCHECKED = 256  # also keeps a driver's own queue from filling up, which would block us
_MOST_KNOWN = 4096


class _Command(NamedTuple):
    serial: int
    template: Template | None  # None is a marker
    scalars: list[bytes]
    site: int
    limit: float | None
    timed: bool
    after: "list[tuple[_Slot, int]] | None"


class _Slot:
    def __init__(self, number: int, queue: DeviceQueue) -> None:
        self.number, self.queue = number, queue
        self.waiting: deque[_Command] = deque()
        self.started: list[_Command] = []
        self.events: list[Any] = []
        self.paused = False  # it starts nothing until what it has started is checked
        self.needed: set[int] = set()  # commands that another slot waits for
        # By an object's identifier, the last command that uses it and the last that writes it.
        self.uses: dict[int, int] = {}
        self.writes: dict[int, int] = {}
        self.limited = False  # a started command has a time limit
        self.ended, self.since, self.began = 0, 0.0, 0.0  # how many have ended, and when the last


class Scheduler:
    def __init__(self, backend: Backend, board: Board, describe: Callable[..., Exception]) -> None:
        self._backend, self._board, self._describe = backend, board, describe
        self._slots: dict[int, _Slot] = {}
        self.busy: list[_Slot] = []
        self._known: set[Hashable] = set()
        self._endless: set[Template] = (
            set()
        )  # the simulator stopped them, so they are not tried again
        self._failure: m.QueueFailure | None = None
        self._garbage: list[int] = []

    def add(self, request: m.Enqueue) -> None:
        if self._board.flags[BROKEN]:
            return
        for serial, number, pickled, scalars, site, limit, timed in request.commands:
            slot = self._slots.get(number)
            if slot is None:
                slot = self._slots[number] = _Slot(number, self._backend.new_queue())
            if slot not in self.busy:
                self.busy.append(slot)
            template = after = None
            if pickled:
                template = _template(pickled)
                after = self._conflicts(slot, template) if len(self.busy) > 1 else None
                for identifier in template.uses:
                    slot.uses[identifier] = serial
                for identifier in template.writes:
                    slot.writes[identifier] = serial
            command = serial, template, scalars, site, limit, timed, after
            slot.waiting.append(tuple.__new__(_Command, command))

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
        """After a failure all slots must end, so that the one error stands for all their work."""
        if not self.busy:
            return True
        if self._failure or request.slot is None:
            return False
        return self._board.checked[request.slot] >= request.serial

    def take_failure(self) -> m.QueueFailure | None:
        failure, self._failure = self._failure, None
        self._board.flags[FAILED] = 0
        self._endless.clear()
        return failure

    def advance(self) -> bool:
        """Do all that needs no waiting. Returns whether there was anything."""
        moved = False
        for slot in self.busy[:]:
            try:
                if slot.started and self._has_ended(slot):
                    self._check(slot)
                    moved = True
                if slot.waiting and not slot.paused and self.busy:
                    moved |= self._start(slot)
            except Exception as error:
                described = self._describe(error)
                self._fail(described, slot.started[-1:], not isinstance(described, m.KernelFault))
                self._confirm(slot)
            if not self.busy:
                break
            if not (slot.waiting or slot.started):
                self.busy.remove(slot)
                slot.uses.clear()
                slot.writes.clear()
                slot.needed.clear()
        if moved and self._garbage and not self._board.flags[BROKEN]:
            self.forget(m.Forget([]))
        return moved

    def _conflicts(self, slot: _Slot, template: Template) -> list[tuple[_Slot, int]]:
        found = []
        for other in self.busy:
            serials = [other.writes.get(identifier, 0) for identifier in template.uses]
            serials += [other.uses.get(identifier, 0) for identifier in template.writes]
            if other is not slot and (last := max(serials)) > self._board.checked[other.number]:
                found.append((other, last))
                other.needed.add(last)
                other.paused |= bool(other.started) and other.started[-1].serial >= last
        return found

    def _start(self, slot: _Slot) -> bool:
        waiting, started, queue, board = slot.waiting, slot.started, slot.queue, self._board
        before = len(waiting)
        while waiting and not slot.paused:
            serial, template, scalars, site, limit, timed, after = command = waiting[0]
            if after and any(board.checked[other.number] < last for other, last in after):
                break
            # A line's first launch runs alone, so that most mistakes have only one suspect.
            kind = site, template and template.kind, timed
            alone = not (template and kind in self._known and queue.can_follow(template, timed))
            if alone and started:
                slot.paused = True
                break
            if template is None or template in self._endless:
                board.checked[slot.number] = waiting.popleft().serial
                continue
            if alone:
                if len(self._known) >= _MOST_KNOWN:
                    self._known.clear()
                self._known.add(kind)
            board.started[slot.number] = serial
            try:
                slot.events.append(queue.start(template, scalars, timed))
            except Exception as error:
                described = self._describe(error)
                if started:  # one of those may have crashed. If not, this one is tried again
                    slot.paused = True
                    break
                self._fail(described, [command], False)
                board.checked[slot.number] = waiting.popleft().serial
                continue
            if not started:
                slot.since = slot.began = time.monotonic()
            started.append(waiting.popleft())
            if limit:
                slot.limited = True
            if alone or serial in slot.needed or len(started) >= _MOST_UNCHECKED:
                slot.needed.discard(serial)
                slot.paused = True
        if len(waiting) < before:
            queue.flush()
        return len(waiting) < before

    def _has_ended(self, slot: _Slot) -> bool:
        if slot.queue.has_ended(slot.events[-1]):
            return True
        if slot.limited:
            self._keep_limit(slot)
        return False

    def _keep_limit(self, slot: _Slot) -> None:
        """A command's time counts from when the device was seen to be free for it."""
        now = time.monotonic()
        while slot.ended < len(slot.events) - 1 and slot.queue.has_ended(slot.events[slot.ended]):
            slot.ended += 1
            slot.since = slot.began = now
        if any(other.started and other.began < slot.began for other in self.busy):
            slot.since = now
        command = slot.started[slot.ended]
        if now - slot.since > (command.limit or math.inf):
            self._board.flags[TIMED_OUT] = command.serial
            os._exit(1)  # nothing else ends a kernel

    def _check(self, slot: _Slot) -> None:
        found = slot.queue.check()
        if slot.started[0].timed:  # as are all the others, then
            for command, span in zip(slot.started, slot.queue.spans(slot.events), strict=True):
                self._board.note_span(command.serial, span)
        if found:
            template, stray = found
            array = template.request.arguments[stray.argument].identifier
            writers = [c for c in slot.started if c.template and array in c.template.writes]
            writers.sort(key=lambda command: command.template is not template)
            launches = [
                c for c in writers if c.template and type(c.template.request) is m.RunKernel
            ]
            self._fail(stray, launches, not stray.contained)
        self._confirm(slot)

    def _confirm(self, slot: _Slot) -> None:
        if self._board.flags[BROKEN]:
            return
        if slot.started:
            self._board.checked[slot.number] = slot.started[-1].serial
        slot.started, slot.events = [], []
        slot.paused, slot.limited, slot.ended = False, False, 0

    def _fail(self, cause: Any, suspects: list[_Command], fatal: bool) -> None:
        if fatal or self._failure is None:
            self._failure = m.QueueFailure(cause, [command.serial for command in suspects])
        if isinstance(cause, m.KernelFault) and cause.timed_out:
            self._endless.update(command.template for command in suspects if command.template)
        self._board.flags[FAILED] = 1
        if fatal:
            self._board.flags[BROKEN] = 1
            self.busy = []


@functools.lru_cache(1024)
def _template(pickled: bytes) -> Template:
    return Template(pickle.loads(pickled))
