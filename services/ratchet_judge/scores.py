"""A judgement's scores, and its answers to the card's acceptance statements. Neither decides."""

from ratchet.contracts.card import Card
from ratchet.contracts.findings import Evidence, Gate
from ratchet.contracts.judging import Answer, Judgement, Scores
from ratchet_gates.inspection import Inspection

_SCORED_BY: dict[str, tuple[Gate, ...]] = {
    "compilation": ("syntax",),
    "tests_functional": ("tests",),
    "types": ("types",),
    "style": ("format", "lint"),
    "boundaries": ("boundaries",),
    "schema": ("schema",),
}


def scored(
    judgement: Judgement, card: Card, found: Inspection, evidence: Evidence | None, has_model: bool
) -> Judgement:
    measured = {
        score: float(not any(error.gate in gates for error in found.errors))
        for score, gates in _SCORED_BY.items()
        if not set(gates).isdisjoint(found.gates_run)
    }
    is_unsafe = any(error.gate == "security" for error in found.errors)
    # Scanners know only patterns, so a judge model may still see what they have passed.
    if is_unsafe or ("security" in found.gates_run and not has_model):
        measured["security"] = float(not is_unsafe)
    named = evidence.named_tests if evidence else ()
    acceptance = tuple(
        Answer(statement=text, status="proven" if any(t in text for t in named) else "unverified")
        for text in card.acceptance
    )
    return judgement.model_copy(update={"scores": Scores(**measured), "acceptance": acceptance})
