"""Schemas stay valid, and hold the contracts that the card asks for. Start at check_contracts."""

from collections.abc import Callable
from dataclasses import dataclass, field

from ratchet.contracts.card import Card
from ratchet.contracts.findings import Diagnostic
from ratchet.settings.load import Settings
from ratchet_gates.baseline.compare import new_diagnostics
from ratchet_gates.schemas import graphql, openapi, prisma, sql
from ratchet_gates.schemas.conformity import unimplemented
from ratchet_gates.schemas.data_model import data_model_errors
from ratchet_gates.schemas.destructive_migrations import destructive_changes
from ratchet_gates.schemas.flags import flag_errors
from ratchet_gates.schemas.interfaces import interface_errors
from ratchet_gates.schemas.problems import Unchecked
from ratchet_repo.file_names import is_prose
from ratchet_repo.snapshot import Snapshot


@dataclass
class Contracts:
    """What the schema gate found."""

    errors: list[Diagnostic] = field(default_factory=list)
    not_checked: list[str] = field(default_factory=list)
    has_checked: bool = False


def check_contracts(
    card: Card, settings: Settings, is_test: Callable[[str], bool], state: Snapshot
) -> Contracts:
    found = Contracts()
    changed = [path for path in state.changes if not (is_test(path) or is_prose(path))]
    for kind in (openapi, graphql, prisma, sql):
        if paths := kind.touched(state, changed):
            before, after = (list(kind.problems(side, paths)) for side in (state.base, state))
            found.errors += new_diagnostics(before, after, state.changed_lines)
            found.has_checked = True
    found.errors += destructive_changes(card, state, changed)
    sources = [path for path in state.paths if not is_test(path)]
    for item in (*interface_errors(card, state, sources), *data_model_errors(card, state, sources)):
        if isinstance(item, Unchecked):
            found.not_checked.append(item)
        else:
            found.has_checked = True
            found.errors += [item] if item else []
    if settings.contracts_first:
        found.errors += unimplemented(card, state, sources)
    found.errors += flag_errors(card, settings, state, changed)
    found.has_checked |= bool(found.errors or card.feature_flag)
    return found
