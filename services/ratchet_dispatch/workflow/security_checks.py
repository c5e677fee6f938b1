"""A pull request's security check. One ticket serves every round, so there is one comment."""

from collections.abc import Sequence
from contextlib import suppress

from ratchet.contracts.card import Card
from ratchet.contracts.security import CheckRequest
from ratchet.errors import InputError
from ratchet.settings.load import Settings
from ratchet_dispatch.outbound.pulls import Pull
from ratchet_dispatch.tickets.ticket import Check, Ticket
from ratchet_dispatch.workflow.cards import described_card
from ratchet_dispatch.workflow.rounds import is_news


def is_due(pull: Pull, earlier: Sequence[Ticket], settings: Settings, now: float) -> bool:
    return settings.check_pulls and is_news(pull, _checking(earlier), now)


def next_round(pull: Pull, earlier: Sequence[Ticket], now: float) -> Ticket:
    fresh = Ticket.blank(pull, now)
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
