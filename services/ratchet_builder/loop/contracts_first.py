"""The model writes the card's contracts, and they are validated, before it writes any code."""

from ratchet.concurrency import off_loop
from ratchet.contracts.findings import Diagnostic
from ratchet.errors import InputError
from ratchet.text import clip
from ratchet_builder.attempts.history import Candidate
from ratchet_builder.edits.forms import BadReply
from ratchet_builder.loop.participants import Participants
from ratchet_builder.task import RunTask
from ratchet_gates.inspection import Gates
from ratchet_gates.schemas import check_contracts
from ratchet_gates.schemas.conformity import is_contract
from ratchet_repo.snapshot import Snapshot

_TRIES = 3


class NoContracts(Exception):
    """The model wrote no valid ones. The message says what was wrong with the last."""


def wants_contracts_first(task: RunTask) -> bool:
    has_contracts = bool(task.card.interfaces or task.card.data_model)
    if task.settings.contracts_first and "contracts_first" in task.flags and not has_contracts:
        raise InputError("--contracts-first needs a card with interfaces or a dataModel.")
    return task.settings.contracts_first and has_contracts


async def write_contracts_first(start: Candidate, participants: Participants) -> Candidate:
    """A start with valid contracts, which is the same one if it has them already."""
    state, judge = start.state, participants.judge
    problem = await off_loop(_fault_in, judge.gates, state)
    for number in range(_TRIES):
        if problem is None:
            break
        try:
            reply = await participants.write_first("contract", start, problem if number else None)
            state = _contracts_of(reply.state, start.state)
            problem = await off_loop(_fault_in, judge.gates, state)
        except BadReply as refusal:
            problem = str(refusal)
    if problem:
        raise NoContracts(problem)
    written = start if state == start.state else await judge.examine(state)
    await judge.progress.stage("The contracts are valid, and are now fixed")
    return written


def _contracts_of(reply: Snapshot, start: Snapshot) -> Snapshot:
    """Any code that came along is left for its turn."""
    return start.updated({p: d for p, d in reply.changes.items() if is_contract(reply, p)})


def _fault_in(gates: Gates, state: Snapshot) -> str | None:
    """The flag and the code's conformity come later."""
    card = gates.card.model_copy(update={"feature_flag": ""})
    later = {"contracts_first": False, "flag_required": ()}
    settings = gates.executor.settings.model_copy(update=later)
    found = check_contracts(card, settings, gates.baseline.is_test, state)
    problems: list[Diagnostic | str] = [*found.errors, *found.not_checked]
    return clip("; ".join(map(str, problems)), 600) or None
