"""What the judge has found out about one patch, however far it got."""

from dataclasses import dataclass

from ratchet.contracts.findings import Evidence
from ratchet.contracts.judging import Judgement
from ratchet.contracts.reviews import Difference, Risk
from ratchet_gates.inspection import Gates, Inspection
from ratchet_repo.snapshot import Snapshot


@dataclass(frozen=True)
class Findings:
    """With no judgement, the patch has been through the gates and no further."""

    gates: Gates
    state: Snapshot
    inspection: Inspection
    evidence: Evidence | None = None
    evidence_seconds: float = 0
    risks: tuple[Risk, ...] = ()
    differences: tuple[Difference, ...] = ()
    unchecked: tuple[str, ...] = ()  # What the checks could not look into.
    uninstalled: tuple[str, ...] = ()  # Why the patch was tested without its dependencies.
    judgement: Judgement | None = None
