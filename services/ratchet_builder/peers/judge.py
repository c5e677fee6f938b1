"""Turns a state into a candidate, by having the judge verify its patch."""

from dataclasses import dataclass, field

from ratchet.concurrency import off_loop
from ratchet.contracts.usage import Usage
from ratchet.contracts.verifications import Verification
from ratchet.errors import EnvironmentFault, error_for
from ratchet.service.endings import Checkpoint
from ratchet.service.progress import Progress
from ratchet_builder.attempts.history import Candidate
from ratchet_builder.edits.polish import polish
from ratchet_builder.peers.judge_session import JudgeSession
from ratchet_gates.inspection import Gates
from ratchet_gates.serialization import load_inspection
from ratchet_repo.snapshot import Snapshot
from ratchet_workspace.checkout import Workspace


@dataclass
class JudgeClient:
    """The gates and workspace are the builder's own. The judge is sent nothing but patches."""

    session: JudgeSession
    gates: Gates
    workspace: Workspace
    progress: Progress
    usage: Usage = field(default_factory=Usage)
    evidence_seconds: float = 0
    unjudged: Candidate | None = None  # The state whose verification was cut short.
    _seen: dict[str, Candidate] = field(default_factory=dict)

    async def examine(self, proposed: Snapshot) -> Candidate:
        """Polish and judge an author's patch, unless it has been seen before."""
        if proposed.checksum not in self._seen:
            state = await polish(self.gates, proposed)
            self._seen[proposed.checksum] = await self.examine_as_is(state)
        return self._seen[proposed.checksum]

    async def examine_as_is(self, state: Snapshot) -> Candidate:
        patch, reached = await off_loop(self.workspace.diff, state), Checkpoint[Verification]()
        try:
            answer = await self.session.verify(patch, reached)
        finally:
            if reached.latest:
                self._account_for(state, reached.latest)
        if answer.failure:
            raise error_for(answer.failure.fault, answer.failure.message)
        if answer.judgement is None:
            raise EnvironmentFault("The verification was cancelled at the judge.")
        return _candidate(state, answer)

    def _account_for(self, state: Snapshot, answer: Verification) -> None:
        """A judged state counts only through its caller, which may yet have reasons against it."""
        self.usage += answer.report.usage
        self.evidence_seconds += answer.report.evidence_seconds
        self.unjudged = None if answer.judgement else _candidate(state, answer)


def _candidate(state: Snapshot, answer: Verification) -> Candidate:
    if answer.gates is None:
        raise EnvironmentFault("The judge gave no results of its gates.")
    return Candidate(
        state,
        load_inspection(answer.gates),
        answer.evidence,
        answer.judgement,
        answer.report,
        answer.suspicions,
    )
