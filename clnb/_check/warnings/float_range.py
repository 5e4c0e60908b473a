"""A float that is converted, while the kernel runs, to an integer type too small for it."""

import functools
import re
from collections.abc import Iterator

import numpy as np

from ..._simulator.events import Observer, Setting
from ..._simulator.flow import Flow, Site
from ..._simulator.lanes import Lanes
from ..._simulator.values import Value, split
from ..dataflow import builtin
from ..finding import Finding
from ..float_constants import NAMES, Integer, converts_to
from .run import Case, Run, number
from .uses import onward

_BITS = {name: bits for bits, name in NAMES.items()}
_CONVERT = re.compile(rf"convert_(u?)({'|'.join(_BITS)})(\d*)(_rt\w)?")
_ROUNDINGS = {"_rte": np.rint, "_rtp": np.ceil, "_rtn": np.floor}


@functools.lru_cache(32)
def _watched(flow: Flow) -> dict[Site, Integer]:
    found = {}
    for site in flow.sites:
        if to := converts_to(site):
            found[site] = to
        elif call := _CONVERT.fullmatch(builtin(site)):
            found[site] = Integer(_BITS[call[2]], not call[1])
    return found


class RangeWatch(Observer):
    result_sites = staticmethod(_watched)

    def __init__(self) -> None:
        self.cases: list[tuple[Case, Integer]] = []

    def start(self, setting: Setting) -> None:
        self._sites = dict(_watched(setting.flow))

    def result(self, site: Site, lanes: Lanes, operands: list[Value], value: Value) -> None:
        to = self._sites.get(site)
        if to is None or (given := split(operands[0])[0]).dtype.kind != "f":
            return
        rounding = _ROUNDINGS.get(builtin(site)[-4:])
        if np.any(lost := ~to.holds(rounding(given) if rounding else given)):
            self.cases.append((Case.first(lost, site, lanes, [given], value), to))
            del self._sites[site]


def unfit_floats(run: Run, watch: RangeWatch) -> Iterator[Finding]:
    for case, to in watch.cases:
        uses = onward(run.evidence.data, case.site, through=())
        if uses and all(builtin(use) == "select" for use in uses):
            continue
        given, call = case.operands[0], _CONVERT.fullmatch(builtin(case.site))
        if call:
            better = f"convert_{to.name}{call[3]}_sat{call[4] or ''}"
            cure = f'Write "{better}" in place of "{call[0]}"'
        else:
            cure = f'Convert it with "convert_{to.name}_sat(...)" in place of a cast'
        gives = "0 for NaN" if np.isnan(given) else "the nearest value that fits"
        yield run.warning(
            "float-to-integer",
            case,
            f"{run.who(case)} converts {number(given)} to {to.a_name}, and it does not fit. The "
            "result differs from one device to another",
            f"{cure}. That gives {gives} on every device.",
        )
