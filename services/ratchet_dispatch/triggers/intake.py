"""Takes pull requests in, from a poll or an event, and files a ticket for each new trigger."""

from ratchet.contracts import Contract
from ratchet_dispatch.outbound.calls import Call, Reply
from ratchet_dispatch.outbound.forge import Forge, Pull, understanding
from ratchet_dispatch.triggers.pull_requests import NOT_A_FORGE, Inquiry
from ratchet_dispatch.workflow import security_checks
from ratchet_dispatch.workflow.admission import admit
from ratchet_dispatch.workflow.leases import Leases

_MOST_PER_POLL = 20


class Inquiring(Contract):
    """Dispatch sets `call`, and n8n comes back with its `reply`, until there is no call."""

    inquiry: Inquiry
    call: Call | None = None
    reply: Reply | None = None


class Polling(Contract):
    """The same, through each page of each repository's open pull requests."""

    position: int = 0
    page: int = 1
    inquiries: tuple[Inquiry, ...] = ()
    problems: tuple[str, ...] = ()
    call: Call | None = None
    reply: Reply | None = None


async def inquire(state: Inquiring, leases: Leases, now: float) -> Inquiring:
    inquiry, ledger = state.inquiry, leases.ledger
    pull = inquiry.pull
    if reply := state.reply:
        subject = f"{pull.name} inquiry"
        if not inquiry.is_answered_by(reply):
            # Nothing is marked as seen, so the next poll asks again.
            doing = "read labels and commits" if inquiry.unread else "check a permission"
            leases.troubles.note(subject, f"{doing} in {pull.repository}", reply, now)
            return Inquiring(inquiry=inquiry)
        inquiry = inquiry.told(reply)
    new = [trigger for trigger in inquiry.triggers if not await ledger.has_seen(trigger.key)]
    inquiry = inquiry.model_copy(update={"triggers": tuple(new)})
    if call := inquiry.question(leases.settings):
        return Inquiring(inquiry=inquiry, call=call)
    leases.troubles.clear(f"{pull.name} inquiry")
    await _conclude(inquiry, leases, now)
    return Inquiring(inquiry=inquiry)


async def _conclude(inquiry: Inquiry, leases: Leases, now: float) -> None:
    pull, ledger = inquiry.pull, leases.ledger
    needs_check = security_checks.is_due(
        pull, await ledger.of_pull(pull.name), leases.settings, now
    )
    for trigger in inquiry.triggers:
        is_allowed = inquiry.writers.get(trigger.login)
        if trigger.slug and not (is_allowed and inquiry.has_read_commits):
            continue  # It stays unclaimed for a later event: a writer's, or the newer head's.
        if not (await ledger.claim(trigger.key) and is_allowed):
            continue
        if trigger.action == "check":
            needs_check = True
        else:
            await leases.file(admit(trigger, pull, await ledger.of_pull(pull.name), now), now)
    if needs_check:
        await leases.file_afresh(
            security_checks.next_round(pull, await ledger.of_pull(pull.name), now), now
        )
    if inquiry.has_read_commits:
        await ledger.claim(_commits_key(pull))
    if inquiry.sighting:
        await ledger.claim(inquiry.sighting)


async def poll(state: Polling, leases: Leases, now: float) -> Polling:
    repositories = leases.settings.repositories
    position, page, found, problems = state.position, state.page, state.inquiries, state.problems
    if (reply := state.reply) and position in range(len(repositories)):
        name = repositories[position]
        if reply.ok:
            leases.troubles.clear(name)
            with understanding(NOT_A_FORGE):
                pulls = [Pull.of(entry) for entry in reply.body if entry["head"]["sha"]]
            fresh = filter(None, [await _worth_asking(pull, leases, now) for pull in pulls])
            found = tuple(sorted((*found, *fresh), key=_urgency)[:_MOST_PER_POLL])
        else:
            leases.troubles.note(name, f"list the pull requests of {name}", reply, now)
            problems += (f"{name}: {reply.problem}",)
        is_continued = reply.ok and reply.has_next_page
        position, page = (position, page + 1) if is_continued else (position + 1, 1)
    call = None
    for name in repositories[position:]:
        if not leases.troubles.is_rate_limited(name, now):
            call = Forge(leases.settings, name).page("pulls", page, state="open")
            break
        position, problems = position + 1, (*problems, f"{name}: the rate limit is spent")
    return Polling(position=position, page=page, inquiries=found, problems=problems, call=call)


async def _worth_asking(pull: Pull, leases: Leases, now: float) -> Inquiry | None:
    """Each state is looked at twice: times are in whole seconds, and a timeline can lag."""
    ledger = leases.ledger
    state = f"{pull.name} {pull.updated_at.timestamp()} {pull.head} {sorted(pull.labels)}"
    for sighting in (f"1 {state}", f"2 {state}"):
        if not await ledger.has_seen(sighting):
            commits = not await ledger.has_seen(_commits_key(pull))
            inquiry = Inquiry.about(pull, commits, pull.author, sighting)
            is_due = security_checks.is_due(
                pull, await ledger.of_pull(pull.name), leases.settings, now
            )
            return inquiry if inquiry.unread or is_due else None
    return None


def _urgency(inquiry: Inquiry) -> tuple[str, bool, float]:
    """First looks come first, then labelled pull requests, then the latest changed."""
    look, pull = (inquiry.sighting or "")[:1], inquiry.pull
    return look, not pull.labels, -pull.updated_at.timestamp()


def _commits_key(pull: Pull) -> str:
    return f"{pull.name} commits {pull.head}"
