"""Dispatch's routes. Each decides one thing; n8n does all the talking."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from typing import Annotated, Any

import httpx
from fastapi import APIRouter, Body, Depends, FastAPI, Header, HTTPException, Request
from pydantic import Field

from ratchet.contracts import Contract
from ratchet.contracts.benches import BenchResult
from ratchet.contracts.chores import Observation, Optimization, Threads
from ratchet.contracts.jobs import Job
from ratchet.contracts.practice import PracticeResult
from ratchet.contracts.trials import BatchRequest, BatchResult
from ratchet.errors import EnvironmentFault
from ratchet.service.app import create_service
from ratchet.service.job_routes import add_job_routes
from ratchet.service.jobs import Hosting, Jobs
from ratchet.service.progress import Progress
from ratchet.settings.load import Settings
from ratchet.storage import open_database
from ratchet_dispatch import artifacts
from ratchet_dispatch.batches import run_batch
from ratchet_dispatch.messages.alerts import Alert, Mishap, alert_for, announcement, silence_alert
from ratchet_dispatch.messages.links import Links
from ratchet_dispatch.messages.slack import escaped, slack_call
from ratchet_dispatch.outbound.calls import Call, Errand, Reply, pause_before_retry
from ratchet_dispatch.outbound.labels import LABEL_MEANINGS
from ratchet_dispatch.tickets.store import MIGRATIONS, Ledger
from ratchet_dispatch.triggers import intake, polls, upkeep_results
from ratchet_dispatch.triggers import upkeep as chores
from ratchet_dispatch.triggers.slack_clicks import Click, objection, why_not_from_slack
from ratchet_dispatch.triggers.webhooks import Reading, is_signed, read_delivery
from ratchet_dispatch.workflow.leases import Leases, Step

__all__ = ["LABEL_MEANINGS", "SigningSecrets", "create_app", "silence_alert"]

router = APIRouter(prefix="/v1")
_MOST_BATCHES = 32


@dataclass(frozen=True)
class SigningSecrets:
    """What the forge and Slack sign their requests with."""

    forge: str = field(repr=False)
    slack: str = field(repr=False)


class Receipt(Contract):
    """The reply that n8n got to the step that it was lent."""

    lease: str | None = None
    reply: Reply | None = None


class FailedCall(Contract):
    """A call that n8n could not complete, and how often it has tried."""

    call: Call
    reply: Reply
    tries: Annotated[int, Field(ge=1)]
    lease: str | None = None


class Retry(Contract):
    """How long to wait before sending a call again. None: give up."""

    wait_seconds: float | None


def _leases(request: Request) -> Leases:
    leases: Leases = request.app.state.leases
    return leases


def _now(request: Request) -> float:
    return float(request.app.state.clock())


LeasesOf = Annotated[Leases, Depends(_leases)]
Now = Annotated[float, Depends(_now)]
Sent = Annotated[str, Header()]


async def _signed_body(request: Request, x_hub_signature_256: Sent = "") -> bytes:
    body = await request.body()
    if not is_signed(body, x_hub_signature_256, request.app.state.secrets.forge):
        raise HTTPException(403, "The signature does not match the webhook secret.")
    return body


SignedBody = Annotated[bytes, Depends(_signed_body)]


@router.post("/deliveries")
async def deliver(body: SignedBody, leases: LeasesOf, now: Now) -> Reading:
    """Check the signature on a forge's raw webhook, and say whether to look for triggers."""
    reading = read_delivery(body, leases.settings)
    if ending := reading.ending:
        async with leases.ledger.transaction():
            for ticket in await leases.ledger.around(ending.pull):
                await leases.file(ticket.but(ending=ending), now)
            await leases.settle(ending.pull, now)
    return reading


@router.post("/polls")
async def poll(state: polls.Polling, leases: LeasesOf, now: Now) -> polls.Polling:
    """Find the open pull requests and labelled issues that have changed since the last look."""
    async with leases.ledger.transaction():
        return await polls.poll(state, leases, now)


@router.post("/inquiries")
async def inquire(state: intake.Inquiring, leases: LeasesOf, now: Now) -> intake.Inquiring:
    """Give the next question about a pull request, or else file its new triggers."""
    async with leases.ledger.transaction():
        return await intake.inquire(state, leases, now)


@router.post("/steps")
async def step(receipt: Receipt, leases: LeasesOf, now: Now) -> Step:
    """Record the reply to the last step, and lease the next one that is due."""
    async with leases.ledger.transaction():
        if receipt.lease and receipt.reply:
            await leases.record(receipt.lease, receipt.reply, now)
        return await leases.next_step(now)


@router.post("/results", status_code=204)
async def hear(job: dict[str, Any], leases: LeasesOf, now: Now) -> None:
    """Record a finished run, push or security check."""
    async with leases.ledger.transaction():
        await leases.hear(job, now)


@router.post("/clicks")
async def decide(
    request: Request,
    leases: LeasesOf,
    now: Now,
    x_slack_request_timestamp: Sent = "",
    x_slack_signature: Sent = "",
) -> Errand:
    """Check a raw Slack click, and record the decision or tell the person why not."""
    body, secret = await request.body(), request.app.state.secrets.slack
    if doubt := why_not_from_slack(body, x_slack_request_timestamp, x_slack_signature, secret, now):
        raise HTTPException(403, doubt)
    click = Click.of(body)
    async with leases.ledger.transaction():
        ticket = await leases.ledger.get(click.ticket_id)
        if text := objection(click, ticket, leases.settings):
            whisper = {"channel": click.channel, "user": click.member, "text": escaped(text)}
            return Errand(call=slack_call(leases.settings, "chat.postEphemeral", **whisper))
        assert ticket
        reason = "" if click.choice == "push" else click.reason
        await leases.follow_up(ticket, ticket.decided(click.choice, click.name, now, reason), now)
    return Errand()


@router.post("/retries")
async def retry(failed: FailedCall, leases: LeasesOf, now: Now) -> Retry:
    """Say how long to wait before sending a failed request again, if at all."""
    pause = pause_before_retry(failed.call, failed.reply, failed.tries, now)
    if failed.call.to == "forge":
        leases.troubles.rest_forge(failed.reply, now)
    if pause and failed.lease:
        async with leases.ledger.transaction():
            pause = pause if await leases.extend(failed.lease, pause, now) else None
    return Retry(wait_seconds=pause)


@router.post("/alerts")
async def alert(mishap: Mishap, leases: LeasesOf) -> Alert:
    """Word a failed execution for a person."""
    return alert_for(mishap, leases.settings)


@router.post("/announcements")
async def announce(text: Annotated[str, Body(embed=True)], leases: LeasesOf) -> Errand:
    """Word learning's news for Slack."""
    return Errand(call=announcement(text, leases.settings))


@router.post("/chores/optimizations")
async def start_optimizing(leases: LeasesOf, now: Now) -> chores.Errands:
    """Say how to have each builder retry its low scorers."""
    async with leases.ledger.transaction():
        return await chores.optimizations(leases, now)


@router.post("/chores/benches")
async def start_canaries(leases: LeasesOf, now: Now) -> chores.Errands:
    """Say how to have each builder run its baseline's tasks again."""
    return chores.canaries(leases.settings, now)


@router.post("/chores/practices")
async def start_practice(leases: LeasesOf, now: Now) -> chores.Errands:
    """Say how to have a builder practise on the repositories that its settings name."""
    return chores.practice(leases.settings, now)


@router.post("/chores/{chore}")
async def start_on_push(chore: chores.OnPush, body: SignedBody, leases: LeasesOf) -> chores.Errands:
    """Check the signature on a forge's raw push event, and say what it starts."""
    return chores.on_push(chore, body, leases.settings)


@router.post("/news/threads")
async def tell_of_threads(job: Job[Threads], leases: LeasesOf) -> chores.Errands:
    async with leases.ledger.transaction():
        return await upkeep_results.of_threads(job, leases)


@router.post("/news/optimizations")
async def tell_of_retries(job: Job[Optimization], leases: LeasesOf, now: Now) -> chores.Errands:
    async with leases.ledger.transaction():
        return await upkeep_results.of_optimization(job, leases, now)


@router.post("/news/benches")
async def tell_of_a_drop(job: Job[BenchResult], leases: LeasesOf) -> chores.Errands:
    async with leases.ledger.transaction():
        return await upkeep_results.of_canaries(job, leases)


@router.post("/news/practices")
async def tell_of_practice(job: Job[PracticeResult], leases: LeasesOf) -> chores.Errands:
    async with leases.ledger.transaction():
        return await upkeep_results.of_practice(job, leases)


@router.post("/news/observations")
async def tell_of_regressions(job: Job[Observation], leases: LeasesOf) -> chores.Errands:
    async with leases.ledger.transaction():
        return await upkeep_results.of_observation(job, leases)


def create_app(
    hosting: Hosting,
    settings: Settings,
    secrets: SigningSecrets,
    clock: Callable[[], float] = time.time,
    builder: httpx.AsyncClient | None = None,
) -> FastAPI:
    """`builder` takes the runs of batches."""
    one_at_a_time = asyncio.Lock()

    async def work(batch: BatchRequest, progress: Progress) -> BatchResult:
        if builder is None:
            raise EnvironmentFault("Dispatch has no builder for a batch.")
        async with one_at_a_time:
            return await run_batch(batch, progress, builder)

    batches = Jobs("batches", BatchRequest, work, replace(hosting, capacity=_MOST_BATCHES))

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        async with (
            open_database(hosting.home / "dispatch.db", MIGRATIONS) as database,
            batches.running(),
        ):
            app.state.leases = Leases(Ledger(database), Links(settings, hosting.token))
            async with (ledger := app.state.leases.ledger).transaction():
                for repository in settings.repositories:
                    await ledger.heard_since(repository, clock())
            yield

    app = create_service("dispatch", hosting.token, lifespan)
    app.state.secrets, app.state.clock = secrets, clock
    app.include_router(router)
    app.include_router(artifacts.router)
    add_job_routes(app, "/v1/batches", batches, BatchRequest, Job[BatchResult])
    return app
