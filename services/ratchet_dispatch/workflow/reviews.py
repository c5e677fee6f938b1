"""A pull request's review. One ticket serves every round, so there is one review on the forge."""

from collections.abc import Iterator, Sequence

from ratchet.contracts.card import Card
from ratchet.contracts.runs import Report, RunRequest
from ratchet.errors import InputError
from ratchet.settings.load import Settings
from ratchet_dispatch.messages.reviews import state_and_text
from ratchet_dispatch.outbound.pulls import Pull
from ratchet_dispatch.tickets.review import Review
from ratchet_dispatch.tickets.ticket import Ticket
from ratchet_dispatch.workflow import cards
from ratchet_dispatch.workflow.rounds import is_news

_WORST_FIRST = ("failure", "error", "pending", "success")


def reviewing(tickets: Sequence[Ticket]) -> Ticket | None:
    return next((ticket for ticket in tickets if ticket.review), None)


def of_head(pull: Pull, tickets: Sequence[Ticket]) -> Ticket | None:
    ticket = reviewing(tickets)
    return ticket if ticket and ticket.pull.head == pull.head else None


def report_on(pull: Pull, tickets: Sequence[Ticket]) -> Report | None:
    ticket = of_head(pull, tickets)
    return ticket.report if ticket else None


def is_due(pull: Pull, earlier: Sequence[Ticket], settings: Settings, now: float) -> bool:
    """`earlier` may also have the ticket of the issue that it came from."""
    is_ours = any(one.outcome and one.outcome.detail == pull.head for one in earlier)
    return (settings.review_pulls or is_ours) and is_news(pull, reviewing(earlier), now)


def next_round(
    pull: Pull, earlier: Sequence[Ticket], now: float, is_labelled: bool = False
) -> Ticket:
    review = Review(
        round=1,
        request=request_for(pull, earlier),
        note=_card_in(pull)[1],
        is_allowed=is_labelled or not pull.fork,
    )
    fresh = Ticket.blank(pull, now)
    if (last := reviewing(earlier)) is None or last.review is None:
        return fresh.but(review=review)
    is_under_way = last.run_id and not last.result
    job = f"{last.builder}/v1/runs/{last.run_id}" if is_under_way else last.review.obsolete_job
    posted = last.review.posted.but(refused=(), page=1)
    review = review.but(round=last.review.round + 1, posted=posted, obsolete_job=job)
    kept = {name: getattr(last, name) for name in ("id", "labels", "shown", "lease")}
    unsure = {step: page for step, page in last.unsure.items() if step != "start"}
    return fresh.but(review=review, unsure=unsure, **kept)


def request_for(pull: Pull, earlier: Sequence[Ticket]) -> RunRequest:
    """A card says what the pull request must do. It allows more only if a writer has run it."""
    asked = RunRequest(remote=pull.remote, reviews=True, card=cards.of_title(pull))
    runs = [(ticket.run, ticket.report) for ticket in earlier if ticket.run]
    if card := _card_in(pull)[0]:
        vouched_for = [run.card for run, _ in runs if run.remote and not run.remote.is_foreign]
        card = card if card in vouched_for else cards.without_permissions(card)
        return asked.model_copy(update={"card": card})
    # A name that no builder has found yet may be mistyped, so it does not displace one that was.
    found = [report.slug for run, report in runs if report and run.card is None]
    named = [run.slug for run, report in runs if report is None and run.card is None]
    return asked.model_copy(update={"slug": next(filter(None, (*found[::-1], *named)), None)})


def ranked(reviews: Sequence[Ticket], settings: Settings) -> Iterator[Ticket]:
    """Of one commit's reviews, those to file so that its status is the worst of the open ones."""

    def rank(ticket: Ticket) -> tuple[bool, bool, int]:
        state = state_and_text(ticket, settings)[0]
        return bool(ticket.ending), not ticket.request, _WORST_FIRST.index(state)

    speaker = min(reviews, key=rank, default=None)
    for ticket in reviews:
        if ticket.review and ticket.review.is_outranked != (ticket is not speaker):
            review = ticket.review.but(is_outranked=ticket is not speaker)
            yield ticket.but(review=review, shown={})


def _card_in(pull: Pull) -> tuple[Card | None, str]:
    try:
        return cards.described_card(pull), ""
    except InputError as error:
        return None, str(error)
