"""What follows for a pull request's other tickets from the state of one."""

from collections.abc import Iterator, Sequence

from ratchet.contracts.runs import Asked
from ratchet_dispatch.messages.links import Links
from ratchet_dispatch.tickets.ticket import Outcome, Ticket
from ratchet_dispatch.workflow import runs


def of_outcome(ticket: Ticket, tickets: Sequence[Ticket], now: float) -> Iterator[Ticket]:
    """Once, when the outcome is new."""
    decision, outcome, report = ticket.decision, ticket.outcome, ticket.report
    if not (decision and outcome and report):
        return
    if outcome.state == "fixing":
        asked = Asked(goals=tuple(filter(None, [decision.reason])))
        yield runs.onwards(Ticket.blank(ticket.moved or ticket.pull, now), ticket, tickets, asked)
    elif outcome.state == "rejected" and report.patch_sha256:
        for twin in tickets:
            is_same = twin.report and twin.report.patch_sha256 == report.patch_sha256
            if twin.run and is_same and twin.is_undecided:
                yield twin.but(decision=decision, outcome=outcome)


def next_of(tickets: Sequence[Ticket], links: Links, now: float) -> list[Ticket]:
    """The tickets to file for the first that has not been drawn yet. `tickets` are oldest first."""
    for index, ticket in enumerate(tickets):
        is_unstarted = ticket.run and not (ticket.started_at or ticket.result)
        if ticket.ending and is_unstarted:
            notice = "The pull request was closed before this run could start."
            found = [ticket.but(run=None, waits_for=None, notice=notice)]
        elif ticket.waits_for:
            found = _released(ticket, tickets)
        else:
            found = _overtaken(ticket, tickets[index + 1 :]) or _carried(ticket, links, now)
        if found:
            return found
    return []


def _released(ticket: Ticket, tickets: Sequence[Ticket]) -> list[Ticket]:
    """A request goes on from the patch that is on offer, so that the two do not conflict."""
    assert ticket.run
    other = next(one for one in tickets if one.id == ticket.waits_for)
    if other.review:
        return _after_its_review(ticket.but(waits_for=None), other)
    if heir := next((one for one in tickets if one.carried_from == other.id), None):
        return [ticket.but(waits_for=heir.id)]
    is_deciding = other.decision and not other.outcome
    if other.run and (not other.result or other.is_to_be_carried or is_deciding):
        return []
    free = _on_the_newest_head(ticket.but(waits_for=None), other)
    if other.run and other.is_undecided and runs.best_patch(other):
        return [runs.onwards(free, other, tickets, ticket.run.asked or Asked())]
    return [free]


def _on_the_newest_head(ticket: Ticket, other: Ticket) -> Ticket:
    assert ticket.run
    pull = ticket.moved or ticket.pull
    if other.outcome and other.outcome.state == "pushed" and pull.head == other.pull.head:
        pull = pull.but(head=other.outcome.detail)
    run = ticket.run.model_copy(update={"remote": pull.remote})
    return ticket.but(pull=pull, moved=None, run=run)


def _after_its_review(ticket: Ticket, review: Ticket) -> list[Ticket]:
    """No model is asked for what the pull request has done already."""
    if review.pull.head != ticket.pull.head:
        return [ticket]
    if (report := review.report) is None:
        return []
    if (report.verdict, report.basis) != ("accepted", "proof"):
        return [ticket]
    notice = (
        f"Nothing to do: the review of {ticket.pull.head[:10]} has accepted it for this card. "
        "If something is missing, say so in a comment that mentions Ratchet."
    )
    return [ticket.but(notice=notice, run=None)]


def _overtaken(ticket: Ticket, later: Sequence[Ticket]) -> list[Ticket]:
    """A later patch for the same task takes its place, so that an old message cannot push it."""
    if not (ticket.report and ticket.has_a_good_patch and ticket.is_undecided):
        return []
    slugs = [one.report.slug for one in later if one.report and one.has_a_good_patch]
    is_overtaken = ticket.report.slug in slugs and not ticket.pull.is_issue
    return [ticket.but(outcome=Outcome(state="replaced"))] * is_overtaken


def _carried(ticket: Ticket, links: Links, now: float) -> list[Ticket]:
    """The new ticket takes the comment over, so nothing may be on its way to that."""
    is_writing = ticket.lease or "comment" in ticket.unsure
    if not (ticket.is_to_be_carried and ticket.moved) or is_writing:
        return []
    heir = runs.carried(Ticket.blank(ticket.moved, now), ticket).but(
        comment_id=ticket.comment_id,
        comment_url=ticket.comment_url,
        earlier_patch=links.to(ticket, "diffs.patch"),
    )
    return [ticket.but(outcome=Outcome(state="carried"), is_head_checked=True), heir]
