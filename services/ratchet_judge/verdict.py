"""Folds results into a verdict. Nothing else makes one, and this knows no check by name."""

from collections.abc import Sequence

from ratchet.contracts.findings import Concern, Diagnostic
from ratchet.contracts.judging import FixStep, Judgement
from ratchet.text import clip
from ratchet_judge.evidence.protocol import Doubt, Failed, Passed, Result

_LISTED = 5


def decide(results: Sequence[Result]) -> Judgement:
    """One failure rejects, one doubt asks for a person, and acceptance needs a ground."""
    if errors := [result.error for result in results if isinstance(result, Failed)]:
        return _rejected(errors)
    grounds = [result for result in results if isinstance(result, Passed)]
    doubts = [result for result in results if isinstance(result, Doubt)]
    is_baseless = any(doubt.is_baseless for doubt in doubts)
    basis = next((ground.basis for ground in grounds if not is_baseless), None)
    if doubts or not grounds:
        ordered = sorted(doubts, key=lambda doubt: not doubt.suspicion)
        doubted = _doubted(ordered or [Doubt("No evidence was gathered.")])
        return doubted.model_copy(update={"basis": basis})
    reasons = tuple(result.ground for result in grounds)
    return Judgement(decision="accept", verdict="accepted", reasons=reasons, basis=basis)


def _rejected(errors: Sequence[Diagnostic]) -> Judgement:
    lines = [clip(" ".join(str(error).split()), 300) for error in errors]
    more = [f"And {len(lines) - _LISTED} more."] if len(lines) > _LISTED else []
    first_in_file = {e.path: line for e, line in zip(errors[::-1], lines[::-1], strict=True)}
    return Judgement(
        decision="revise",
        verdict="rejected",
        reasons=(*lines[:_LISTED], *more),
        concerns=tuple(
            Concern(cause=f"the {error.gate} gate", text=line, path=error.path, line=error.line)
            for error, line in zip(errors[:_LISTED], lines, strict=False)
        ),
        root_cause=lines[0],
        minimal_fix=f"Resolve the {errors[0].gate} gate's first error.",
        fix_plan=tuple(FixStep(path=p, action=line) for p, line in sorted(first_in_file.items())),
    )


def _doubted(doubts: Sequence[Doubt]) -> Judgement:
    is_suspect = any(doubt.suspicion for doubt in doubts)
    remedies = [doubt.remedy for doubt in doubts if doubt.remedy and not is_suspect]
    actions = remedies or [f"Settle this doubt. {doubt.reason}" for doubt in doubts]
    return Judgement(
        decision="revise" if remedies else "reject",
        verdict="needs_review",
        reasons=tuple(doubt.reason for doubt in doubts),
        concerns=tuple(
            Concern(
                cause=d.cause,
                text=d.reason,
                path=d.path,
                line=d.line,
                settled_by=d.settled_by or d.remedy,
                remedy=d.remedy.removeprefix(d.reason).strip() or d.undoing,
            )
            for d in doubts
        ),
        root_cause=doubts[0].reason,
        minimal_fix=actions[0],
        fix_plan=tuple(FixStep(action=action) for action in actions),
    )
