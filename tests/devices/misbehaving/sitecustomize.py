"""Makes the real driver misbehave, in each process that has this folder on its path."""

import os
from types import SimpleNamespace

import pyopencl as cl

FAULT = os.environ["DRIVER_FAULT"]
real_buffer, real_platforms, real_profile = cl.Buffer, cl.get_platforms, cl.Event.profile.fget


def copying_buffer(context, flags, size=0, hostbuf=None):
    if flags & cl.mem_flags.USE_HOST_PTR:
        flags ^= cl.mem_flags.USE_HOST_PTR | cl.mem_flags.COPY_HOST_PTR
    return real_buffer(context, flags, size, hostbuf)


def in_ticks(event):
    names = "queued", "start", "end"
    return SimpleNamespace(**{n: getattr(real_profile(event), n) * 3 // 125 for n in names})


class Twin:
    """Another platform, with the same name and devices."""

    def __init__(self, platform):
        self.platform = platform

    def __getattr__(self, name):
        return getattr(self.platform, name)


match FAULT:
    case "copies":
        cl.Buffer = copying_buffer
    case "ticks":
        cl.Event.profile = property(in_ticks)
    case "no clock":
        cl.Event.profile = SimpleNamespace(queued=0, start=2, end=3)
    case "missing":
        cl.get_platforms = list
    case "crash":
        cl.get_platforms = os.abort
    case "twins":
        twins = [Twin(platform) for platform in dict.fromkeys(real_platforms())]
        cl.get_platforms = lambda: [*real_platforms(), *twins]
