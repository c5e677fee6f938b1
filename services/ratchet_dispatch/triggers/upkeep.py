"""The requests that start the builders' chores: on a push, or on a schedule."""

import hashlib
import json
from typing import Literal

from ratchet.contracts import Contract
from ratchet.contracts.benches import BenchRequest
from ratchet.contracts.chores import (
    OWN_BRANCHES,
    RECENT_DAYS,
    BranchRequest,
    OptimizeRequest,
    Pushed,
    ThreadsRequest,
)
from ratchet.contracts.jobs import JobRequest
from ratchet.contracts.practice import PracticeRequest
from ratchet.settings.load import Settings
from ratchet_dispatch.outbound.calls import Call
from ratchet_dispatch.outbound.forge import understanding
from ratchet_dispatch.tickets.ticket import Ticket
from ratchet_dispatch.workflow.leases import Leases

OnPush = Literal["threads", "observations"]
_HEADS = "refs/heads/"


class Errands(Contract):
    """Requests for n8n to send, each by itself."""

    message: str = ""
    calls: tuple[Call, ...] = ()


def on_push(chore: OnPush, body: bytes, settings: Settings) -> Errands:
    with understanding("This is not a forge's event. Set the webhook's content type to JSON."):
        event = json.loads(body)
        if not (str(event.get("ref")).startswith(_HEADS) and event.get("after", "").strip("0")):
            return Errands(message="This event starts nothing.")
        repository = event["repository"]
        name, pushed = (
            repository["full_name"],
            Pushed(
                url=repository["clone_url"],
                branch=event["ref"].removeprefix(_HEADS),
                default_branch=repository["default_branch"],
                before=event["before"],
            ),
        )
        reference = f"{name} {event['after']}"
    if name.lower() not in map(str.lower, settings.repositories):
        return Errands(message=f"{name} is not in the repositories setting.")
    if chore == "threads" and not pushed.branch.startswith(OWN_BRANCHES):
        # The first builder, always: it has the threads' state.
        request: JobRequest = ThreadsRequest(pushed=pushed, reference=reference)
        builders = settings.builders[:1]
    elif chore == "observations" and pushed.branch == pushed.default_branch:
        # Every builder: each knows only the patches that it made.
        request, builders = BranchRequest(pushed=pushed, reference=reference), settings.builders
    else:
        return Errands(message="A push to this branch starts nothing.")
    calls = (_start(builder, chore, request, settings) for builder in builders)
    return Errands(message="Taken.", calls=tuple(calls))


async def optimizations(leases: Leases, now: float) -> Errands:
    """Of a pull request, only the newest run is worth it, and only while nobody has decided."""
    recent = await leases.ledger.started_since(now - RECENT_DAYS * 86_400)
    newest = {ticket.pull.name: ticket for ticket in recent if ticket.run}
    calls = []
    for builder in leases.settings.builders:
        own = [t.run_id or "" for t in newest.values() if t.builder == builder and is_open(t)]
        request = OptimizeRequest(open_runs=tuple(own), reference=f"{builder} {now}")
        calls.append(_start(builder, "optimizations", request, leases.settings))
    return Errands(calls=tuple(calls))


def canaries(settings: Settings, now: float) -> Errands:
    """Each builder runs its own baseline's tasks, if it has one."""
    requests = {url: BenchRequest(reference=f"{url} {now}") for url in settings.builders}
    return Errands(calls=tuple(_start(url, "benches", r, settings) for url, r in requests.items()))


def practice(settings: Settings, now: float) -> Errands:
    """On the first builder, which also runs the trials."""
    request, builders = PracticeRequest(reference=str(now)), settings.builders[:1]
    return Errands(calls=tuple(_start(url, "practices", request, settings) for url in builders))


def is_open(ticket: Ticket) -> bool:
    return bool(ticket.choices) and not ticket.ending


def _start(builder: str, chore: str, request: JobRequest, settings: Settings) -> Call:
    callback = f"{settings.n8n_url}/webhook/ratchet-{chore}-done"
    addressed = request.model_copy(update={"callback_url": callback})
    return Call(
        to="service",
        method="POST",
        url=f"{builder}/v1/{chore}",
        body=addressed.model_dump(mode="json"),
        headers={
            "Idempotency-Key": hashlib.sha256(addressed.model_dump_json().encode()).hexdigest()
        },
    )
