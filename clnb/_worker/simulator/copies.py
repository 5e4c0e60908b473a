"""Copy between buffers, images and host memory, by the keywords of `pyopencl.enqueue_copy`."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..._simulator.builtins.image import Image

Memory = np.ndarray | Image  # a buffer or host memory is an array of bytes


def copy(target: Memory, source: Memory, where: dict[str, Any], to_host: bool) -> None:
    if isinstance(target, Image) or isinstance(source, Image):
        into, out_of = _with_an_image(target, source, where)
    elif "region" in where:
        names = ("host", "buffer") if to_host else ("buffer", "host")
        names = ("dst", "src") if "dst_origin" in where else names
        into, out_of = (
            _box(end, where[f"{name}_origin"], where["region"], where[f"{name}_pitches"])
            for end, name in zip((target, source), names, strict=True)
        )
    else:
        into, out_of = target[where.get("dst_offset", 0) :], source[where.get("src_offset", 0) :]
        count = where.get("byte_count", len(into if to_host else out_of))
        into, out_of = into[:count], out_of[:count]
    into[...] = out_of


def _with_an_image(target: Memory, source: Memory, where: dict[str, Any]) -> list[np.ndarray]:
    pixel = next(end.format.size for end in (target, source) if isinstance(end, Image))
    width, height, depth = where["region"]
    region = width * pixel, height, depth
    boxes = []
    for end, keyword in (target, "dest_origin"), (source, "src_origin"):
        if isinstance(end, Image):
            x, y, z = where.get(keyword) or where["origin"]
            row = end.size[0] * pixel
            boxes.append(_box(end.data, (x * pixel, y, z), region, (row, row * end.size[1])))
        else:
            row = region[0]
            boxes.append(_box(end, (where.get("offset", 0), 0, 0), region, (row, row * height)))
    return boxes


def _box(
    memory: np.ndarray, origin: Sequence[int], region: Sequence[int], pitches: Sequence[int]
) -> np.ndarray:
    """The first axis of `origin` and `region` counts bytes."""
    strides = (1, *pitches)
    start = sum(at * stride for at, stride in zip(origin, strides, strict=True))
    return np.ndarray(tuple(region[::-1]), np.uint8, memory.data, start, strides[::-1])
