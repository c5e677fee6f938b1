"""Finds the pull requests and issues that are worth an inquiry, where no webhook has told."""

from typing import Any

from ratchet.contracts import Contract
from ratchet_dispatch.outbound.calls import Call, Reply
from ratchet_dispatch.outbound.forge import Forge, understanding
from ratchet_dispatch.outbound.pulls import Pull
from ratchet_dispatch.triggers.intake import commits_key
from ratchet_dispatch.triggers.pull_requests import NOT_A_FORGE, Inquiry
from ratchet_dispatch.workflow import reviews, security_checks
from ratchet_dispatch.workflow.leases import Leases

_MOST_PER_POLL = 20
_ISSUES_ARE_OFF = (404, 410)


class Polling(Contract):
    """Dispatch sets `call`, and n8n comes back with its `reply`, through each page of each list."""

    position: int = 0
    is_at_issues: bool = False
    page: int = 1
    inquiries: tuple[Inquiry, ...] = ()
    problems: tuple[str, ...] = ()
    call: Call | None = None
    reply: Reply | None = None

    def but(self, **changes: Any) -> "Polling":
        return self.model_copy(update=changes)


async def poll(state: Polling, leases: Leases, now: float) -> Polling:
    repositories = leases.settings.repositories
    if state.reply and state.position in range(len(repositories)):
        state = await _after(state, state.reply, leases, now)
    state, left = state.but(call=None, reply=None), repositories[state.position :]
    if leases.troubles.is_forge_resting(now):
        spent = (f"{name}: the rate limit is spent" for name in left)
        return state.but(position=len(repositories), problems=(*state.problems, *spent))
    if not left:
        return state
    forge = Forge(leases.settings, left[0])
    if state.is_at_issues:
        return state.but(call=forge.labelled_issues("agent:run", state.page))
    return state.but(call=forge.page("pulls", state.page, state="open"))


async def _after(state: Polling, reply: Reply, leases: Leases, now: float) -> Polling:
    name = leases.settings.repositories[state.position]
    what = "issues" if state.is_at_issues else "pull requests"
    onwards = state.but(position=state.position + 1, is_at_issues=False, page=1)
    if state.is_at_issues and reply.status in _ISSUES_ARE_OFF:
        return onwards
    if not reply.ok:
        leases.troubles.rest_forge(reply, now)
        leases.troubles.note(f"{name} {what}", f"list the {what} of {name}", reply, now)
        return onwards.but(problems=(*state.problems, f"{name}: {reply.problem}"))
    leases.troubles.clear(f"{name} {what}")
    with understanding(NOT_A_FORGE):
        if state.is_at_issues:
            listed = (Pull.of_conversation(entry, name) for entry in reply.body)
            pulls = [one for one in listed if one.is_issue]
        else:
            pulls = [Pull.of(entry) for entry in reply.body if entry["head"]["sha"]]
    fresh = filter(None, [await _worth_asking(pull, leases, now) for pull in pulls])
    found = tuple(sorted((*state.inquiries, *fresh), key=_urgency)[:_MOST_PER_POLL])
    if reply.has_next_page:
        return state.but(inquiries=found, page=state.page + 1)
    following = onwards if state.is_at_issues else state.but(is_at_issues=True, page=1)
    return following.but(inquiries=found)


async def _worth_asking(pull: Pull, leases: Leases, now: float) -> Inquiry | None:
    """Each state is looked at twice: times are in whole seconds, and a timeline can lag."""
    ledger, settings = leases.ledger, leases.settings
    earlier = await ledger.around(pull.name)
    is_due = not pull.is_issue and any(
        kind.is_due(pull, earlier, settings, now) for kind in (reviews, security_checks)
    )
    state = f"{pull.name} {pull.updated_at.timestamp()} {pull.head} {sorted(pull.labels)}"
    for sighting in (f"1 {state}", f"2 {state}"):
        if not await ledger.has_seen(sighting):
            wanted = {
                "commits": not await ledger.has_seen(commits_key(pull)),
                "remarks": pull.updated_at.timestamp() >= await leases.heard_since(pull, now),
            }
            inquiry = Inquiry.about(pull, [*filter(wanted.get, wanted)], pull.author, sighting)
            return inquiry if inquiry.unread or is_due else None
    # A setting or an upgrade can make one due that has not changed.
    return Inquiry(pull=pull, pusher=pull.author, unread=()) if is_due else None


def _urgency(inquiry: Inquiry) -> tuple[str, bool, float]:
    """First looks come first, then labelled pull requests, then the latest changed."""
    look, pull = (inquiry.sighting or "2")[:1], inquiry.pull
    return look, not pull.labels, -pull.updated_at.timestamp()
