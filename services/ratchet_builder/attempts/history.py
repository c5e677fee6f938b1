"""The states that a run has reached, and the attempts that led there."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ratchet.contracts.findings import Evidence
from ratchet.contracts.judging import Judgement
from ratchet.contracts.runs import Report
from ratchet_builder.attempts.breaker import Mark, Move, best_index
from ratchet_gates.inspection import Inspection
from ratchet_repo.snapshot import Snapshot
from ratchet_workspace.artifacts.report import NO_PATCH


@dataclass(frozen=True)
class Candidate:
    """A state of the code, with all that is known about it."""

    state: Snapshot
    inspection: Inspection
    evidence: Evidence | None = None
    judgement: Judgement | None = None
    report: Report = NO_PATCH  # The judge's part of it.
    suspicions: tuple[str, ...] = ()  # Those that reading the patch raises, even under red gates.
    reformatted: int = 0  # The lines of the model's that the formatter had to change.
    repairs: tuple[str, ...] = ()  # What patchers did on the way here.
    message: str = ""  # Its author's, for the commit.

    @property
    def is_accepted(self) -> bool:
        return self.judgement is not None and self.judgement.verdict == "accepted"

    @property
    def is_suspect(self) -> bool:
        return bool(self.evidence and self.evidence.suspicions)

    @property
    def symptoms(self) -> frozenset[str]:
        errors = [f"{e.test or e.path} {e.rule} {e.message}" for e in self.inspection.errors]
        return frozenset(errors or (self.judgement.reasons if self.judgement else ()))

    @property
    def mark(self) -> Mark:
        found = self.inspection
        return Mark(found.stage, len(found.errors), self.state.checksum, self.symptoms, found.hang)

    @property
    def is_final(self) -> bool:
        """Green, and the judge asks for nothing more."""
        is_settled = self.judgement is not None and self.judgement.decision != "revise"
        return is_settled and not self.inspection.errors


@dataclass(frozen=True)
class Attempt:
    """One round, as its best candidate came out."""

    move: Move
    model: str
    parent: Candidate
    outcome: Candidate  # The parent again, if the reply was unusable.
    protocol_error: str | None = None
    candidates: int = 1
    entries: Mapping[str, Candidate] = field(default_factory=dict)  # Each author's best.
    refusals: Mapping[str, str] = field(default_factory=dict)  # Of those that have none.

    @property
    def mark(self) -> Mark:
        mark = self.outcome.mark
        return Mark(mark.stage, mark.errors, None) if self.protocol_error else mark

    @property
    def error_delta(self) -> int:
        return self.outcome.mark.errors - self.parent.mark.errors


@dataclass(frozen=True)
class History:
    """Where the attempts start from, and each one so far. Only the loop adds to it."""

    start: Candidate  # The base, or the best state of the run that this one continues.
    starts_unfinished: bool = False  # The start is the base, with tests or contracts written first.
    _attempts: list[Attempt] = field(default_factory=list, init=False)

    def add(self, attempt: Attempt) -> None:
        self._attempts.append(attempt)

    @property
    def attempts(self) -> Sequence[Attempt]:
        return self._attempts

    @property
    def marks(self) -> list[Mark]:
        return [attempt.mark for attempt in self.attempts]

    @property
    def latest(self) -> Candidate:
        return self.attempts[-1].outcome if self.attempts else self.start

    @property
    def is_over(self) -> bool:
        """An inherited patch that was left for review gets another try: that is why it is here."""
        return self.latest.is_final and (self.latest.is_accepted or bool(self.attempts))

    @property
    def best(self) -> Candidate:
        """What the run has to show. A patch that it inherited is never given up for a worse one."""
        judged = [attempt.outcome for attempt in self.attempts if attempt.outcome.judgement]
        if green := [found for found in judged if not found.inspection.errors]:
            return green[-1]  # It answers the judge's doubts about the earlier ones.
        index = best_index(self.marks)
        found = self.start if index is None else self.attempts[index].outcome
        is_inherited = bool(self.start.state.changes) and not self.starts_unfinished
        return self.start if is_inherited and self.start.mark.rank <= found.mark.rank else found
