"""Makes a run's ticket. The card and the commit are frozen here."""

from collections.abc import Sequence
from typing import Any

from ratchet.cards import slug_for
from ratchet.contracts.runs import Asked, RunRequest
from ratchet_dispatch.tickets.ticket import Ticket
from ratchet_dispatch.workflow.cards import objections

_NOTHING = Asked()


def afresh(
    ticket: Ticket, earlier: Sequence[Ticket], asked: Asked = _NOTHING, **task: Any
) -> Ticket:
    said = asked + objections(earlier)
    remote = task.pop("remote", ticket.pull.remote)
    return ticket.but(
        run=RunRequest(remote=remote, asked=None if said == _NOTHING else said, **task)
    )


def onwards(
    ticket: Ticket, last: Ticket, earlier: Sequence[Ticket], asked: Asked = _NOTHING, **task: Any
) -> Ticket:
    """From the last run's patch, with its card and all that has been asked of it since."""
    assert last.run and last.report
    is_pushed = last.outcome and last.outcome.state == "pushed"
    continues = last.run_id if last.report.changed_files and not is_pushed else None
    task = {"card": last.run.card, "slug": last.report.slug or last.run.slug, **task}
    before = _NOTHING if is_pushed else last.run.asked or _NOTHING
    ticket = afresh(ticket, earlier, before + asked, continues=continues, **task)
    # Only the builder that made a patch has it.
    return ticket.but(builder=last.builder if continues else None)


def carried(ticket: Ticket, last: Ticket) -> Ticket:
    assert last.run and last.report
    task = {"card": last.run.card, "slug": last.report.slug, "asked": last.run.asked}
    run = RunRequest.model_validate({"remote": ticket.pull.remote, "carries": last.run_id, **task})
    return ticket.but(run=run, builder=last.builder, carried_from=last.id)


def last_of(earlier: Sequence[Ticket], slug: str | None = None) -> Ticket | None:
    """The newest run that got as far as knowing its card."""
    for ticket in reversed(earlier):
        known = ticket.run and ticket.report and ticket.report.slug
        if known and (not slug or slug_for(slug) == known):
            return ticket
    return None
