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
from ratchet.contracts.trials import BatchRequest, BatchResult
from ratchet.errors import EnvironmentFault
from ratchet.service.app import create_service
from ratchet.service.job_routes import add_job_routes
from ratchet.service.jobs import Hosting, Jobs
from ratchet.service.progress import Progress
from ratchet.settings.load import Settings
from ratchet.storage import open_database
from ratchet_dispatch.batches import run_batch
from ratchet_dispatch.messages.alerts import Alert, Mishap, alert_for, announcement, silence_alert
from ratchet_dispatch.messages.links import Link, Links
from ratchet_dispatch.messages.slack import escaped, slack_call
from ratchet_dispatch.outbound.calls import Call, Reply, pause_before_retry
from ratchet_dispatch.tickets.store import MIGRATIONS, Ledger
from ratchet_dispatch.triggers import intake, upkeep_results
from ratchet_dispatch.triggers import upkeep as chores
from ratchet_dispatch.triggers.slack_clicks import Click, objection, why_not_from_slack
from ratchet_dispatch.triggers.webhooks import Reading, is_signed, read_delivery
from ratchet_dispatch.workflow.leases import Desk, Step

__all__ = ["SigningSecrets", "create_app", "silence_alert"]

router = APIRouter(prefix="/v1")
_MOST_BATCHES = 32


@dataclass(frozen=True)
class SigningSecrets:
    forge: str = field(repr=False)
    slack: str = field(repr=False)


class Errand(Contract):
    """A request for n8n to send, if there is one."""

    call: Call | None = None


class Receipt(Contract):
    lease: str | None = None
    reply: Reply | None = None


class FailedCall(Contract):
    call: Call
    reply: Reply
    tries: Annotated[int, Field(ge=1)]
    lease: str | None = None


class Retry(Contract):
    wait_seconds: float | None


def _desk(request: Request) -> Desk:
    desk: Desk = request.app.state.desk
    return desk


def _now(request: Request) -> float:
    return float(request.app.state.clock())


DeskOf = Annotated[Desk, Depends(_desk)]
Now = Annotated[float, Depends(_now)]
Sent = Annotated[str, Header()]


async def _signed_body(request: Request, x_hub_signature_256: Sent = "") -> bytes:
    body = await request.body()
    if not is_signed(body, x_hub_signature_256, request.app.state.secrets.forge):
        raise HTTPException(403, "The signature does not match the webhook secret.")
    return body


SignedBody = Annotated[bytes, Depends(_signed_body)]


@router.post("/deliveries")
async def deliver(body: SignedBody, desk: DeskOf, now: Now) -> Reading:
    """Check the signature on a forge's raw webhook, and say whether to look for triggers."""
    reading = read_delivery(body, desk.settings)
    if reading.ending:
        async with desk.ledger.transaction():
            for ticket in await desk.ledger.of_pull(reading.ending.pull):
                await desk.file(ticket.but(ending=reading.ending), now)
    return reading


@router.post("/polls")
async def poll(state: intake.Polling, desk: DeskOf, now: Now) -> intake.Polling:
    """Find the open pull requests that have changed since they were last looked at."""
    async with desk.ledger.transaction():
        return await intake.poll(state, desk, now)


@router.post("/inquiries")
async def inquire(state: intake.Inquiring, desk: DeskOf, now: Now) -> intake.Inquiring:
    """Give the next question about a pull request, or else file its new triggers."""
    async with desk.ledger.transaction():
        return await intake.inquire(state, desk, now)


@router.post("/steps")
async def step(receipt: Receipt, desk: DeskOf, now: Now) -> Step:
    """Record the reply to the last step, and lease the next one that is due."""
    async with desk.ledger.transaction():
        if receipt.lease and receipt.reply:
            await desk.record(receipt.lease, receipt.reply, now)
        return await desk.next_step(now)


@router.post("/results", status_code=204)
async def hear(job: dict[str, Any], desk: DeskOf, now: Now) -> None:
    """Record a finished run, push or security check."""
    async with desk.ledger.transaction():
        await desk.hear(job, now)


@router.post("/clicks")
async def decide(
    request: Request,
    desk: DeskOf,
    now: Now,
    x_slack_request_timestamp: Sent = "",
    x_slack_signature: Sent = "",
) -> Errand:
    """Check a raw Slack click, and record the decision or tell the person why not."""
    body, secret = await request.body(), request.app.state.secrets.slack
    if doubt := why_not_from_slack(body, x_slack_request_timestamp, x_slack_signature, secret, now):
        raise HTTPException(403, doubt)
    click = Click.of(body)
    async with desk.ledger.transaction():
        ticket = await desk.ledger.get(click.ticket_id)
        if text := objection(click, ticket, desk.settings):
            whisper = {"channel": click.channel, "user": click.member, "text": escaped(text)}
            return Errand(call=slack_call(desk.settings, "chat.postEphemeral", **whisper))
        assert ticket
        await desk.file(ticket.decided(click.choice, click.name, now), now)
    return Errand()


@router.post("/links")
async def resolve(link: Link, desk: DeskOf, now: Now) -> Errand:
    """Check an artifact link, and say which builder has the file."""
    if not desk.links.is_signed(link):
        raise HTTPException(403, "This link is not valid.")
    async with desk.ledger.transaction():
        ticket = await desk.ledger.get(link.ticket)
    if ticket is None or now > int(link.expires):
        raise HTTPException(410, "This link has expired. The builder still has the run's files.")
    url = f"{ticket.builder}/v1/runs/{ticket.run_id}/artifacts/{link.file}"
    return Errand(call=Call(to="service", url=url))


@router.post("/retries")
async def retry(failed: FailedCall, desk: DeskOf, now: Now) -> Retry:
    """Say how long to wait before sending a failed request again, if at all."""
    pause = pause_before_retry(failed.call, failed.reply, failed.tries, now)
    if pause and failed.lease:
        async with desk.ledger.transaction():
            pause = pause if await desk.extend(failed.lease, pause, now) else None
    return Retry(wait_seconds=pause)


@router.post("/alerts")
async def alert(mishap: Mishap, desk: DeskOf) -> Alert:
    """Word a failed execution for a person."""
    return alert_for(mishap, desk.settings)


@router.post("/announcements")
async def announce(text: Annotated[str, Body(embed=True)], desk: DeskOf) -> Errand:
    """Word learning's news for Slack."""
    return Errand(call=announcement(text, desk.settings))


@router.post("/chores/optimizations")
async def start_optimizing(desk: DeskOf, now: Now) -> chores.Errands:
    """Say how to have each builder retry its low scorers."""
    async with desk.ledger.transaction():
        return await chores.optimizations(desk, now)


@router.post("/chores/benches")
async def start_canaries(desk: DeskOf, now: Now) -> chores.Errands:
    """Say how to have each builder run its baseline's tasks again."""
    return chores.canaries(desk.settings, now)


@router.post("/chores/{chore}")
async def start_on_push(chore: chores.OnPush, body: SignedBody, desk: DeskOf) -> chores.Errands:
    """Check the signature on a forge's raw push event, and say what it starts."""
    return chores.on_push(chore, body, desk.settings)


@router.post("/news/threads")
async def tell_of_threads(job: Job[Threads], desk: DeskOf) -> chores.Errands:
    async with desk.ledger.transaction():
        return await upkeep_results.of_threads(job, desk)


@router.post("/news/optimizations")
async def tell_of_retries(job: Job[Optimization], desk: DeskOf, now: Now) -> chores.Errands:
    async with desk.ledger.transaction():
        return await upkeep_results.of_optimization(job, desk, now)


@router.post("/news/benches")
async def tell_of_a_drop(job: Job[BenchResult], desk: DeskOf) -> chores.Errands:
    async with desk.ledger.transaction():
        return await upkeep_results.of_canaries(job, desk)


@router.post("/news/observations")
async def tell_of_regressions(job: Job[Observation], desk: DeskOf) -> chores.Errands:
    async with desk.ledger.transaction():
        return await upkeep_results.of_observation(job, desk)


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
            app.state.desk = Desk(Ledger(database), Links(settings, hosting.token))
            yield

    app = create_service("dispatch", hosting.token, lifespan)
    app.state.secrets, app.state.clock = secrets, clock
    app.include_router(router)
    add_job_routes(app, "/v1/batches", batches, BatchRequest, Job[BatchResult])
    return app
