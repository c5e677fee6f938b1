"""A pull request's security check. One ticket serves every round, so there is one comment."""

from collections.abc import Sequence
from contextlib import suppress

from ratchet.contracts.card import Card
from ratchet.contracts.security import CheckRequest
from ratchet.errors import InputError
from ratchet.settings.load import Settings
from ratchet_dispatch.outbound.forge import Pull
from ratchet_dispatch.tickets.ticket import Check, Ticket
from ratchet_dispatch.workflow.admission import blank_ticket, described_card

_DORMANT_SECONDS = 14 * 86_400  # A new installation does not comment on every old pull request.


def is_due(pull: Pull, earlier: Sequence[Ticket], settings: Settings, now: float) -> bool:
    """Whether it has opened or moved. An event can come twice, or after a later one."""
    if not settings.check_pulls or pull.updated_at.timestamp() < now - _DORMANT_SECONDS:
        return False
    if (ticket := _checking(earlier)) is None:
        return True
    has_moved = (pull.head, pull.target_branch) != (ticket.pull.head, ticket.pull.target_branch)
    return has_moved and pull.updated_at >= ticket.pull.updated_at


def next_round(pull: Pull, earlier: Sequence[Ticket], now: float) -> Ticket:
    fresh = blank_ticket(pull, now)
    ticket = _checking(earlier) or fresh
    if ticket.check and pull.updated_at < ticket.pull.updated_at:  # A label's event came late.
        check = Check(round=ticket.check.round + 1, request=ticket.check.request)
        return ticket.but(check=check)
    request = CheckRequest(remote=pull.remote, card=_card(pull))
    check = Check(round=ticket.check.round + 1 if ticket.check else 1, request=request)
    return ticket.but(pull=fresh.pull, check=check)


def _checking(tickets: Sequence[Ticket]) -> Ticket | None:
    return next((ticket for ticket in tickets if ticket.check), None)


def _card(pull: Pull) -> Card | None:
    """A card can only make the check stricter. A run is where a bad one is explained."""
    with suppress(InputError):
        return described_card(pull)
    return None
