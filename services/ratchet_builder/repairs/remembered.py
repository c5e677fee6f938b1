"""Tries remembered fixes. Each is verified like any other patch."""

from collections.abc import Sequence
from dataclasses import replace

from ratchet.concurrency import off_loop
from ratchet.contracts.card import Card
from ratchet.contracts.findings import Diagnostic
from ratchet.contracts.learning import Fix
from ratchet.errors import InputError
from ratchet_builder.attempts.history import Candidate
from ratchet_builder.context.failure_trace import leads
from ratchet_builder.peers.judge import JudgeClient
from ratchet_builder.peers.learning import LearningClient
from ratchet_builder.repairs.protocol import Patcher
from ratchet_builder.repairs.rewrites import Remembered
from ratchet_builder.repairs.signatures import exact_signature, fingerprint, general_signature
from ratchet_gates.inspection import Gates
from ratchet_gates.limits.card import breaches

_MOST_PATCHES = 2
_MOST_SIGNATURES = 20


def signatures_of_task(gates: Gates) -> list[str]:
    """Where a card names no test, the red ones may be another task's, so its words count too."""
    words = () if gates.card.tests else (gates.card.wording,)
    errors = [result.as_diagnostic() for result in leads(gates)][:_MOST_SIGNATURES]
    return [fingerprint(exact_signature(error), *words) for error in errors]


async def remembered_patch(learning: LearningClient, judge: JudgeClient) -> Candidate | None:
    """An earlier run's whole patch, if it is accepted here too."""
    gates, fixes = judge.gates, await learning.fixes(signatures_of_task(judge.gates))
    newest_rule = max((rule.time for rule in learning.rules), default=0)
    suitable = [
        f for f in fixes if f.time > newest_rule and _answers(f, gates.card, learning.task.slug)
    ]
    for fix in suitable[:_MOST_PATCHES]:
        description = learning.describe(fix)
        learning.offered.add(description)
        try:
            state = await off_loop(judge.workspace.patched, fix.patch.encode())
        except InputError:
            continue
        if breaches(gates.card, gates.baseline, state):
            learning.offered.remove(description)  # This card forbids it, which is not its fault.
            continue
        await judge.progress.stage(f"Trying without a model: {description}")
        if (found := await judge.examine(state)).is_accepted:
            return replace(found, repairs=(description,))
    return None


async def remembered_patchers(
    learning: LearningClient, errors: Sequence[Diagnostic]
) -> list[Patcher]:
    fixes = await learning.fixes([s for s in map(general_signature, errors) if s])
    return [
        Remembered(fix.signatures, fix.rewrite, learning.describe(fix), learning.offered)
        for fix in fixes
        if fix.rewrite
    ]


def _answers(fix: Fix, card: Card, slug: str) -> bool:
    """Not if the card asks for more than the remembered one, or has been edited since."""
    if fix.card is None or (fix.slug == slug and fix.card.wording != card.wording):
        return False
    return _demands(card) <= _demands(fix.card)


def _demands(card: Card) -> set[str]:
    contracts = card.model_dump_json(include={"kind", "interfaces", "data_model", "feature_flag"})
    return {*card.goals[1:], *card.non_goals, *card.constraints, *card.acceptance, contracts}
