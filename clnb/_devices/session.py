"""A device's worker: started when needed, replaced when it dies, used by one thread at a time."""

import contextlib
import threading
import time
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from typing import Any

from .._base import stop
from .._base.config import config
from .._base.errors import BuildError, DeviceError
from .._worker.client import Owner, Stopped, Worker, WorkerEnded
from .._worker.descriptions import Compiled
from .._worker.messages import Compile, DriverFailure, OpenDevice, Request
from .backlog import Backlog
from .drivers import DeviceAddress
from .error_codes import explain_code
from .staging import Staging
from .unseen_failures import raise_unseen, unseen
from .work import Work

START_SECONDS = 60
_BUILD_STOPPED = "The build was stopped."
_LOADED_PROGRAMS = 48
_INVALID_COMMAND_QUEUE = -36
# After Stop, a kernel gets this long to finish: longer if ending it could lose device arrays.
_GRACE, _GRACE_FOR_ARRAYS = 0.3, 2.0
_LOCK_SECONDS = 0.05  # between looks at Stop, while another thread has the device


class Session:
    """Use as `with session as worker:`, which holds Stop back until the block ends."""

    staging: Staging
    in_host_memory: bool  # kernels work in the staging memory itself

    def __init__(self, name: str, address: DeviceAddress) -> None:
        self._name, self._address = name, address
        self._lock = threading.RLock()
        self._worker: Worker | None = None
        self._programs: OrderedDict[tuple[str, str], int] = OrderedDict()
        self._programs_run: set[int] = set()  # the hashes of their keys, in this worker
        self._awaited: Work | None = None  # what a thread is waiting for, if a kernel may be in it
        self.backlog: Backlog | None = None  # once this worker has had a queue

    def __enter__(self) -> Worker:
        return self.enter(waits=True)

    def enter(self, waits: bool, arrays: Sequence[Owner] = ()) -> Worker:
        """With `waits`, the queues are finished first. Without, they are left to a later wait."""
        self._take_turn()
        try:
            if waits and self.backlog and self.backlog.entries:
                self.backlog.wait()
            if unseen:
                raise_unseen(arrays)
            return self._ready_worker()
        except BaseException as error:
            self.__exit__(None, error, None)
            raise

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        try:
            if error is not None:
                self._after_error(error)
        except BaseException as replacement:
            error = replacement
            raise
        finally:
            self._lock.release()
            stop.held.__exit__(kind, error, traceback)

    @contextlib.contextmanager
    def turn(self) -> Iterator[None]:
        """Keep other threads off the device, without starting a worker."""
        with stop.held:
            self._take_turn()
            try:
                yield
            finally:
                self.__exit__(None, None, None)

    @property
    def has_queued_work(self) -> bool:
        backlog = self.backlog
        return bool(backlog and backlog.entries)

    def ask(self, request: Request) -> Any:
        """The answer to a request that changes nothing, so that Stop need not wait for it."""
        with self as worker:
            return _call_or_leave(worker, request, START_SECONDS, "Stopped.")

    def build(self, text: str, options: str, for_driver: str) -> Compiled:
        """The caller has entered the session."""
        worker, limit = self._worker, config.build_seconds
        assert worker
        self.finish()
        raise_unseen()
        request = Compile(worker.new_id(), text, for_driver)
        try:
            compiled: Compiled = _call_or_leave(worker, request, limit, _BUILD_STOPPED)
            stop.raise_if_requested(_BUILD_STOPPED)  # a quick build can end before Stop is seen
        except WorkerEnded as ended:
            if ended.cause != "timeout":
                worker.kill("the compiler crashed")
                raise
            worker.kill("a build ran out of time")
            raise BuildError(
                f"The build was stopped after {limit:g} s. Look for a very long unrolled loop or a "
                "macro that grows very large, or raise clnb.config.build_seconds."
            ) from None
        except BaseException:
            worker.release(request.identifier)
            raise
        if compiled.kernels is not None:
            self._keep_program(worker, (text, options), request.identifier)
        return compiled

    def loaded_program(self, text: str, options: str) -> int | None:
        identifier = self._programs.get((text, options))
        if identifier is not None:
            self._programs.move_to_end((text, options))
        return identifier

    def will_run(self, text: str, options: str) -> None:
        self._programs_run.add(hash((text, options)))

    def has_run(self, text: str, options: str) -> bool:
        """If not, the program's variables have their initial values."""
        return hash((text, options)) in self._programs_run

    def wait_for_kernel(
        self, work: Work, request: Request, timeout: float | None, marks_output: bool
    ) -> Any:
        """The caller has entered the session. After Stop, a kernel that goes on is ended here."""
        worker, self._awaited = self._worker, work
        assert worker
        try:
            return worker.call(request, timeout, _grace(worker), marks_output)
        except Stopped:
            stop.raise_if_requested(self._end_by_force(worker, work.name))
            raise
        finally:
            self._awaited = None

    def queues(self) -> Backlog:
        """The caller has entered the session."""
        if self.backlog is None:
            assert self._worker
            self.backlog = Backlog(self._worker, self._lock, self._wait_for_queue)
        return self.backlog

    def send_queued(self) -> None:
        """Unless another thread is using the device: the backlog's own thread will, then."""
        with stop.held:
            if self.backlog and self._lock.acquire(False):
                try:
                    if self.backlog:
                        self.backlog.send()
                finally:
                    self._lock.release()

    def finish(self, slot: int | None = None, serial: int | None = None) -> None:
        """As `Backlog.wait`."""
        if self.has_queued_work:
            with self.turn():
                if self.backlog:
                    self.backlog.wait(slot, serial)

    def stop_queues(self) -> str | None:
        """After Stop, queued work gets the time that a kernel gets. Says so if it had to end."""
        with stop.held:
            if not self.has_queued_work:
                return None
            if not self._lock.acquire(timeout=_GRACE):
                self._stop_other_thread()
                return None
            try:
                return self._stop_backlog(self.backlog) if self.backlog else None
            finally:
                self._lock.release()

    def close(self) -> None:
        self.backlog = None
        if self._worker is not None:
            self._worker.kill()

    def _wait_for_queue(self, request: Request, name: str) -> Any:
        return self.wait_for_kernel(Work(name, b""), request, None, False)

    def _stop_backlog(self, backlog: Backlog) -> str | None:
        backlog.send()
        deadline = time.monotonic() + _grace(backlog.worker)
        while name := backlog.running():
            if time.monotonic() > deadline:
                return self._end_by_force(backlog.worker, name)
            time.sleep(0.002)
        return None

    def _end_by_force(self, worker: Worker, name: str) -> str:
        """Returns the sentence that Stop shows."""
        worker.rescue_and_kill(f"{name} was stopped")
        self.backlog = None
        return f"{name} was stopped: your NumPy arrays are unchanged{_what_is_lost(worker)}."

    def _being_written(self) -> set[object]:
        queued = self.backlog.being_written() if self.backlog else set()
        return queued | self._awaited.writes if self._awaited else queued

    def _take_turn(self) -> None:
        stop.held.__enter__()
        if self._lock.acquire(False):
            return
        while not self._lock.acquire(timeout=_LOCK_SECONDS):
            if stop.requested():
                try:
                    self._stop_other_thread()
                    stop.raise_if_requested(f"Stopped while another thread was using {self._name}.")
                finally:
                    stop.held.__exit__(None, None, None)

    def _stop_other_thread(self) -> None:
        """Stop reaches only the main thread, but the endless kernel may be a widget's."""
        if self._awaited and (worker := self._worker):
            worker.stop_within(_grace(worker))

    def _ready_worker(self) -> Worker:
        worker = self._worker
        if worker is not None and worker.alive:
            try:
                worker.settle()
                return worker
            except WorkerEnded:
                worker.kill("a build that was stopped did not end")
            except Stopped:
                stop.raise_if_requested("Stopped while the driver was finishing an earlier build.")
        if worker and self.has_queued_work:
            return worker  # dead, until a wait has said why
        return self._start()

    def _start(self) -> Worker:
        self.close()
        self._worker, address = None, self._address
        worker = Worker(address.driver.env, address.driver.worker)
        try:
            request = OpenDevice(address.platform, address.index, address.partitions)
            sentence = f"Stopped while the driver of {self._name} was starting."
            self.in_host_memory = _call_or_leave(worker, request, START_SECONDS, sentence)
        except BaseException:
            worker.kill()
            raise
        worker.being_written, worker.can_rescue = self._being_written, self.in_host_memory
        self._worker, self.staging = worker, Staging(worker)
        self._programs.clear()
        self._programs_run.clear()
        return worker

    def _keep_program(self, worker: Worker, key: tuple[str, str], identifier: int) -> None:
        if (replaced := self._programs.pop(key, None)) is not None:
            worker.release(replaced)
        self._programs[key] = identifier
        if len(self._programs) > _LOADED_PROGRAMS:
            _, oldest = self._programs.popitem(last=False)
            worker.release(oldest)

    def _after_error(self, error: BaseException) -> None:
        if self._worker is not None:
            self._worker.abandon()
            if isinstance(error, Stopped):
                self.backlog = None
                self._worker.kill("a transfer hung and was stopped")
                stop.raise_if_requested(f"{self._name} did not answer, so its driver was ended.")
        if isinstance(error, DriverFailure | WorkerEnded) and self.backlog:
            self.backlog.wait()  # a queued launch may be what broke the driver
            raise_unseen()
        if isinstance(error, DriverFailure):
            if error.code == _INVALID_COMMAND_QUEUE and self._worker:
                self._worker.kill("the driver failed")  # or every later call would fail too
            raise DeviceError(f"On {self._name}, {explain_code(error)}") from None
        if isinstance(error, WorkerEnded):
            raise DeviceError(f"The driver of {self._name} {how_it_ended(error)}") from None


def _call_or_leave(worker: Worker, request: Request, timeout: float, sentence: str) -> Any:
    """On Stop, a worker that holds arrays is left to finish, and any other is ended."""
    try:
        return worker.call(request, timeout, grace=0, marks_output=isinstance(request, Compile))
    except Stopped:
        if not worker.holds_arrays:
            worker.kill()
        stop.raise_if_requested(sentence)


def _grace(worker: Worker) -> float:
    return _GRACE_FOR_ARRAYS if worker.holds_arrays else _GRACE


def _what_is_lost(worker: Worker) -> str:
    owners = worker.owners()
    lost = sum(owner.host is None for owner in owners)
    if not lost:
        return ""
    if lost == len(owners):
        return ", but the device arrays' contents are lost"
    return f", but the contents of {lost} of the {len(owners)} device arrays are lost"


def how_it_ended(ended: WorkerEnded) -> str:
    how = "did not answer" if ended.cause == "timeout" else f"crashed ({ended.cause})"
    last_words = ended.messages.strip().splitlines()[-4:]
    return "\n".join([f"{how}.", *last_words])
