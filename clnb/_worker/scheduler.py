"""Inside a worker: run queued commands, in order within a slot and side by side across slots.

Nothing here waits for the device, so that the worker goes on reading requests. From time to time a
slot pauses until its commands have ended, and checks the margins. Only then do they count as
finished, for the parent and for the commands of other slots that need their arrays.
"""

import functools
import time
from collections import deque
from collections.abc import Callable, Hashable
from typing import Any

from . import messages as m
from .backend import Backend, DeviceQueue
from .queue_progress import BROKEN, FAILED, TIMED_OUT, QueueProgress
from .templates import Template, template_of

_MOST_UNCHECKED = 256  # also keeps a driver's own queue from filling up, which would block us
_MOST_KINDS = 4096
_as_command = functools.partial(tuple.__new__, m.QueuedCommand)  # as `_make`, but all in C


class _Slot:
    """The worker's side of a queue."""

    def __init__(self, number: int, queue: DeviceQueue) -> None:
        self.number, self.queue = number, queue
        self.waiting: deque[m.QueuedCommand] = deque()
        self.started: list[m.QueuedCommand] = []
        self.events: list[Any] = []  # one for each started command
        self.paused = False  # it starts nothing until what it has started is checked
        # By a waiting command's serial number, the commands of other slots that must come first.
        self.comes_after: dict[int, list[tuple[_Slot, int]]] = {}
        self.needed: set[int] = set()  # commands that another slot waits for
        # By an object's identifier, the last command that uses it and the last that writes it.
        self.uses: dict[int, int] = {}
        self.writes: dict[int, int] = {}
        # For time limits.
        self.has_timeout = False  # one of the started commands has
        self.ended_count = 0  # of the started commands
        self.ready_at = 0.0  # when it became the next one's turn in this slot
        self.running_since = 0.0  # when the device was seen to be free for it


class QueueScheduler:
    def __init__(
        self, backend: Backend, progress: QueueProgress, describe: Callable[..., Exception]
    ) -> None:
        self._backend, self._progress, self._describe = backend, progress, describe
        self._slots: dict[int, _Slot] = {}
        self.busy: list[_Slot] = []
        self._kinds_seen: set[Hashable] = set()
        self._endless: set[bytes] = set()  # the simulator stopped them, so they are not tried again
        self._failures: dict[int, m.QueueFailure] = {}  # the first of each slot
        self._garbage: list[int] = []

    def add(self, request: m.Enqueue) -> None:
        if self._progress.flags[BROKEN]:
            return
        for command in map(_as_command, request.commands):
            serial, slot = command.serial, self._slots.get(command.slot)
            if slot is None:
                slot = self._slots[command.slot] = _Slot(command.slot, self._backend.new_queue())
            if slot not in self.busy:
                self.busy.append(slot)
            slot.waiting.append(command)
            if command.pickled:
                template = template_of(command.pickled)
                if len(self.busy) > 1:
                    slot.comes_after[serial] = self._conflicts(slot, template)
                for identifier in template.uses:
                    slot.uses[identifier] = serial
                for identifier in template.writes:
                    slot.writes[identifier] = serial

    def forget(self, request: m.Forget) -> None:
        """Objects that a command still needs are freed later."""
        if self._progress.flags[BROKEN]:  # a kernel may still be running
            return
        checked, unused, used = self._progress.checked, list[int](), list[int]()
        for identifier in self._garbage + request.identifiers:
            needed = any(x.uses.get(identifier, 0) > checked[x.number] for x in self.busy)
            (used if needed else unused).append(identifier)
        self._garbage = used
        if unused:
            self._backend.forget(m.Forget(unused))

    def has_reached(self, request: m.Await) -> bool:
        """After a failure all slots must end, so that the errors stand for all their work."""
        if not self.busy:
            return True
        if self._failures or request.slot is None:
            return False
        return self._progress.checked[request.slot] >= request.serial

    def take_failures(self) -> list[m.QueueFailure]:
        failures, self._failures = self._failures, {}
        self._progress.flags[FAILED] = 0
        self._endless.clear()
        return list(failures.values())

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
                is_fatal = not isinstance(described, m.KernelFault)
                self._fail(slot, described, slot.started[-1:], is_fatal)
                self._confirm(slot)
            if not self.busy:
                break
            if not (slot.waiting or slot.started):
                self.busy.remove(slot)
                slot.uses.clear()
                slot.writes.clear()
                slot.needed.clear()
        if moved and self._garbage:
            self.forget(m.Forget([]))
        return moved

    def _conflicts(self, slot: _Slot, template: Template) -> list[tuple[_Slot, int]]:
        found = []
        for other in self.busy:
            serials = [other.writes.get(identifier, 0) for identifier in template.uses]
            serials += [other.uses.get(identifier, 0) for identifier in template.writes]
            if other is not slot and (last := max(serials)) > self._progress.checked[other.number]:
                found.append((other, last))
                other.needed.add(last)
                if other.started and other.started[-1].serial >= last:
                    other.paused = True
        return found

    def _start(self, slot: _Slot) -> bool:
        waiting, started, queue, progress = slot.waiting, slot.started, slot.queue, self._progress
        count_before = len(waiting)
        while waiting and not slot.paused:
            command = waiting[0]
            serial, _, pickled, _, timeout, timed, python_line = command
            if serial in slot.comes_after:
                if any(progress.checked[x.number] < last for x, last in slot.comes_after[serial]):
                    break
                del slot.comes_after[serial]
            template = template_of(pickled) if pickled else None
            # A line's first launch runs alone, so that most mistakes have only one suspect.
            kind = python_line, template and template.kind, timed
            alone = not (
                template and kind in self._kinds_seen and queue.can_follow(template, timed)
            )
            if alone and started:
                slot.paused = True
                break
            if template is None or pickled in self._endless:
                progress.checked[slot.number] = waiting.popleft().serial
                continue
            if alone:
                if len(self._kinds_seen) >= _MOST_KINDS:
                    self._kinds_seen.clear()
                self._kinds_seen.add(kind)
            progress.started[slot.number] = serial
            try:
                slot.events.append(queue.start(template, command))
            except Exception as error:
                described = self._describe(error)
                if started:  # one of those may have crashed. If not, this one is tried again
                    slot.paused = True
                    break
                self._fail(slot, described, [command], is_fatal=False)
                progress.checked[slot.number] = waiting.popleft().serial
                continue
            if not started:
                slot.running_since = slot.ready_at = time.monotonic()
            started.append(waiting.popleft())
            if timeout:
                slot.has_timeout = True
            if alone or serial in slot.needed or len(started) >= _MOST_UNCHECKED:
                slot.needed.discard(serial)
                slot.paused = True
        moved = len(waiting) < count_before
        if moved:
            queue.flush()
        return moved

    def _has_ended(self, slot: _Slot) -> bool:
        if slot.queue.has_ended(slot.events[-1]):
            return True
        if slot.has_timeout:
            self._watch_timeout(slot)
        return False

    def _watch_timeout(self, slot: _Slot) -> None:
        now, last = time.monotonic(), len(slot.events) - 1
        while slot.ended_count < last and slot.queue.has_ended(slot.events[slot.ended_count]):
            slot.ended_count += 1
            slot.running_since = slot.ready_at = now
        if any(other.started and other.ready_at < slot.ready_at for other in self.busy):
            slot.running_since = now
        command = slot.started[slot.ended_count]
        seconds = now - slot.running_since - self._backend.timeout_slack
        if command.timeout and seconds > command.timeout:
            # Only the end of this process ends a kernel. The parent sees to that.
            self._progress.flags[TIMED_OUT] = command.serial
            self._break_off()

    def _check(self, slot: _Slot) -> None:
        found = slot.queue.check()
        if slot.started[0].timed:  # as are all the others, then
            for command, span in zip(slot.started, slot.queue.spans(slot.events), strict=True):
                self._progress.note_span(command.serial, span)
        if found:
            watched, stray = found
            array = watched.work.arguments[stray.argument].identifier
            templates = [(command, template_of(command.pickled)) for command in slot.started]
            writers = [(c, t) for c, t in templates if t.is_launch and array in t.writes]
            suspects = [command for command, template in writers if template.work == watched.work]
            suspects += [command for command, template in writers if template.work != watched.work]
            self._fail(slot, stray, suspects, is_fatal=not stray.contained)
        self._confirm(slot)

    def _confirm(self, slot: _Slot) -> None:
        if self._progress.flags[BROKEN]:
            return
        if slot.started:
            self._progress.checked[slot.number] = slot.started[-1].serial
        slot.started, slot.events = [], []
        slot.paused, slot.has_timeout, slot.ended_count = False, False, 0

    def _fail(
        self, slot: _Slot, cause: Exception, suspects: list[m.QueuedCommand], is_fatal: bool
    ) -> None:
        if is_fatal:
            self._failures.clear()
            self._break_off()
        serials = [command.serial for command in suspects]
        self._failures.setdefault(slot.number, m.QueueFailure(cause, serials))
        if isinstance(cause, m.KernelFault) and cause.timed_out:
            self._endless.update(command.pickled for command in suspects)
        self._progress.flags[FAILED] = 1

    def _break_off(self) -> None:
        self._progress.flags[BROKEN] = 1
        self.busy = []
