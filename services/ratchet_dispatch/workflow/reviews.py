"""A pull request's review. One ticket serves every round, so there is one review on the forge."""

from collections.abc import Sequence
from contextlib import suppress

from ratchet.contracts.runs import Report, RunRequest
from ratchet.errors import InputError
from ratchet.settings.load import Settings
from ratchet_dispatch.outbound.pulls import Pull
from ratchet_dispatch.tickets.review import Review
from ratchet_dispatch.tickets.ticket import Ticket
from ratchet_dispatch.workflow import cards
from ratchet_dispatch.workflow.rounds import is_news


def reviewing(tickets: Sequence[Ticket]) -> Ticket | None:
    return next((ticket for ticket in tickets if ticket.review), None)


def of_head(pull: Pull, tickets: Sequence[Ticket]) -> Ticket | None:
    ticket = reviewing(tickets)
    return ticket if ticket and ticket.pull.head == pull.head else None


def report_on(pull: Pull, tickets: Sequence[Ticket]) -> Report | None:
    ticket = of_head(pull, tickets)
    return ticket.report if ticket else None


def is_due(pull: Pull, earlier: Sequence[Ticket], settings: Settings, now: float) -> bool:
    is_ours = any(one.outcome and one.outcome.detail == pull.head for one in earlier)
    return (settings.review_pulls or is_ours) and is_news(pull, reviewing(earlier), now)


def next_round(
    pull: Pull, earlier: Sequence[Ticket], now: float, is_labelled: bool = False
) -> Ticket:
    request, is_allowed = request_for(pull, earlier), is_labelled or not pull.fork
    fresh = Ticket.blank(pull, now)
    if (last := reviewing(earlier)) is None or last.review is None:
        return fresh.but(review=Review(round=1, request=request, is_allowed=is_allowed))
    is_under_way = last.run_id and not last.result
    job = f"{last.builder}/v1/runs/{last.run_id}" if is_under_way else last.review.obsolete_job
    posted = last.review.posted.but(refused=(), page=1)
    review = Review(
        round=last.review.round + 1,
        request=request,
        is_allowed=is_allowed,
        posted=posted,
        obsolete_job=job,
    )
    kept = {name: getattr(last, name) for name in ("id", "labels", "shown", "lease")}
    unsure = {step: page for step, page in last.unsure.items() if step != "start"}
    return fresh.but(review=review, unsure=unsure, **kept)


def request_for(pull: Pull, earlier: Sequence[Ticket]) -> RunRequest:
    """A card says what the pull request must do. It allows more only if a writer has run it."""
    asked = RunRequest(remote=pull.remote, reviews=True, card=cards.of_title(pull))
    runs = [ticket for ticket in earlier if ticket.run]
    with suppress(InputError):  # A run is where a bad card is explained.
        if card := cards.described_card(pull):
            is_vouched_for = any(ticket.run and ticket.run.card == card for ticket in runs)
            card = card if is_vouched_for else cards.without_permissions(card)
            return asked.model_copy(update={"card": card})
    files = [ticket.run.slug for ticket in runs if ticket.run and ticket.run.card is None]
    return asked.model_copy(update={"slug": next(filter(None, reversed(files)), None)})
