"""What a trigger leads to: a run, an approval, or a comment that says why neither."""

import secrets
from collections.abc import Sequence
from datetime import timedelta

from ratchet.cards import card_in_markdown, slug_for
from ratchet.contracts.card import Card
from ratchet.contracts.runs import RunRequest
from ratchet.errors import InputError
from ratchet.text import decode_saved
from ratchet_dispatch.outbound.forge import Pull, Trigger
from ratchet_dispatch.tickets.ticket import Ticket

_SAME_MOMENT = timedelta(seconds=2)


def admit(trigger: Trigger, pull: Pull, earlier: Sequence[Ticket], now: float) -> Ticket:
    """A new ticket, or an earlier one of the same pull request with its approval."""
    ticket = blank_ticket(pull, now)
    if trigger.action == "approve":
        return _approve(trigger, ticket, earlier, now)
    if pull.fork and trigger.time and pull.updated_at > trigger.time + _SAME_MOMENT:
        return ticket.but(
            notice="This pull request comes from a fork, and changed between the label and "
            "Ratchet's seeing it. Look it over, then remove the label and add it back."
        )
    last = _last_run(earlier, trigger.slug) if trigger.action == "fix" else None
    is_in_a_file = trigger.slug or (last and last.run and last.run.card is None)
    try:
        card = None if is_in_a_file else described_card(pull)
    except InputError as error:
        return ticket.failed(str(error), now)
    return _with_run(ticket, card, trigger.slug, last if card or is_in_a_file else None)


def fix_of(ticket: Ticket, now: float) -> Ticket:
    """The run that a click on "Run a fix" asks for: the same card, on the same commit."""
    assert ticket.run
    return _with_run(blank_ticket(ticket.pull, now), ticket.run.card, ticket.run.slug, ticket)


def blank_ticket(pull: Pull, now: float) -> Ticket:
    # The id marks the ticket's comment, so nobody may be able to guess it.
    lean = pull.model_copy(update={"description": ""})
    return Ticket(id=secrets.token_hex(12), pull=lean, created_at=now)


def described_card(pull: Pull) -> Card | None:
    origin = "the description"
    return card_in_markdown(decode_saved(pull.description.encode(), origin), origin)


def _last_run(earlier: Sequence[Ticket], slug: str | None) -> Ticket | None:
    for ticket in reversed(earlier):
        if (
            (report := ticket.report)
            and report.slug
            and (not slug or slug_for(slug) == report.slug)
        ):
            return ticket
    return None


def _with_run(ticket: Ticket, card: Card | None, slug: str | None, last: Ticket | None) -> Ticket:
    """The card and the commit are frozen here."""
    pull, report = ticket.pull, last.report if last else None
    is_pushed = last and last.outcome and last.outcome.state == "pushed"
    continues = report.run_id if report and report.changed_files and not is_pushed else None
    run = RunRequest(
        remote=pull.remote,
        card=card,
        slug=(report and report.slug) or slug,
        continues=continues,
    )
    # Only the builder that made a patch has it.
    return ticket.but(run=run, builder=last.builder if last and continues else None)


def _approve(trigger: Trigger, answer: Ticket, earlier: Sequence[Ticket], now: float) -> Ticket:
    """A label approves only what its author could have seen: the newest run's result."""
    last = next((ticket for ticket in reversed(earlier) if ticket.run), None)
    if not (last and last.result_shown_at and trigger.time) or trigger.time < last.result_shown_at:
        why = "No result was waiting when the label was added."
    elif "push" in last.choices:
        return last.decided("push", trigger.login, now)
    elif last.decision:
        why = "The newest result has been decided on already."
    elif last.pull.fork:
        why = "Ratchet does not push to a fork. The result links to the patch."
    else:
        why = "The newest run has no patch that passed the gates."
    return answer.but(notice=f"Nothing was approved. {why}")
