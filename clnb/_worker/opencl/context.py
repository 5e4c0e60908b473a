"""Find a device and make a context on it that keeps what the driver reports."""

import ctypes
import inspect
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pyopencl as cl

from ..messages import Partition
from .pocl_cpu import name_unknown_cpu

_Notify = ctypes.CFUNCTYPE(None, ctypes.c_char_p, ctypes.c_void_p, ctypes.c_size_t, ctypes.c_void_p)


def find_device(platform: Any, index: int, partitions: Sequence[Partition]) -> Any:
    device = platform.get_devices()[index]
    name_unknown_cpu(device)
    for properties, which in partitions:
        device = device.create_sub_devices(list(properties))[which]
    return device


def _loader() -> ctypes.CDLL:
    """The library that PyOpenCL calls."""
    if sys.platform != "win32":
        # A search in its extension module goes on to the libraries that this needs.
        return ctypes.CDLL(inspect.getfile(cl.Context))
    # Its wheel has a renamed copy. A build from conda or from source has loaded OpenCL.dll.
    bundled = Path(cl.__file__).parents[1].glob("pyopencl.libs/opencl*.dll")
    return ctypes.CDLL(str(next(bundled, "OpenCL.dll")))


class DriverContext:
    """PyOpenCL cannot pass an error callback, so the context is made through ctypes."""

    def __init__(self, device: Any) -> None:
        self.notices: list[str] = []
        self._callback = _Notify(
            lambda text, *_: self.notices.append(text.decode(errors="replace"))
        )
        library = _loader()
        library.clCreateContext.restype = ctypes.c_void_p
        properties = (ctypes.c_ssize_t * 3)(cl.context_properties.PLATFORM, device.platform.int_ptr)
        devices = (ctypes.c_void_p * 1)(device.int_ptr)
        self.status = ctypes.c_int()
        pointer = library.clCreateContext(
            properties, 1, devices, self._callback, None, ctypes.byref(self.status)
        )
        self.handle: Any = cl.Context.from_int_ptr(pointer, retain=False) if pointer else None
