"""Where a device array's or an image's contents are now: in a worker, on the host, or nowhere."""

import weakref
from typing import ClassVar

import numpy as np

from .._base.errors import DeviceError
from .._devices.device import Device, require_allocatable, session_for
from .._devices.unseen_failures import raise_unseen
from .._worker.client import Worker
from .events import Label
from .transfers import Job

# Not a WeakSet, whose callback is Python code and so could swallow a Stop.
_live: "set[weakref.ref[Allocation]]" = set()


def live() -> "list[Allocation]":
    """All that there are, for tools that expect a crash."""
    return [found for reference in _live.copy() if (found := reference()) is not None]


class Allocation:
    """A subclass says how its kind of memory object is made, filled and read."""

    noun: ClassVar[str]
    plain_noun: ClassVar[str]
    keeps_host_copy: ClassVar[bool] = False

    def __init__(self, nbytes: int, host: np.ndarray | None = None) -> None:
        self.nbytes, self.label = nbytes, Label(self.plain_noun)
        self.host = host  # the contents, if they are up to date here; with no worker, None is zeros
        self.device: Device | None = None
        self._worker: Worker | None = None
        self._identifier = -1
        _live.add(weakref.ref(self, _live.discard))

    def allocate(self, job: Job, identifier: int, zeroed: bool) -> None:
        raise NotImplementedError

    def upload(self, job: Job, identifier: int, contents: np.ndarray) -> None:
        raise NotImplementedError

    def download(self, job: Job, identifier: int) -> np.ndarray:
        raise NotImplementedError

    @property
    def resident(self) -> bool:
        return self._worker is not None and self._worker.alive

    @property
    def lost(self) -> bool:
        return self.host is None and self._worker is not None and not self._worker.alive

    def on(self, job: Job, overwrite: bool = False) -> int:
        """The object's id in the job's worker. With `overwrite`, its contents are dropped."""
        if self._worker is job.worker:
            return self._identifier
        if not overwrite:
            self.require_contents()
        if self.resident:
            raise DeviceError(f"This {self.noun} is in use on another device, in another thread.")
        require_allocatable(job.device, self.nbytes, f"This {self.noun}")
        identifier = job.worker.new_id(owner=self)
        job.new_bytes += self.nbytes
        try:
            self.allocate(job, identifier, self.host is None and not overwrite)
            if self.host is not None and not overwrite:
                self.upload(job, identifier, self.host)
        except BaseException:
            job.worker.release(identifier)
            raise
        self.vacate()
        self.device, self._worker, self._identifier = job.device, job.worker, identifier
        if overwrite or not self.keeps_host_copy:
            self.host = None
        return identifier

    def written(self) -> None:
        """Call before the device changes the contents."""
        self.host = None

    def require_contents(self) -> None:
        if self.lost:
            assert self._worker
            if self.device:
                session_for(self.device).finish()
            raise_unseen([self])  # a queued launch's crash is told first
            raise DeviceError(
                f"This {self.noun}'s contents were lost when {self._worker.process.ending}. Run "
                "the cell that made it again, or assign to all of it: x[...] = data."
            )

    def leave_for(self, device: Device) -> None:
        """Bring the contents to the host if they are on another device."""
        home = self.device
        if home is None or home == device:
            return
        with session_for(home).turn():
            if self.device != home:  # another thread has moved it
                return
            if not self.resident:
                session_for(home).finish()
            if self.resident and self.host is None:
                with Job(home) as job:
                    self.host = self.download(job, self.on(job))
            if not self.lost:
                self.vacate()
            self.device = None

    def vacate(self) -> None:
        if self._worker is not None:
            self._worker.release(self._identifier)
        self._worker = None
