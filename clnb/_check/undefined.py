"""Other things that OpenCL leaves undefined."""

from .._simulator.events import Fault
from .._simulator.explaining import explain_fault
from .evidence import Evidence, clusters
from .finding import Finding
from .watch import Tally


def find_undefined(evidence: Evidence, faults: list[Tally[Fault]]) -> list[Finding]:
    findings = []
    for tally, *others in clusters(faults, _same_bug):
        what, cure = explain_fault(tally.first)
        message = (
            f"{evidence.who(tally.item)} {what}{evidence.and_more(tally.count(), tally.exact)}"
        )
        site, region = tally.first.site, tally.first.region
        findings.append(
            evidence.finding(
                "out-of-bounds" if tally.first.kind == "component" else "undefined",
                site.line,
                message,
                cure,
                item=tally.item,
                site=site,
                array=region.name if region else None,
                related=[other.first.site.line for other in others],
            )
        )
    return findings


def _same_bug(tally: Tally[Fault]) -> list[object]:
    fault = tally.first
    return [(fault.kind, fault.region or fault.site.line, fault.facts.get("cure"))]
