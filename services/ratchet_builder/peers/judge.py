"""Takes a state through the gates, the evidence and the judge."""

import time
from dataclasses import dataclass, field

from ratchet.concurrency import off_loop, together
from ratchet.contracts.jobs import Event
from ratchet.contracts.judging import JudgeRequest
from ratchet.contracts.usage import Usage
from ratchet.redaction import redact
from ratchet.service.progress import Progress
from ratchet_builder.attempts.history import Candidate
from ratchet_builder.edits.polish import polish
from ratchet_builder.peers.clients import Peers
from ratchet_gates.inspection import Gates
from ratchet_gates.security_scan import doubts_in, screen
from ratchet_judge.evidence.proof import gather_evidence
from ratchet_judge.security import with_security
from ratchet_repo.snapshot import Snapshot
from ratchet_workspace.checkout import Workspace


@dataclass
class JudgeClient:
    gates: Gates
    workspace: Workspace
    peers: Peers
    progress: Progress
    usage: Usage = field(default_factory=Usage)
    evidence_seconds: float = 0
    unjudged: Candidate | None = None  # The state in hand, in case the run is cut short.
    _seen: dict[str, Candidate] = field(default_factory=dict)

    async def examine(self, proposed: Snapshot) -> Candidate:
        """Polish and judge a model's patch, unless it has been seen before."""
        if proposed.checksum not in self._seen:
            state = await polish(self.gates, proposed)
            self._seen[proposed.checksum] = await self.examine_as_is(state)
        return self._seen[proposed.checksum]

    async def examine_as_is(self, state: Snapshot) -> Candidate:
        await self.progress.stage("Running the gates")
        inspection, security = await together(
            self.gates.inspect(state), screen(self.peers.security, self.gates, state)
        )
        inspection = with_security(inspection, security)
        self.unjudged, evidence = Candidate(state, inspection), None
        if not inspection.errors:
            await self.progress.stage("Gathering evidence")
            started = time.monotonic()
            evidence = await gather_evidence(self.gates, state, inspection)
            self.evidence_seconds += time.monotonic() - started
        settings = self.gates.executor.settings
        request = JudgeRequest(
            card=self.gates.card,
            diff=redact((await off_loop(self.workspace.diff, state)).decode(errors="replace")),
            errors=inspection.errors,
            gates_run=inspection.gates_run,
            evidence=evidence,
            security_doubts=doubts_in(security),
            min_coverage=settings.min_coverage,
            model=None if settings.judge_model == "none" else settings.judge_model,
        )
        judgement = await self.peers.judgements.result_of(request, self._relay)
        self.usage += judgement.usage
        self.unjudged = None
        return Candidate(state, inspection, evidence, judgement)

    async def _relay(self, event: Event) -> None:
        await self.progress.emit(event)
