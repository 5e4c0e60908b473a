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
from .drivers import Address
from .error_codes import explain
from .staging import Staging

START_SECONDS = 60
_LOADED_PROGRAMS = 48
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
        self._kernel: RunKernel | None = None  # the one that is running

    def __enter__(self) -> Worker:
        self._take_turn()
        try:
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
        identifier = worker.new_id()
        number = worker.send(Compile(identifier, text, for_driver), marked=True)
        try:
            log, kernels = self._wait_or_leave(worker, number, limit, "The build was stopped.")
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

    def run_kernel(self, request: RunKernel, timeout: float | None, marked: bool) -> Any:
        """The caller has entered the session. If this raises `Stopped`, the worker is gone."""
        worker = self._worker
        assert worker
        number, self._kernel = worker.send(request, marked), request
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
            worker.kill(f"{request.name} was stopped")
            raise
        finally:
            self._kernel = None

    def close(self) -> None:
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
        kernel, worker = self._kernel, self._worker
        if kernel is None or worker is None:
            return
        deadline = time.monotonic() + (_GRACE_FOR_ARRAYS if worker.holds_arrays else _GRACE)
        while self._kernel is kernel:
            if time.monotonic() > deadline:
                return worker.kill(f"{kernel.name} was stopped")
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
            worker.release(replaced)
        self._programs[key] = identifier
        if len(self._programs) > _LOADED_PROGRAMS:
            worker.release(self._programs.popitem(last=False)[1])

    def _after_error(self, error: BaseException) -> None:
        if self._worker is not None:
            self._worker.abandon()
            if isinstance(error, Stopped):
                self._worker.kill("a transfer hung and was stopped")
                stop.raise_if_requested(f"{self._name} did not answer, so its driver was ended.")
        if isinstance(error, DriverFailure):
            raise DeviceError(f"On {self._name}, {explain(error)}") from None
        if isinstance(error, WorkerEnded):
            raise DeviceError(f"The driver of {self._name} {how_it_ended(error)}") from None


def how_it_ended(ended: WorkerEnded) -> str:
    how = "did not answer" if ended.cause == "timeout" else f"crashed ({ended.cause})"
    last_words = ended.messages.strip().splitlines()[-4:]
    return "\n".join([f"{how}.", *last_words])
