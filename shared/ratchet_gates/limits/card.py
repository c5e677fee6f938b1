"""What a patch may not touch, and what more is kept from Ratchet's own authors."""

from collections.abc import Callable

from ratchet.contracts.card import Card
from ratchet_gates.baseline.measure import Baseline
from ratchet_gates.limits.added_tests import keeps_every_test, keeps_inline_tests
from ratchet_gates.limits.new_projects import founded_in, set_up_of
from ratchet_gates.limits.tool_config import changes_a_gate
from ratchet_gates.old_tests.expectations import may_edit_tests
from ratchet_repo.file_names import INSTALLED
from ratchet_repo.projects.file_roles import is_fixture, matches
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.languages import family_of

_NOT_FOR_AUTHORS = INSTALLED | {".agent", ".gitmodules", ".gitattributes"}


def refusals(card: Card, is_test: Callable[[str], bool], state: Snapshot) -> list[str]:
    """What rejects anyone's patch. Each begins with the cause, so that it survives being cut."""
    found = []
    for path in state.changes:
        is_new = not state.base.has(path)
        is_free = is_test(path) and (family_of(path) or is_new or path.endswith(".snap"))
        is_free = is_free or matches(card.allow_test_changes, path)
        if is_new and INSTALLED.intersection(path.split("/")) and not is_fixture(state, path):
            found.append(f"Protected file: {path}")
        elif card.allowed_paths and not (is_free or matches(card.allowed_paths, path)):
            found.append(f"Outside the card's allowedPaths: {path}")
    return found


def breaches(card: Card, baseline: Baseline, state: Snapshot) -> list[str]:
    """With what would send an author's patch to a person, however its tests came out."""
    free = {
        p for p in set_up_of(founded_in(state), state) if _NOT_FOR_AUTHORS.isdisjoint(p.split("/"))
    }
    found = {p: None if p in free else _breach(card, baseline, state, p) for p in state.changes}
    rest = state.only(lambda path: not found[path])
    return [*filter(None, found.values()), *refusals(card, baseline.is_test, rest)]


def _breach(card: Card, baseline: Baseline, state: Snapshot, path: str) -> str | None:
    if _NOT_FOR_AUTHORS.intersection(path.split("/")):
        return f"Protected file: {path}"
    if matches(card.allow_test_changes, path):
        return None
    if changes_a_gate(baseline.environments, state, path):
        return f"Test and tool configuration may not change (see allowTestChanges): {path}"
    if baseline.is_test(path) and baseline.base.has(path):
        may_grow = baseline.holds_tests(path) or path.endswith(".snap")
        keeps_tests = may_grow and keeps_every_test(state, path)
    else:
        keeps_tests = keeps_inline_tests(state, path)
    if keeps_tests or card.propose_test_changes or may_edit_tests(card, path):
        return None
    return f"Existing tests may not change (see allowTestChanges): {path}"
