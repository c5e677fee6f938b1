"""Takes a pull request or an issue in, from a poll or an event, and files what is new in it."""

from collections.abc import AsyncIterator

from ratchet.contracts import Contract
from ratchet_dispatch.outbound.calls import Call, Reply
from ratchet_dispatch.outbound.orders import Trigger
from ratchet_dispatch.outbound.pulls import Pull
from ratchet_dispatch.triggers.pull_requests import Inquiry
from ratchet_dispatch.workflow import reviews, security_checks
from ratchet_dispatch.workflow.admission import Occasion, admit
from ratchet_dispatch.workflow.leases import Leases
from ratchet_dispatch.workflow.rounds import DORMANT_SECONDS, is_news


class Inquiring(Contract):
    """Dispatch sets `call`, and n8n comes back with its `reply`, until there is no call."""

    inquiry: Inquiry
    call: Call | None = None
    reply: Reply | None = None


async def inquire(state: Inquiring, leases: Leases, now: float) -> Inquiring:
    """Nothing is marked as seen before the end, so the next poll repeats one that is given up."""
    inquiry, troubles = state.inquiry, leases.troubles
    pull = inquiry.pull
    if reply := state.reply:
        if not inquiry.is_answered_by(reply):
            doing = f"read the {inquiry.unread[0]}" if inquiry.unread else "check a permission"
            troubles.rest_forge(reply, now)
            troubles.note(f"{pull.name} inquiry", f"{doing} in {pull.repository}", reply, now)
            return Inquiring(inquiry=inquiry)
        inquiry = inquiry.told(reply, leases.settings)
    inquiry = inquiry.but(triggers=tuple([one async for one in _new(inquiry, leases, now)]))
    if call := inquiry.question(leases.settings):
        return Inquiring(inquiry=inquiry, call=None if troubles.is_forge_resting(now) else call)
    troubles.clear(f"{pull.name} inquiry")
    if inquiry.pull.is_open:
        await _conclude(inquiry, leases, now)
    return Inquiring(inquiry=inquiry)


def commits_key(pull: Pull) -> str:
    return f"{pull.name} commits {pull.head}"


async def _new(inquiry: Inquiry, leases: Leases, now: float) -> AsyncIterator[Trigger]:
    since = await leases.heard_since(inquiry.pull, now)
    for trigger in inquiry.triggers:
        is_old = trigger.words and trigger.time and trigger.time.timestamp() < since
        if not (is_old or await leases.ledger.has_seen(trigger.key)):
            yield trigger


async def _conclude(inquiry: Inquiry, leases: Leases, now: float) -> None:
    pull, ledger = inquiry.pull, leases.ledger
    if not pull.is_issue:
        await _follow_the_head(pull, leases, now)
    for trigger in inquiry.triggers:
        is_allowed = inquiry.writers.get(trigger.login)
        if trigger.slug and not (is_allowed and inquiry.has_read_commits):
            continue  # It stays unclaimed for a later event: a writer's, or the newer head's.
        if await ledger.claim(trigger.key) and is_allowed:
            writers = frozenset(filter(inquiry.writers.get, inquiry.writers))
            earlier = await ledger.of_pull(pull.name)
            for ticket in admit(trigger, Occasion(pull, earlier, inquiry.cards, writers, now)):
                await leases.file_afresh(ticket, now)
    await leases.settle(pull.name, now)
    if inquiry.has_read_commits:
        await ledger.claim(commits_key(pull))
    if inquiry.sighting:
        await ledger.claim(inquiry.sighting)


async def _follow_the_head(pull: Pull, leases: Leases, now: float) -> None:
    for ticket in await leases.ledger.around(pull.name):
        told, last_seen = ticket.reopened(pull), ticket.but(pull=ticket.moved or ticket.pull)
        is_recent = ticket.run and not ticket.opened and ticket.created_at > now - DORMANT_SECONDS
        told = told.seeing(pull) if is_recent and is_news(pull, last_seen, now) else told
        if told != ticket:
            await leases.file(told, now)
    earlier = await leases.ledger.around(pull.name)
    for kind in (reviews, security_checks):
        if kind.is_due(pull, earlier, leases.settings, now):
            await leases.file_afresh(kind.next_round(pull, earlier, now), now)
