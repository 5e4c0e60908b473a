"""Measured figures as text. Each is a number and then a unit, so that one pattern can hide them."""

from collections.abc import Iterable, Sequence
from html import escape
from itertools import takewhile

from ..._base import markup
from ..._base.words import listed
from ..._devices.device import Device

SIMULATED = (
    "This ran on the simulator, so its times mean nothing. To time a kernel, choose a CPU or a GPU "
    "with %cl_device."
)
CACHES = "Arrays that fit in a cache can beat the bandwidth ceiling, which is that of main memory."
# Room for any figure, so that the titles do not move from one run to the next.
_WIDTHS = {"time": 8, "speed-up": 11, "kernel time": 18, "bandwidth": 26, "arithmetic": 29}


def figure(value: float) -> str:
    """Three significant digits, and never an exponent."""
    rounded = float(f"{value:.3g}")
    for least, decimals in (100, 0), (10, 1), (0.1, 2):
        if rounded >= least:
            return f"{rounded:,.{decimals}f}"
    return f"{rounded:.4f}" if rounded else "0"


def duration(seconds: float) -> str:
    for unit, scale in ("s", 1.0), ("ms", 1e-3), ("µs", 1e-6):
        if seconds >= 0.9995 * scale:
            return f"{figure(seconds / scale)} {unit}"
    return f"{seconds * 1e9:.0f} ns" if seconds else "0 s"


def bandwidth(rate: float) -> str:
    return f"{figure(rate / 1e9)} GB/s"


def flop_rate(rate: float) -> str:
    return f"{figure(rate / 1e9)} GFLOP/s"


def share(fraction: float) -> str:
    return f"{fraction:.0%}" if fraction >= 0.0995 else f"{fraction:.1%}"


def ratio(factor: float) -> str:
    return f"{figure(factor)}×"


def device_names(devices: Iterable[Device | None]) -> str:
    return listed(dict.fromkeys(device.name for device in devices if device))


def shortened(text: str, length: int) -> str:
    line = " ".join(text.split())
    return line if len(line) <= length else line[: length - 1] + "…"


def told_apart(texts: Sequence[str], length: int) -> list[str]:
    """Shortened, but never cut where one differs from another."""
    lines = [" ".join(text.split()) for text in texts]
    cut = [shortened(line, length) for line in lines]
    result = []
    for line, short in zip(lines, cut, strict=True):
        alike = {other for other, its in zip(lines, cut, strict=True) if its == short}
        if len(alike) > 1:
            same = takewhile(lambda column: len(set(column)) == 1, zip(*alike, strict=False))
            head, shared = line[: length // 4], len(list(same))
            start = max(line.rfind(" ", 0, shared) + 1, shared - length // 2, len(head))
            short = shortened(f"{head}…{line[start:]}", length)
        result.append(short)
    return result


def text_table(rows: Sequence[Sequence[str]]) -> str:
    header, *body = rows
    return markup.text_table([[title.ljust(_WIDTHS.get(title, 0)) for title in header], *body])


def html_table(rows: Sequence[Sequence[str]]) -> str:
    header, *body = rows
    return markup.table(header, ([escape(cell) for cell in row] for row in body))


def warning_html(text: str) -> str:
    return markup.card(markup.coloured(text, markup.AMBER), markup.AMBER)
