"""Choose the current device."""

import functools
import os
import re
import threading
from collections.abc import Callable

from .._base.display import Notice, announce
from .._base.errors import DeviceError
from .._base.words import listed
from .._worker.client import WorkerEnded
from .._worker.messages import ChosenByPyOpenCL
from .device import Device, address_of, facts_of, is_own_simulator
from .platforms import ask_new_worker, flaw_of, how_to_get_a_driver, platforms, problem_with
from .session import how_it_ended

TYPES = ("gpu", "accelerator", "cpu", "simulator")  # best first
_current: Device | None = None
_choosing = threading.RLock()
_callbacks: list[Callable[[Device], None]] = []


def devices(
    type: str | None = None,
    platform: str | None = None,
    extension: str | None = None,
    where: Callable[[Device], object] | None = None,
) -> list[Device]:
    """The devices that match, best first."""
    if type is not None and type.lower() not in TYPES:
        raise DeviceError(f"There is no device type {type!r}. The types are {listed(TYPES)}.")
    matching = [
        device
        for entry in platforms()
        for device in entry.devices
        if (type is None or device.type == type.lower())
        and (platform is None or platform.lower() in _platform_words(device))
        and (extension is None or extension in device.extensions)
        and (where is None or where(device))
    ]
    return sorted(matching, key=_rank)


def current_device() -> Device:
    """The device that kernels run on, unless they were built with `device=`."""
    global _current
    if _current is None:
        with _choosing:
            _current = _current or _default_device()
    return _current


def use(spec: Device | str) -> Device:
    """Make a device current: a `Device`, a type such as "gpu", or part of a name."""
    global _current
    device = find(spec)
    with _choosing:
        changed, _current = device != _current, device
    if changed:
        for callback in _callbacks[:]:
            callback(device)
    return device


def on_change(callback: Callable[[Device], None]) -> Callable[[], None]:
    """Call back when `use` switches device. Returns the function that cancels this."""
    _callbacks.append(callback)
    return lambda: _callbacks.remove(callback) if callback in _callbacks else None


def find(spec: Device | str) -> Device:
    """The working device that a spec names."""
    candidates = [spec] if isinstance(spec, Device) else matching(spec)
    # One with a flaw comes after every other. Few are tried, since that takes time.
    for objection in _why_not_default, problem_with:
        for device in candidates:
            if not objection(device):
                _warn_once(device)
                return device
    raise DeviceError(f"{candidates[0].name} does not work. {problem_with(candidates[0])}")


def matching(spec: str) -> list[Device]:
    if not isinstance(spec, str):
        raise DeviceError(f'Name a device with a Device or a string such as "gpu", not {spec!r}.')
    words = spec.strip().lower()
    found = [device for device in devices() if device.name.lower() == words]
    numbered = None if found else re.fullmatch(r"(.+):(\d+)", words)
    if numbered:
        words = numbered[1]
    if words in TYPES:
        found = devices(type=words)
    elif not found:
        found = devices(where=lambda d: words in f"{d.name.lower()} {_platform_words(d)}")
    if numbered:
        found = found[int(numbered[2]) :][:1]
    elif words == "simulator":  # clnb's own: another must not take its place in silence
        found = found[:1]
    if not found:
        raise DeviceError(f"No device matches {spec!r}. {_what_there_is()}")
    if len(found) > 1 and words not in TYPES:
        choices = (f"{device.name} ('{words}:{place}')" for place, device in enumerate(found))
        raise DeviceError(f"{spec!r} is ambiguous: it matches {listed(choices)}.")
    return found


@functools.cache
def _warn_once(device: Device) -> None:
    if flaw := flaw_of(device):
        announce(Notice(flaw))


def _rank(device: Device) -> tuple[int, bool, bool]:
    shares_memory = bool(facts_of(device).host_unified_memory)
    return TYPES.index(device.type), not is_own_simulator(device), shares_memory


def _platform_words(device: Device) -> str:
    return device.platform.lower() + (" pocl" if "PoCL" in address_of(device).version else "")


def _what_there_is() -> str:
    if all(map(is_own_simulator, devices())):
        return f"There is only clnb's simulator. {how_to_get_a_driver()}"
    return f"The devices are {listed(f'{d.name} ({d.type})' for d in devices())}."


def _default_device() -> Device:
    for variable, choose in ("CLNB_DEVICE", find), ("PYOPENCL_CTX", _as_pyopencl_would):
        if spec := os.environ.get(variable):
            try:
                return choose(spec)
            except DeviceError as error:
                raise DeviceError(f"{variable} is set to {spec!r}. {error}") from None
    problems = [f"{p.name}: {p.problem}" for p in platforms() if p.crashed]
    ranked = devices()
    device = next((one for one in ranked if not _why_not_default(one)), None)
    passed_over = ranked[: ranked.index(device) if device else None]
    problems += filter(None, map(_why_not_default, passed_over))
    if device:
        if device.type == "simulator":
            slow = "Using clnb's simulator" if is_own_simulator(device) else f"Using {device.name}"
            slow += ", which is slow, because no GPU or CPU driver works."
            announce(Notice("\n".join([slow, *(problems or [how_to_get_a_driver()])])))
        elif problems:
            announce(Notice("\n".join([f"Using {device.name}.", *problems])))
        return device
    raise DeviceError(
        "\n".join(
            ["No OpenCL device works.", *problems, how_to_get_a_driver(), "%cl_doctor says more."]
        )
    )


def _why_not_default(device: Device) -> str | None:
    if problem := problem_with(device):
        return problem
    flaw = flaw_of(device)
    return flaw and f"{flaw} To use it all the same, run clnb.use({device.name!r})."


def _as_pyopencl_would(spec: str) -> Device:
    """PYOPENCL_CTX counts platforms in the loader's order, so ask PyOpenCL itself."""
    try:
        choice = ask_new_worker({}, ChosenByPyOpenCL())
    except WorkerEnded as ended:
        raise DeviceError(f"Loading the drivers, PyOpenCL {how_it_ended(ended)}") from None
    for device in devices():
        if (address_of(device).identity, address_of(device).index) == choice:
            return find(device)
    raise DeviceError(f"PyOpenCL says: {choice}. {_what_there_is()}")
