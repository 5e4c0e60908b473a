"""A DeviceArray passed for a pointer: itself, a sub-buffer of it, or a dense copy of a view."""

import numpy as np

from ..._base.errors import ArgumentError, DeviceError
from ..._building.parameters import Parameter
from ..._devices.device import facts_of
from ..._memory.buffers import View
from ..._memory.device_array import DeviceArray, view_of
from ..._memory.transfers import Job
from .argument import Argument, Message
from .numpy_arrays import NumpyArgument
from .repacking import element_shape, has_device_layout


class DeviceArgument(Argument):
    value: DeviceArray
    _stand_in: View | None = None

    def __init__(self, parameter: Parameter, value: DeviceArray) -> None:
        self.parameter, self.value, self.written = parameter, value, parameter.writable
        self.view = view = view_of(value)
        self.nbytes, self.allocations = view.nbytes, (view.storage,)
        known = view.element_shapes.get(id(parameter.ctype))
        if known is None:  # the entry holds the type, so that its id cannot be used again
            known = view.element_shapes[id(parameter.ctype)] = (
                parameter.ctype,
                _shape(parameter, value),
            )
        self.shape = known[1]

    def send(self, job: Job) -> Message:
        if not self.nbytes:
            return "value", None
        view = self.view
        try:
            identifier = view.storage.on(job)
        except DeviceError as error:
            raise DeviceError(f"{self.parameter.name} cannot be used. {error}") from None
        offset = view.layout.offset
        if view.contiguous and not offset * 8 % facts_of(job.device)["mem_base_addr_align"]:
            return "memory", identifier, offset, self.nbytes
        self._stand_in = View.fresh(view.shape, view.dtype, view.nbytes)
        self._stand_in.copy_from(job, view)
        return "memory", self._stand_in.storage.on(job), 0, self.nbytes

    def collect(self, job: Job) -> None:
        if self._stand_in is not None:
            self.view.copy_from(job, self._stand_in)

    def on_copy(self) -> Argument:
        array = self.value
        contents = np.zeros(array.shape, array.dtype) if self.view.storage.lost else array.get()
        return NumpyArgument(self.parameter, contents)


def _shape(parameter: Parameter, array: DeviceArray) -> tuple[int, ...]:
    ctype, name = parameter.ctype, parameter.name
    assert ctype
    if has_device_layout(array.shape, array.dtype, ctype):
        return element_shape(array.shape, array.dtype, ctype, name) or (1,)
    if ctype.base is None:
        cure = "Make it with the parameter's own dtype, from kernel.info().parameters."
    elif array.dtype == ctype.base:
        cure = f"Each {ctype.name} takes the room of four numbers, so give it the shape (n, 4)."
    else:
        cure = f"Make it with clnb.array(data.astype(np.{ctype.base}))."
    raise ArgumentError(
        f"{name} is a DeviceArray of {array.dtype} with shape {array.shape}, which is not the "
        f'layout of "{parameter.declaration}", and a DeviceArray is never converted. {cure}'
    )
