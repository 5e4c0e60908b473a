"""Other things that OpenCL leaves undefined."""

from .._simulator.events import Fault
from .._simulator.explaining import explain_fault
from .evidence import Evidence, clusters
from .finding import Finding
from .watch import Tally


def find_undefined(evidence: Evidence, faults: list[Tally[Fault]]) -> list[Finding]:
    findings = []
    for tally, *others in clusters(faults, _same_bug):
        fault = tally.first
        what, cure = explain_fault(fault)
        kind = "out-of-bounds" if fault.kind == "component" else "undefined"
        array = fault.region.name if fault.region else None
        lines = [other.first.site.line for other in others]
        findings.append(evidence.finding_of(tally, kind, what, cure, array=array, related=lines))
    return findings


def _same_bug(tally: Tally[Fault]) -> list[object]:
    fault = tally.first
    return [(fault.kind, fault.region or fault.site.line, fault.facts.get("cure"))]
