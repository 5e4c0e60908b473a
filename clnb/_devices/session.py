"""A device's worker: started when needed, replaced when it dies, used by one thread at a time."""

import threading
from collections import OrderedDict
from collections.abc import Mapping
from typing import Any

from .._base.errors import DeviceError
from .._worker.channel import DriverFailure
from .._worker.process import Worker, WorkerEnded
from .drivers import Address
from .error_codes import explain
from .staging import Staging

START_SECONDS = 60
_LOADED_PROGRAMS = 48
# NVIDIA's cache answers with an empty log, so a warning would show only once.
_WORKER_ENV = {"CUDA_CACHE_DISABLE": "1", "OPENBLAS_NUM_THREADS": "1"}


class Session:
    """Use as `with session as worker:`. Tools pass `env` to get a worker of their own."""

    staging: Staging

    def __init__(self, name: str, address: Address, env: Mapping[str, str] | None = None) -> None:
        self._name, self._address = name, address
        self.belongs_to_tool = env is not None
        self._env = {**_WORKER_ENV, **address.driver.env, **(env or {})}
        self._lock = threading.RLock()
        self._worker: Worker | None = None
        self._programs: OrderedDict[tuple[str, str], int] = OrderedDict()

    def __enter__(self) -> Worker:
        self._acquire()
        try:
            if self._worker is None or not self._worker.alive:
                return self._start()
            return self._worker
        except BaseException:
            self._lock.release()
            raise

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._lock.release()
        if isinstance(error, DriverFailure | WorkerEnded):
            raise self._device_error(error) from None

    @property
    def running(self) -> Worker | None:
        return self._worker if self._worker is not None and self._worker.alive else None

    def call(self, operation: str, *arguments: Any) -> Any:
        with self as worker:
            return worker.call(operation, *arguments, timeout=START_SECONDS)

    def close(self) -> None:
        if self._worker is not None:
            self._worker.kill()

    def loaded_program(self, text: str, options: str) -> int | None:
        identifier = self._programs.get((text, options))
        if identifier is not None:
            self._programs.move_to_end((text, options))
        return identifier

    def keep_program(self, text: str, options: str, identifier: int) -> None:
        assert self._worker
        replaced = self._programs.pop((text, options), None)
        if replaced is not None:
            self._worker.release(replaced)
        self._programs[text, options] = identifier
        if len(self._programs) > _LOADED_PROGRAMS:
            self._worker.release(self._programs.popitem(last=False)[1])

    def _acquire(self) -> None:
        try:
            self._lock.acquire()
        except KeyboardInterrupt:
            # Stop reaches only the main thread, but the endless kernel may be a widget's.
            if self._lock.acquire(timeout=0.5):
                self._lock.release()
            else:
                self.close()
            raise

    def _start(self) -> Worker:
        self.close()
        self._worker = None
        worker, address = Worker(self._env), self._address
        try:
            worker.call(
                "open", address.platform, address.index, address.partitions, timeout=START_SECONDS
            )
        except (DriverFailure, WorkerEnded) as error:
            worker.kill()
            raise self._device_error(error) from None
        self._worker, self.staging = worker, Staging(worker)
        self._programs.clear()
        return worker

    def _device_error(self, error: DriverFailure | WorkerEnded) -> DeviceError:
        if isinstance(error, DriverFailure):
            return DeviceError(f"On {self._name}, {explain(error)}")
        return DeviceError(f"The driver of {self._name} {how_it_ended(error)}")


def how_it_ended(ended: WorkerEnded) -> str:
    how = "did not answer" if ended.cause == "timeout" else f"crashed ({ended.cause})"
    last_words = ended.messages.strip().splitlines()[-4:]
    return "\n".join([f"{how}.", *last_words])
