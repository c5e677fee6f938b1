"""What a patch may not touch: the card's limits, the base's tests and the gates' settings."""

from ratchet.contracts.card import Card
from ratchet_gates.baseline.measure import Baseline
from ratchet_gates.limits.added_tests import keeps_every_test, keeps_inline_tests
from ratchet_gates.limits.tool_config import changes_a_gate
from ratchet_repo.projects.file_roles import INSTALLED, matches
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.languages import family_of

_NEVER = INSTALLED | {".agent", ".gitmodules", ".gitattributes"}


def breaches(card: Card, baseline: Baseline, state: Snapshot) -> list[str]:
    """Each begins with the cause, so that it survives being cut short for a model."""
    return [problem for path in state.changes if (problem := _breach(card, baseline, state, path))]


def _breach(card: Card, baseline: Baseline, state: Snapshot, path: str) -> str | None:
    base, is_test = baseline.base, baseline.is_test(path)
    if _NEVER.intersection(path.split("/")):
        return f"Protected file: {path}"
    if matches(card.allow_test_changes, path):
        return None
    if changes_a_gate(baseline.environments, state, path):
        return f"Test and tool configuration may not change (see allowTestChanges): {path}"
    if is_test and base.has(path):
        may_grow = baseline.holds_tests(path) or path.endswith(".snap")
        keeps_tests = may_grow and keeps_every_test(state, path)
    else:
        keeps_tests = keeps_inline_tests(state, path)
    if not keeps_tests:
        return f"Existing tests may not change (see allowTestChanges): {path}"
    is_free = is_test and (family_of(path) or not base.has(path))
    if card.allowed_paths and not (is_free or matches(card.allowed_paths, path)):
        return f"Outside the card's allowedPaths: {path}"
    return None
