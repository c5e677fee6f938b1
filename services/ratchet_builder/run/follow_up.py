"""An earlier patch was written for an earlier card, and does not answer what has been added."""

from dataclasses import replace
from pathlib import Path

from ratchet.cards import load_card
from ratchet.contracts.card import Card
from ratchet.contracts.judging import FixStep
from ratchet.text import clip
from ratchet_builder.attempts.history import Candidate
from ratchet_workspace.artifacts.read import runs_in


def asked_since(card: Card, patch: bytes, runs: Path) -> tuple[str, ...]:
    """Since the first run that had this patch: a later one may have given up on the rest."""
    first = next((run for run in reversed(runs_in(runs)) if run.patch == patch), None)
    then = set(_statements(load_card(first.folder / "card.json") if first else card))
    return tuple(statement for statement in _statements(card) if statement not in then)


def unfinished(earlier: Candidate, asked: tuple[str, ...]) -> Candidate:
    """However the judge finds the patch, an author must look at it again."""
    if not (asked and earlier.judgement) or earlier.inspection.errors:
        return earlier
    reasons = tuple(f"The patch was written before this was asked: {clip(a, 300)}" for a in asked)
    steps = tuple(FixStep(action=f"Keep what is done, and do this too: {one}") for one in asked)
    held = {"verdict": "needs_review", "reasons": reasons, "basis": None}
    judgement = earlier.judgement.model_copy(
        update=held | {"decision": "revise", "fix_plan": steps}
    )
    return replace(earlier, judgement=judgement, report=earlier.report.model_copy(update=held))


def _statements(card: Card) -> list[str]:
    told = (*card.goals, *card.acceptance, *card.constraints, *card.non_goals, card.context)
    return [" ".join(statement.split()) for statement in told if statement.strip()]
