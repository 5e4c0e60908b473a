"""An image's memory object, and copies to, from and between boxes of pixels."""

import contextlib
import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..._base import image_codes, stop
from ..._base.errors import DeviceError
from ..._devices.device import Device, facts_of, require_allocatable
from ..._worker.messages import CopyEnd, NewImage
from ..allocation import Allocation
from ..buffers import View
from ..conversion import require_convertible
from ..transfers import Job, claims
from .layout import PixelLayout

Size = tuple[int, ...]  # depth, height and width; a 2-D image has a depth of 1


class ImageStorage(Allocation):
    """`host` is as the device stores it, with the axes z, y, x and channel."""

    noun = "Image"
    plain_noun = "image"
    keeps_host_copy = True

    def __init__(
        self, layout: PixelLayout, size: Size, volume: bool, host: np.ndarray | None
    ) -> None:
        super().__init__(math.prod(size) * layout.pixel_bytes, host)
        self.layout, self.size, self.volume = layout, size, volume
        self.channel_type = next(iter(layout.channel_types.values()))

    @contextlib.contextmanager
    def job(self) -> Iterator[Job | None]:
        """A job on the device where the image is. None means that only the host has it."""
        with stop.held:
            with claims:
                if (device := self.device) is None:
                    yield None
                    return
            with Job(device, [self]) as job:
                yield job

    def store_as(self, job: Job, channel_type: str) -> None:
        """The bytes stay the same, but OpenCL needs a new object to read them in another way."""
        if channel_type != self.channel_type:
            if self.resident:
                if self.host is None:
                    self.host = self.download(job, self.on(job))
                self.vacate()
            self.channel_type = channel_type

    def allocate(self, job: Job, identifier: int, zeroed: bool) -> None:
        require_room(job.device, self.layout, self.size, self.volume)
        self.layout.require_support(job.device, self.channel_type, self.volume)
        codes = image_codes.ORDERS[self.layout.order], image_codes.TYPES[self.channel_type]
        sizes = self.size[::-1][: 3 if self.volume else 2]
        job.worker.call(NewImage(identifier, codes, sizes, self.nbytes))

    def upload(self, job: Job, identifier: int, contents: np.ndarray) -> None:
        job.write(ImageRegion.of(self).end(identifier), contents, self.label, self.size[::-1])

    def download(self, job: Job, identifier: int) -> np.ndarray:
        return ImageRegion.of(self).read(job)


@dataclass(frozen=True)
class ImageRegion:
    """A box of pixels. Arrays here have the layout and the axes of `ImageStorage.host`."""

    storage: ImageStorage
    start: Size
    size: Size

    @staticmethod
    def of(storage: ImageStorage) -> "ImageRegion":
        return ImageRegion(storage, (0, 0, 0), storage.size)

    @staticmethod
    def fresh(
        layout: PixelLayout, size: Size, volume: bool, host: np.ndarray | None = None
    ) -> "ImageRegion":
        """Without `host`, all of it must be written before any is read."""
        return ImageRegion.of(ImageStorage(layout, size, volume, host))

    @property
    def is_whole(self) -> bool:
        return self.size == self.storage.size

    @property
    def nbytes(self) -> int:
        return math.prod(self.size) * self.storage.layout.pixel_bytes

    def end(self, identifier: int) -> CopyEnd:
        return CopyEnd(identifier, origin=self.start[::-1])

    def stored(self) -> np.ndarray:
        """As `read`, from wherever the image is."""
        if (host := self.storage.host) is not None:  # read once: a live view may be drawing
            return host[self.slices].copy()
        with self.storage.job() as job:
            return self.read(job)

    def read(self, job: Job | None) -> np.ndarray:
        storage, layout = self.storage, self.storage.layout
        storage.require_contents()
        if (host := storage.host) is not None:
            return host[self.slices].copy()
        assert job
        stored = np.empty((*self.size, layout.stored_channels), layout.stored_dtype)
        job.read(self.end(storage.on(job)), stored, storage.label, self.size[::-1])
        return stored

    def write(self, job: Job | None, stored: np.ndarray) -> None:
        """Takes `stored` for its own."""
        storage = self.storage
        if self.is_whole:
            storage.host = stored
        else:
            storage.require_contents()
            if storage.host is not None:
                storage.host[self.slices] = stored
        if job and storage.resident:
            job.write(self.end(storage.on(job)), stored, storage.label, self.size[::-1])

    def copy_from(self, job: Job, source: "ImageRegion") -> None:
        """On the device. Both ends have one layout."""
        if source.storage is self.storage:  # OpenCL refuses a copy that might overlap
            between = ImageRegion.fresh(self.storage.layout, self.size, self.storage.volume)
            between.copy_from(job, source)
            source = between
        origin = source.end(source.storage.on(job))
        self.storage.store_as(job, source.storage.channel_type)
        job.copy(self._as_target(job), origin, self.storage.label, self.nbytes, self.size[::-1])

    def copy_from_array(self, job: Job, source: View) -> None:
        layout = self.storage.layout
        if not layout.is_as_given:
            pixels, dtype = source.read(job), layout.stored_dtype
            require_convertible(pixels, dtype, "The array", f"an image stored as {dtype}")
            return self.write(job, layout.stored(pixels.reshape(*self.size, -1)))
        packed = self._packed(source)
        if packed is not source:
            packed.copy_from(job, source)
        origin = CopyEnd(packed.storage.on(job), packed.layout.offset)
        job.copy(self._as_target(job), origin, self.storage.label, self.nbytes, self.size[::-1])

    def copy_to_array(self, job: Job, target: View) -> None:
        layout = self.storage.layout
        if not (layout.is_as_given and self.storage.resident):
            return target.write(job, layout.given(self.read(job)).reshape(target.shape))
        packed = self._packed(target)
        origin = self.end(self.storage.on(job))
        end = CopyEnd(packed.as_target(job), packed.layout.offset)
        job.copy(end, origin, packed.storage.label, self.nbytes, self.size[::-1])
        if packed is not target:
            target.copy_from(job, packed)

    @property
    def slices(self) -> tuple[slice, ...]:
        return tuple(slice(at, at + n) for at, n in zip(self.start, self.size, strict=True))

    def _packed(self, view: View) -> View:
        """`view` if it is a run of whole pixels, as OpenCL needs, or else a go-between."""
        between = view.stand_in()
        is_aligned = not view.layout.offset % self.storage.layout.pixel_bytes
        return view if is_aligned and view.layout.strides == between.layout.strides else between

    def _as_target(self, job: Job) -> CopyEnd:
        identifier = self.storage.on(job, overwrite=self.is_whole)
        self.storage.written()
        return self.end(identifier)


def require_room(device: Device, layout: PixelLayout, size: Size, volume: bool) -> None:
    if not facts_of(device).image_support:
        raise DeviceError(f"{device.name} has no images. Use arrays, or another device.")
    axes = ("width", "height", "depth")[: 3 if volume else 2]
    limits = [getattr(facts_of(device), f"image{len(axes)}d_max_{axis}") for axis in axes]
    sizes = size[::-1][: len(axes)]
    wanted = "×".join(map(str, sizes))
    if any(length > limit for length, limit in zip(sizes, limits, strict=True)):
        raise DeviceError(
            f"The image is {wanted}, but {device.name} allows {'×'.join(map(str, limits))}. "
            "Work on regions of it, or scale it down."
        )
    require_allocatable(device, math.prod(size) * layout.pixel_bytes, f"An image of {wanted}")
