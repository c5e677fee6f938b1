"""Folds results into a verdict. Nothing else makes one, and this knows no check by name."""

from collections.abc import Sequence

from ratchet.contracts.findings import Diagnostic
from ratchet.contracts.judging import FixStep, Judgement
from ratchet.text import clip
from ratchet_judge.evidence.protocol import Doubt, Failed, Passed, Result

_LISTED = 5


def decide(results: Sequence[Result]) -> Judgement:
    """One failure rejects, one doubt asks for a person, and acceptance needs a ground."""
    if errors := [result.error for result in results if isinstance(result, Failed)]:
        return _rejected(errors)
    if doubts := [result for result in results if isinstance(result, Doubt)]:
        return _doubted(sorted(doubts, key=lambda doubt: not doubt.is_suspicion))
    if grounds := tuple(result.ground for result in results if isinstance(result, Passed)):
        return Judgement(decision="accept", verdict="accepted", reasons=grounds)
    return _doubted([Doubt("No evidence was gathered.")])


def _rejected(errors: Sequence[Diagnostic]) -> Judgement:
    lines = [clip(" ".join(str(error).split()), 300) for error in errors]
    more = [f"And {len(lines) - _LISTED} more."] if len(lines) > _LISTED else []
    first_in_file = {e.path: line for e, line in zip(errors[::-1], lines[::-1], strict=True)}
    return Judgement(
        decision="revise",
        verdict="rejected",
        reasons=(*lines[:_LISTED], *more),
        root_cause=lines[0],
        minimal_fix=f"Resolve the {errors[0].gate} gate's first error.",
        fix_plan=tuple(FixStep(path=p, action=line) for p, line in sorted(first_in_file.items())),
    )


def _doubted(doubts: Sequence[Doubt]) -> Judgement:
    is_suspect = any(doubt.is_suspicion for doubt in doubts)
    remedies = [doubt.remedy for doubt in doubts if doubt.remedy and not is_suspect]
    actions = remedies or [f"Settle this doubt. {doubt.reason}" for doubt in doubts]
    return Judgement(
        decision="revise" if remedies else "reject",
        verdict="needs_review",
        reasons=tuple(doubt.reason for doubt in doubts),
        root_cause=doubts[0].reason,
        minimal_fix=actions[0],
        fix_plan=tuple(FixStep(action=action) for action in actions),
    )
