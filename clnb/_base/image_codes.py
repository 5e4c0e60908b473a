"""OpenCL's names and codes for image formats and samplers."""

import numpy as np

# In the order of their codes, which are consecutive.
_ORDER_NAMES = (
    "R A RG RA RGB RGBA BGRA ARGB INTENSITY LUMINANCE Rx RGx RGBx DEPTH DEPTH_STENCIL "
    "sRGB sRGBx sRGBA sBGRA ABGR"
)
_TYPE_NAMES = (
    "SNORM_INT8 SNORM_INT16 UNORM_INT8 UNORM_INT16 UNORM_SHORT_565 UNORM_SHORT_555 "
    "UNORM_INT_101010 SIGNED_INT8 SIGNED_INT16 SIGNED_INT32 UNSIGNED_INT8 UNSIGNED_INT16 "
    "UNSIGNED_INT32 HALF_FLOAT FLOAT UNORM_INT24 UNORM_INT_101010_2"
)
ORDERS = {name: code for code, name in enumerate(_ORDER_NAMES.split(), start=0x10B0)}
TYPES = {name: code for code, name in enumerate(_TYPE_NAMES.split(), start=0x10D0)}
# The channel type that holds a dtype, by the suffix of the kernel's read_image and write_image.
CHANNEL_TYPES = {
    "uint8": {"f": "UNORM_INT8", "ui": "UNSIGNED_INT8"},
    "uint16": {"f": "UNORM_INT16", "ui": "UNSIGNED_INT16"},
    "uint32": {"ui": "UNSIGNED_INT32"},
    "int8": {"f": "SNORM_INT8", "i": "SIGNED_INT8"},
    "int16": {"f": "SNORM_INT16", "i": "SIGNED_INT16"},
    "int32": {"i": "SIGNED_INT32"},
    "float16": {"f": "HALF_FLOAT"},
    "float32": {"f": "FLOAT"},
}
HOLDS = {
    channel_type: (np.dtype(dtype), suffix)
    for dtype, by_suffix in CHANNEL_TYPES.items()
    for suffix, channel_type in by_suffix.items()
}
# A sampler's value is the bits that its CLK_ constants have in a kernel.
ADDRESSING_BITS = {"none": 0, "clamp_to_edge": 2, "clamp": 4, "repeat": 6, "mirrored_repeat": 8}
FILTER_BITS = {"nearest": 0x10, "linear": 0x20}
