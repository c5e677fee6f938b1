"""Makes a run's ticket. The card and the commit are frozen here."""

from collections.abc import Sequence
from typing import Any

from ratchet.cards import slug_for
from ratchet.contracts.runs import Asked, RunRequest
from ratchet_dispatch.tickets.ticket import Ticket
from ratchet_dispatch.workflow.cards import objections

_NOTHING = Asked()


def afresh(
    ticket: Ticket,
    earlier: Sequence[Ticket],
    asked: Asked = _NOTHING,
    by_stranger: bool = False,
    **task: Any,
) -> Ticket:
    said = asked + objections(earlier)
    remote = ticket.pull.remote.model_copy(update={"by_stranger": by_stranger})
    return ticket.but(
        run=RunRequest(remote=remote, asked=None if said == _NOTHING else said, **task)
    )


def onwards(
    ticket: Ticket, last: Ticket, earlier: Sequence[Ticket], asked: Asked = _NOTHING, **task: Any
) -> Ticket:
    """From the last run's patch, with its card and all that has been asked of it since."""
    assert last.run
    is_pushed = last.outcome and last.outcome.state == "pushed"
    continues = None if is_pushed else best_patch(last)
    before = _NOTHING if is_pushed else last.run.asked or _NOTHING
    ticket = afresh(ticket, earlier, before + asked, continues=continues, **_task_of(last) | task)
    # Only the builder that made a patch has it.
    return ticket.but(builder=last.builder if continues else None)


def carried(ticket: Ticket, last: Ticket) -> Ticket:
    assert last.run
    ticket = afresh(ticket, (), last.run.asked or _NOTHING, carries=last.run_id, **_task_of(last))
    return ticket.but(builder=last.builder, carried_from=last.id)


def best_patch(ticket: Ticket) -> str | None:
    """The run that has it. One that has ended with none leaves the patch that it began with."""
    assert ticket.run and ticket.report
    has_its_own = ticket.report.changed_files
    return ticket.run_id if has_its_own else ticket.run.continues or ticket.run.carries


def last_of(earlier: Sequence[Ticket], slug: str | None = None) -> Ticket | None:
    """The newest run that has ended, and whose card is known."""
    for ticket in reversed(earlier):
        if (run := ticket.run) and (report := ticket.report):
            known = report.slug or ((run.card or run.carries or run.continues) and run.slug)
            if known and (not slug or slug_for(slug) == known):
                return ticket
    return None


def _task_of(ticket: Ticket) -> dict[str, Any]:
    assert ticket.run and ticket.run.remote and ticket.report
    return {
        "card": ticket.run.card,
        "slug": ticket.report.slug or ticket.run.slug,
        "by_stranger": ticket.run.remote.by_stranger,
    }
