"""`clnb.picker`: dropdowns that choose the device, above a card of its limits."""

from html import escape
from typing import Any

import ipywidgets

from .._base import markup, render
from .._base.display import Shown
from .._base.errors import DeviceError
from .._devices.device import Device, address_of
from .._devices.platforms import Platform, platforms
from .._devices.properties import distinct
from .._devices.selection import current_device, on_change, use
from .._devices.tables import limits_markup, title_of


def picker() -> "Picker":
    """Dropdowns for the platform and the device. Picking one is the same as `clnb.use`."""
    return Picker()


class Picker(Shown):
    """What `clnb.picker` returns. It appears when it is the last expression of a cell."""

    def __init__(self) -> None:
        named = [(p.name if p.devices else f"{p.name} (unusable)", p) for p in platforms()]
        self._platform = _dropdown("Platform", _numbered(named))
        self._device = _dropdown("Device", [])
        self._card = ipywidgets.HTML()
        self._box = ipywidgets.VBox([self._platform, self._device, self._card])
        self._rearranging = False
        self._current: Device | None = None
        self._problem = ""
        try:
            self._follow(current_device())
        except DeviceError as error:
            self._show(self._platform.value, None, str(error))
        self._platform.observe(self._on_platform, "index")
        self._device.observe(self._on_device, "index")
        on_change(self._follow)

    def _follow(self, device: Device) -> None:
        self._current = device
        self._show(_platform_of(device), device, "")

    def _show(self, platform: Platform | None, device: Device | None, problem: str) -> None:
        choices = list(platform.devices) if platform else []
        if device is not None and device not in choices:
            choices.append(device)  # a sub-device
        self._rearranging = True  # so that these changes do not count as picking
        try:
            self._platform.value = platform
            self._device.options = _numbered([(title_of(d), d) for d in choices])
            self._device.value = device
            self._device.disabled = not choices
        finally:
            self._rearranging = False
        self._problem = problem
        self._card.value = _cards(self._current, problem)
        render.update_saved(self._box, self)

    def _on_platform(self, change: Any) -> None:
        if self._rearranging:
            return
        _, platform = self._platform.options[change.new]
        if self._current is not None and _platform_of(self._current) == platform:
            self._follow(self._current)
        elif platform.devices:
            self._pick(platform.devices[0])
        else:
            self._show(platform, None, f"{platform.name} cannot be used. {platform.problem}")

    def _on_device(self, change: Any) -> None:
        if not self._rearranging and change.new is not None:
            _, device = self._device.options[change.new]
            self._pick(device)

    def _pick(self, device: Device) -> None:
        self._card.value = markup.card(markup.muted(f"Starting {device.name}…"), markup.MUTED)
        try:
            self._follow(use(device))
        except DeviceError as error:
            self._show(_platform_of(device), device, str(error))


def _dropdown(description: str, options: list[tuple[str, Any]]) -> ipywidgets.Dropdown:
    layout = {"width": "min(98%, 560px)"}
    return ipywidgets.Dropdown(description=description, options=options, layout=layout)


def _numbered(options: list[tuple[str, Any]]) -> list[tuple[str, Any]]:
    """Tells apart two cards of one model, or two versions of one driver."""
    labels = distinct([label for label, _ in options])
    return list(zip(labels, (value for _, value in options), strict=True))


def _platform_of(device: Device) -> Platform:
    return next(p for p in platforms() if p.identity == address_of(device).identity)


def _cards(device: Device | None, problem: str) -> str:
    cards = ""
    if problem:
        cards += markup.card(markup.lines(problem), markup.RED)
    if device is not None:
        cards += markup.card(
            f"Kernels {'still ' if problem else ''}run on <b>{escape(title_of(device))}</b>"
            + limits_markup(device),
            markup.BLUE,
        )
    return markup.block(f'<div style="line-height: 1.4">{cards}</div>')


@render.text.register
def _text(view: Picker) -> str:
    lines = [view._problem] if view._problem else []
    if view._current is not None:
        lines.append(f"Kernels run on {title_of(view._current)}")
        lines.append(markup.text_table(list(view._current.limits().items())))
    return "\n".join(lines)


@render.html.register
def _html(view: Picker) -> str:
    return _cards(view._current, view._problem)


@render.widget.register
def _widget(view: Picker) -> ipywidgets.Widget:
    return view._box
