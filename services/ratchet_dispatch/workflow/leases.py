"""Hands out the tickets' steps, each to one execution at a time, and takes the replies."""

import secrets
from collections.abc import Sequence
from typing import Any, Literal

from ratchet.contracts import Contract
from ratchet.errors import InputError
from ratchet_dispatch.messages.links import Links
from ratchet_dispatch.outbound.calls import Call, Reply
from ratchet_dispatch.outbound.forge import understanding
from ratchet_dispatch.outbound.pulls import Pull
from ratchet_dispatch.tickets.store import Ledger
from ratchet_dispatch.tickets.ticket import Lane, Lease, StepName, Ticket
from ratchet_dispatch.workflow import consequences, replies, reviews, steps
from ratchet_dispatch.workflow.builders import Builders
from ratchet_dispatch.workflow.retries import Troubles
from ratchet_dispatch.workflow.step_calls import move_for

LEASE_SECONDS = 50  # The workflow gives up on a request after 20.
_CHECK_SECONDS = 30
_CLOCKS_DIFFER = 60
_DAY = 86_400
_ABANDONED_SECONDS = 14 * _DAY


class Step(Contract):
    """One call for n8n to make, under a lease."""

    name: Lane | Literal["fault", "none"]
    lease: str | None = None
    call: Call | None = None
    fault: str | None = None
    is_security: bool = False  # The security workflow takes these.


class Leases:
    """Lends out the steps that tickets owe. Every method needs the ledger's transaction."""

    def __init__(self, ledger: Ledger, links: Links) -> None:
        self.ledger, self.links, self.settings = ledger, links, links.settings
        self.troubles = Troubles()
        self._builders = Builders(self.settings.builders)

    async def file(self, ticket: Ticket, now: float) -> None:
        before = await self.ledger.get(ticket.id) if ticket.review else None
        await self._save(ticket, now)
        for commit in filter(None, {ticket.reviewed, before.reviewed if before else None}):
            for other in reviews.ranked(await self.ledger.reviews_of(commit), self.settings):
                await self._save(other, now)

    async def file_afresh(self, ticket: Ticket, now: float) -> None:
        """What failed in an earlier round does not hold up this one."""
        for name in steps.STEPS:
            self.troubles.clear(f"{ticket.id} {name}")
        await self.file(ticket, now)

    async def follow_up(self, before: Ticket, after: Ticket, now: float) -> None:
        """Files a ticket that has changed, and all that follows from that."""
        await self.file(after, now)
        if after.builder and after.result and not before.result:
            self._builders.freed(after.builder, now)
        if after.outcome != before.outcome:
            tickets = await self.ledger.of_pull(after.pull.name)
            for ticket in consequences.of_outcome(after, tickets, now):
                await self.file(ticket, now)
        await self.settle(after.pull.name, now)

    async def settle(self, pull: str, now: float) -> None:
        while found := consequences.next_of(await self.ledger.of_pull(pull), self.links, now):
            for ticket in found:
                await self.file(ticket, now)

    async def heard_since(self, pull: Pull, now: float) -> float:
        return await self.ledger.heard_since(pull.repository, now) - _CLOCKS_DIFFER

    async def next_step(self, now: float) -> Step:
        tickets = await self.ledger.owing(now - _ABANDONED_SECONDS)
        # The oldest ticket goes first, but nobody waits for word that their label was seen.
        for ticket in sorted(
            tickets, key=lambda ticket: bool(ticket.check or ticket.review or ticket.shown)
        ):
            if ticket.lease and ticket.lease.until > now:
                continue
            if step := await self._step_of(ticket, tickets, now):
                return step
        if self.troubles.untold:
            return Step(name="fault", fault=self.troubles.untold.pop(0))
        return Step(name="none")

    async def extend(self, lease_id: str, seconds: float, now: float) -> bool:
        """False if the step has passed to another execution."""
        ticket = await self._holder(lease_id)
        if ticket and ticket.lease:
            lease = ticket.lease.model_copy(update={"until": now + seconds + LEASE_SECONDS})
            await self.file(ticket.but(lease=lease), now)
        return ticket is not None

    async def record(self, lease_id: str, reply: Reply, now: float) -> None:
        ticket = await self._holder(lease_id)
        if ticket is None or (lease := ticket.lease) is None:
            return
        before = ticket = ticket.but(lease=None)
        if reply.ok:
            try:
                with understanding("is not the reply that was expected"):
                    ticket = replies.after_success(ticket, lease, reply, self.links, now)
            except InputError as error:
                reply = Reply(status=reply.status, body={"ok": False, "error": str(error)})
        if not reply.ok:
            ticket = self._after_failure(ticket, lease, reply, now)
        elif not replies.is_search(lease):
            self.troubles.clear(f"{ticket.id} {lease.step}")
        await self.follow_up(before, ticket, now)

    async def hear(self, job: dict[str, Any], now: float) -> None:
        """A builder's callback. One for no ticket is dropped, or it would be sent for ever."""
        if ticket := await self.ledger.get(str(job.get("reference")).partition(" ")[0]):
            with understanding("This is not a builder's job."):
                told = replies.after_job(ticket, job, now)
            await self.follow_up(ticket, told, now)

    async def _save(self, ticket: Ticket, now: float) -> None:
        await self.ledger.save(ticket, now if steps.owed(ticket, self.links) else None)

    async def _step_of(self, ticket: Ticket, tickets: Sequence[Ticket], now: float) -> Step | None:
        for name in steps.owed(ticket, self.links):
            is_held = steps.is_for_the_forge(name) and self.troubles.is_forge_resting(now)
            if is_held or not self.troubles.allows(f"{ticket.id} {name}", now):
                continue
            if name == "check" and now < ticket.checked_at + _CHECK_SECONDS:
                continue
            if name != "start" or ticket.check:
                return await self._lease(ticket, name, now)
            if builder := self._builders.choose(ticket, tickets, now):
                if ticket.run and not ticket.started_at:
                    if excess := await self._over_the_cap(now):
                        return await self._lease(ticket.failed(excess, now), "comment", now)
                    ticket = ticket.but(started_at=now)
                return await self._lease(ticket.but(builder=builder), name, now)
        return None

    async def _lease(self, ticket: Ticket, name: StepName, now: float) -> Step:
        move = move_for(ticket, name, self.links)
        lease = Lease(
            id=f"{ticket.id} {secrets.token_hex(4)}",
            step=name,
            version=steps.version(ticket, name),
            move=move.name,
            was_unsure=name in ticket.unsure,
            taken_at=now,
            until=now + LEASE_SECONDS,
        )
        unsure = {name: 1, **ticket.unsure} if move.creates else ticket.unsure
        await self.file(ticket.but(lease=lease, unsure=unsure), now)
        lane, is_security = steps.lane_of(name), bool(ticket.check)
        return Step(name=lane, lease=lease.id, call=move.call, is_security=is_security)

    async def _holder(self, lease_id: str) -> Ticket | None:
        ticket = await self.ledger.get(lease_id.partition(" ")[0])
        return ticket if ticket and ticket.lease and ticket.lease.id == lease_id else None

    def _after_failure(self, ticket: Ticket, lease: Lease, reply: Reply, now: float) -> Ticket:
        if steps.is_for_the_forge(lease.step):
            self.troubles.rest_forge(reply, now)
        if known := replies.despite_failure(ticket, lease, reply):
            return known
        if lease.step == "start" and ticket.builder:
            self._builders.refused(ticket.builder, lease.taken_at)
        if reply.was_refused:
            ticket = replies.after_refusal(ticket, lease, reply)
        subject = f"{ticket.id} {lease.step}"
        if lease.step == "start" and reply.status == 429 and not ticket.check:
            self.troubles.clear(subject)
            return ticket
        doing = f"{steps.doing(ticket, lease.step)} for {ticket.pull.repository}"
        # A status that stays pending holds up a merge, and mending a token restarts only n8n.
        self.troubles.note(subject, doing, reply, now, persists=lease.step == "status")
        if self.troubles.is_hopeless(subject):
            ended = replies.given_up(ticket, lease.step, reply, now)
            if ended is not ticket:
                self.troubles.clear(subject)  # A later approval starts afresh.
            return ended
        return ticket

    async def _over_the_cap(self, now: float) -> str | None:
        runs, dollars = await self.ledger.spent(now - now % _DAY)
        if runs >= self.settings.daily_runs:
            spent = f"{runs} runs have started today, which is the daily_runs setting."
        elif dollars >= self.settings.daily_usd:
            spent = f"Runs have cost ${dollars:.2f} today, which reaches the daily_usd setting."
        else:
            return None
        return f"{spent} The count starts again at midnight UTC."
