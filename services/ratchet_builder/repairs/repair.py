"""Tries the patchers on a red state, and keeps what the gates show to be better."""

from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from dataclasses import dataclass
from itertools import islice

from ratchet.contracts.findings import Diagnostic
from ratchet.errors import failure_of
from ratchet_builder.attempts.history import Candidate
from ratchet_builder.peers.judge import JudgeClient
from ratchet_builder.repairs.protocol import Mend, Patcher
from ratchet_builder.repairs.registry import patchers_for
from ratchet_builder.repairs.scene import Scene, places_of
from ratchet_gates.inspection import Gates
from ratchet_gates.limits.card import breaches
from ratchet_repo.snapshot import Snapshot

MOST_GATE_RUNS = 10
_MOST_FAULTS = 10  # That one patcher looks into, in one state.

Recall = Callable[[Sequence[Diagnostic]], Awaitable[list[Patcher]]]
"""Gives more patchers, for these errors."""


@dataclass(frozen=True)
class _Step:
    candidate: Candidate
    edits: tuple[str, ...] = ()
    needs_green: bool = False

    def then(self, mend: Mend, outcome: Candidate) -> "_Step":
        return _Step(outcome, (*self.edits, mend.description), self.needs_green or mend.needs_green)

    def beats(self, best: Candidate) -> bool:
        found = self.candidate.inspection
        if self.candidate.mark.rank >= best.mark.rank or (self.needs_green and found.errors):
            return False
        # A slow suite may have been run only in part, and "not run" is not "passed".
        tests, passed = found.tests, best.inspection.tests.having("passed")
        return all(tests.passed(result.id) or result.id in found.flaky for result in passed)


async def repair(
    candidate: Candidate, judge: JudgeClient, recall: Recall | None = None
) -> tuple[Candidate, tuple[str, ...]]:
    """The best state that needs no model, and the edits that led there.

    One fault can hide another from the same test, so an edit that only uncovers the next error
    is followed up. It stays if the edits after it bring an improvement.
    """
    patchers = patchers_for(judge.gates.executor.settings, judge.progress.note)
    best, tried, runs = _Step(candidate), set[str](), 0
    leads = [best]
    while leads:
        step = leads.pop(0)
        recalled = await recall(step.candidate.inspection.errors) if recall else []
        async for error, mend in _mends([*recalled, *patchers], judge, step.candidate):
            if mend.state.checksum in tried or mend.state.checksum == candidate.state.checksum:
                continue
            tried.add(mend.state.checksum)
            await judge.progress.stage(f"Trying without a model: {mend.description}")
            after = step.then(mend, await judge.examine(mend.state))
            if len(after.candidate.suspicions) > len(step.candidate.suspicions):
                continue  # Hiding a finding mends nothing, and must not crowd out what does.
            if after.beats(best.candidate):
                best, leads = after, [after]
            elif _has_gone(error, step.candidate, after.candidate):
                leads.append(after)
            if (runs := runs + 1) == MOST_GATE_RUNS:
                return best.candidate, best.edits
            if best is after:
                break
    return best.candidate, best.edits


async def _mends(
    patchers: Sequence[Patcher], judge: JudgeClient, candidate: Candidate
) -> AsyncIterator[tuple[Diagnostic, Mend]]:
    scene = Scene(judge.gates, candidate.state)
    for patcher in patchers:
        faults = {patcher.notice(error): error for error in candidate.inspection.errors}
        faults.pop(None, None)
        for error in islice(faults.values(), _MOST_FAULTS):
            try:
                mend = await patcher.mend(scene, error)
            except (LookupError, ValueError, RecursionError) as problem:  # A model can still try.
                await judge.progress.note(f"A patcher was passed over. {failure_of(problem)[1]}")
                continue
            if mend and _is_allowed(scene.gates, candidate.state, mend.state):
                yield error, mend


def _is_allowed(gates: Gates, before: Snapshot, after: Snapshot) -> bool:
    """Whatever the card lets a model do, a patcher changes no test that the patch has not."""
    baseline = gates.baseline
    brought_in = (path for path in after.changes if path not in before.changes)
    if after == before or not after.changes or any(map(baseline.is_test, brought_in)):
        return False
    return not breaches(gates.card, baseline, after)


def _has_gone(error: Diagnostic, before: Candidate, after: Candidate) -> bool:
    def symptom(candidate: Candidate, item: Diagnostic) -> tuple[str, ...]:
        """With the line's text, since its number moves."""
        places = places_of(item)[:1]
        code = (x for p in places for x in candidate.state.lines(p.path)[p.line - 1 : p.line])
        return (item.message, *code)

    left = {symptom(after, item) for item in after.inspection.errors}
    return symptom(before, error) not in left
