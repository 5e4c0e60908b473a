"""Where a device array's or an image's contents are now: in a worker, on the host, or nowhere."""

import weakref
from typing import ClassVar

import numpy as np

from .._base.errors import DeviceError
from .._devices.device import Device, require_allocatable
from .._worker.process import Worker
from .transfers import Job

live: "weakref.WeakSet[Allocation]" = weakref.WeakSet()  # for tools that expect a crash


class Allocation:
    """A subclass says how its kind of memory object is made, filled and read."""

    noun: ClassVar[str]
    keeps_host_copy: ClassVar[bool] = False

    def __init__(self, nbytes: int, host: np.ndarray | None = None) -> None:
        self.nbytes = nbytes
        self.host = host  # the contents, if they are up to date here; with no worker, None is zeros
        self.device: Device | None = None
        self._worker: Worker | None = None
        self._identifier = -1
        self._release: weakref.finalize | None = None
        live.add(self)

    def allocate(self, job: Job, identifier: int, zeroed: bool) -> None:
        raise NotImplementedError

    def upload(self, job: Job, identifier: int, contents: np.ndarray) -> None:
        raise NotImplementedError

    def download(self, job: Job, identifier: int) -> np.ndarray:
        raise NotImplementedError

    @property
    def lost(self) -> bool:
        return self.host is None and self._worker is not None and not self._worker.alive

    def on(self, job: Job, overwrite: bool = False) -> int:
        """The object's id in the job's worker. With `overwrite`, its contents are dropped."""
        if self._worker is job.worker:
            return self._identifier
        if not overwrite:
            self.require_contents()
        if self._worker is not None and self._worker.alive:
            raise DeviceError(f"This {self.noun} is in use on another device, in another thread.")
        require_allocatable(job.device, self.nbytes, f"This {self.noun}")
        identifier = job.worker.new_id()
        release = weakref.finalize(self, job.worker.release, identifier)
        try:
            self.allocate(job, identifier, self.host is None and not overwrite)
            if self.host is not None and not overwrite:
                self.upload(job, identifier, self.host)
        except BaseException:
            release()
            raise
        self.vacate()
        self.device, self._worker = job.device, job.worker
        self._identifier, self._release = identifier, release
        if overwrite or not self.keeps_host_copy:
            self.host = None
        return identifier

    def written(self) -> None:
        """Call before the device changes the contents."""
        self.host = None

    def require_contents(self) -> None:
        if self.lost:
            assert self._worker
            raise DeviceError(
                f"This {self.noun}'s contents were lost when {self._worker.ending}. Run the cell "
                "that made it again, or assign to all of it: x[...] = data."
            )

    def leave_for(self, device: Device) -> None:
        """Bring the contents to the host if they are on another device."""
        if self.device is None or self.device is device or self.device == device or self.lost:
            return
        if self.host is None:
            with Job(self.device) as job:
                self.host = self.download(job, self.on(job))
        self.vacate()

    def vacate(self) -> None:
        if self._release is not None:
            self._release()
        self.device = self._worker = self._release = None
