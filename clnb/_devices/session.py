"""A device's worker: started when needed, replaced when it dies, used by one thread at a time."""

import contextlib
import threading
import time
from collections import OrderedDict
from collections.abc import Iterator
from typing import Any

from .._base import stop
from .._base.config import config
from .._base.errors import BuildError, DeviceError
from .._worker.client import Stopped, Worker, WorkerEnded
from .._worker.messages import Compile, DriverFailure, Open, Request, RunKernel
from .backlog import Backlog
from .drivers import Address
from .error_codes import explain
from .staging import Staging

START_SECONDS = 60
_BUILD_STOPPED = "The build was stopped."
_LOADED_PROGRAMS = 48
_INVALID_COMMAND_QUEUE = -36
# After Stop, a kernel gets this long to finish: longer if ending it would lose device arrays.
_GRACE, _GRACE_FOR_ARRAYS = 0.3, 2.0


class Session:
    """Use as `with session as worker:`, which holds Stop back until the block ends."""

    staging: Staging
    in_host_memory: bool  # kernels work in the staging memory itself

    def __init__(self, name: str, address: Address) -> None:
        self._name, self._address = name, address
        self._lock = threading.RLock()
        self._worker: Worker | None = None
        self._programs: OrderedDict[tuple[str, str], int] = OrderedDict()
        self._programs_run: set[int] = set()  # the hashes of their keys, in this worker
        self.programs_dropped = 0  # a count, for those who keep a program's identifier
        self.running: list[str] = []  # the name of the kernel that a thread is waiting for
        self.backlog: Backlog | None = None  # once this worker has had a queue

    def __enter__(self) -> Worker:
        return self.enter(waits=True)

    def enter(self, waits: bool) -> Worker:
        """With `waits`, the queues are finished first. Without, their failure is left to a wait."""
        self._take_turn()
        try:
            if waits and self.backlog and self.backlog.busy:
                self.backlog.wait()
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

    def ask(self, request: Request) -> Any:
        """The answer to a request that changes nothing, so that Stop need not wait for it."""
        with self as worker:
            return self._wait_or_leave(worker, worker.send(request), START_SECONDS, "Stopped.")

    def build(self, text: str, options: str, for_driver: str) -> tuple[str, dict[str, Any] | None]:
        """The log, and each kernel's facts if it built. The caller has entered the session."""
        worker, limit = self._worker, config.build_seconds
        assert worker
        self.finish()
        identifier = worker.new_id()
        number = worker.send(Compile(identifier, text, for_driver), marked=True)
        try:
            log, kernels = self._wait_or_leave(worker, number, limit, _BUILD_STOPPED)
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
            worker.release(identifier)
            raise
        if kernels is not None:
            self._keep_program(worker, (text, options), identifier)
        return log, kernels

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

    def run_kernel(self, request: RunKernel, timeout: float | None, marked: bool) -> Any:
        """The caller has entered the session. If this raises `Stopped`, the worker is gone."""
        worker = self._worker
        assert worker
        return self._wait_for_kernel(worker.send(request, marked), request.name, timeout)

    def queues(self) -> Backlog:
        """The caller has entered the session."""
        assert self._worker
        if self.backlog is None:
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
        if self.backlog and self.backlog.busy:
            with self.turn():
                if self.backlog:
                    self.backlog.wait(slot, serial)

    def stop_queues(self) -> str | None:
        """After Stop, queued work gets the time that a kernel gets. Says so if it had to end."""
        backlog = self.backlog
        if not (backlog and backlog.busy):
            return None
        with stop.held:
            self.send_queued()
            deadline = time.monotonic() + _grace(backlog.worker)
            while name := backlog.running():
                if time.monotonic() > deadline:
                    backlog.worker.kill(f"{name} was stopped")
                    self.backlog = None
                    return stopped(name, backlog.worker)
                time.sleep(0.002)
        return None

    def _wait_for_queue(self, number: int, name: str) -> Any:
        assert self._worker
        try:
            return self._wait_for_kernel(number, name, None)
        except Stopped:
            self.backlog = None
            stop.raise_if_requested(stopped(name, self._worker))
            raise

    def _wait_for_kernel(self, number: int, name: str, timeout: float | None) -> Any:
        worker, self.running = self._worker, [name]
        assert worker
        deadline = timeout and time.monotonic() + timeout
        try:
            try:
                return worker.wait(number, timeout, _GRACE)
            except Stopped:
                if not worker.holds_arrays:
                    raise
                left = deadline and deadline - time.monotonic()
                return worker.wait(number, left, _GRACE_FOR_ARRAYS - _GRACE)
        except Stopped:
            worker.kill(f"{name} was stopped")
            raise
        finally:
            self.running = []

    def close(self) -> None:
        self.backlog = None
        if self._worker is not None:
            self._worker.kill()

    def _take_turn(self) -> None:
        stop.held.__enter__()
        if self._lock.acquire(False):
            return
        while not self._lock.acquire(timeout=0.05):
            if stop.requested():
                try:
                    self._end_other_kernel()
                    stop.raise_if_requested(f"Stopped while another thread was using {self._name}.")
                finally:
                    stop.held.__exit__(None, None, None)

    def _end_other_kernel(self) -> None:
        """Stop reaches only the main thread, but the endless kernel may be a widget's."""
        running, worker = self.running, self._worker
        if not running or worker is None:
            return
        deadline = time.monotonic() + _grace(worker)
        while self.running is running:
            if time.monotonic() > deadline:
                return worker.kill(f"{running[0]} was stopped")
            time.sleep(0.01)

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
        if worker and self.backlog and self.backlog.busy:
            return worker  # dead, until a wait has said why
        return self._start()

    def _start(self) -> Worker:
        self.close()
        self._worker = None
        worker, address = (
            Worker(self._address.driver.env, self._address.driver.worker),
            self._address,
        )
        try:
            number = worker.send(Open(address.platform, address.index, address.partitions))
            sentence = f"Stopped while the driver of {self._name} was starting."
            self.in_host_memory = self._wait_or_leave(worker, number, START_SECONDS, sentence)
        except BaseException:
            worker.kill()
            raise
        self._worker, self.staging = worker, Staging(worker)
        self._programs.clear()
        self._programs_run.clear()
        return worker

    def _wait_or_leave(self, worker: Worker, number: int, timeout: float, sentence: str) -> Any:
        """On Stop, a worker that holds arrays is left to finish, and any other is ended."""
        try:
            return worker.wait(number, timeout, grace=0)
        except Stopped:
            if not worker.holds_arrays:
                worker.kill()
            stop.raise_if_requested(sentence)

    def _keep_program(self, worker: Worker, key: tuple[str, str], identifier: int) -> None:
        if (replaced := self._programs.pop(key, None)) is not None:
            self.programs_dropped += 1
            worker.release(replaced)
        self._programs[key] = identifier
        if len(self._programs) > _LOADED_PROGRAMS:
            self.programs_dropped += 1
            worker.release(self._programs.popitem(last=False)[1])

    def _after_error(self, error: BaseException) -> None:
        if self._worker is not None:
            self._worker.abandon()
            if isinstance(error, Stopped):
                self.backlog = None
                self._worker.kill("a transfer hung and was stopped")
                stop.raise_if_requested(f"{self._name} did not answer, so its driver was ended.")
        if isinstance(error, DriverFailure | WorkerEnded) and self.backlog:
            self.backlog.wait()  # a queued launch may be what broke the driver
        if isinstance(error, DriverFailure):
            if error.code == _INVALID_COMMAND_QUEUE and self._worker:
                self._worker.kill("the driver failed")  # or every later call would fail too
            raise DeviceError(f"On {self._name}, {explain(error)}") from None
        if isinstance(error, WorkerEnded):
            raise DeviceError(f"The driver of {self._name} {how_it_ended(error)}") from None


def _grace(worker: Worker) -> float:
    return _GRACE_FOR_ARRAYS if worker.holds_arrays else _GRACE


def stopped(name: str, worker: Worker) -> str:
    lost = ", but the device arrays' contents are lost" if worker.holds_arrays else ""
    return f"{name} was stopped: your NumPy arrays are unchanged{lost}."


def how_it_ended(ended: WorkerEnded) -> str:
    how = "did not answer" if ended.cause == "timeout" else f"crashed ({ended.cause})"
    last_words = ended.messages.strip().splitlines()[-4:]
    return "\n".join([f"{how}.", *last_words])
