"""Reads the pixels of a `pyopencl.Image`, which lives in the user's own context."""

import numpy as np
import pyopencl as cl

from ..._base.errors import ArgumentError
from ..._devices.image_formats import from_driver
from .layout import POSITIONS


def read(image: cl.Image) -> np.ndarray:
    codes = int(image.format.channel_order), int(image.format.channel_data_type)
    (found,) = from_driver([(2, "read_only", *codes)])
    if found.dtype is None:
        raise ArgumentError(f"{found.type} pixels cannot be shown. Use UNORM_INT8 or FLOAT.")
    channels = image.element_size // found.dtype.itemsize
    region = (image.width, image.height or 1, image.depth or 1)
    values = np.empty((*reversed(region), channels), found.dtype)
    with cl.CommandQueue(image.context) as queue:
        cl.enqueue_copy(queue, values, image, origin=(0, 0, 0), region=region)
    values = values[..., POSITIONS.get(found.order.removeprefix("s"), slice(None))]
    return values if image.depth else values[0]
