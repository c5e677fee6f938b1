"""What the security gate's report means for a patch."""

from collections.abc import Iterable
from dataclasses import replace

from ratchet.contracts.security import CheckReport
from ratchet_gates.inspection import Inspection
from ratchet_gates.security_scan import as_diagnostic, doubts_in, errors_in
from ratchet_judge.evidence.protocol import Doubt, Result


def with_security(inspection: Inspection, report: CheckReport) -> Inspection:
    if any(error.gate in ("limits", "syntax") for error in inspection.errors):
        # No later gate counts for such a state. A secret in it must still be known of.
        secrets = [finding for finding in report.findings if finding.check == "secrets"]
        return replace(inspection, errors=(*inspection.errors, *map(as_diagnostic, secrets)))
    errors = errors_in(report)
    has_decided = errors or not doubts_in(report)
    return replace(
        inspection,
        errors=(*inspection.errors, *errors),
        gates_run=(*inspection.gates_run, "security") if has_decided else inspection.gates_run,
        not_checked=(*inspection.not_checked, *report.not_checked),
    )


def as_doubts(unsettled: Iterable[str]) -> list[Result]:
    return [
        Doubt(
            f"The security gate is incomplete: {what.rstrip('.')}.",
            cause="the security gate is incomplete",
        )
        for what in unsettled
    ]
