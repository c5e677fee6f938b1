"""The services that a command needs, in this process."""

import asyncio
import secrets
import sys
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from typing import Any

import httpx
from fastapi import FastAPI

from ratchet.contracts import Contract
from ratchet.errors import EnvironmentFault, InputError
from ratchet.service.client import call, connect
from ratchet.service.credentials import credential, given_secret
from ratchet.service.jobs import Hosting
from ratchet.service.outbox import Route, deliver, tell
from ratchet.settings.load import Settings, agent_home, load_settings


def one_command(settings: Settings) -> Hosting:
    token, days = secrets.token_urlsafe(), settings.kept_days
    return Hosting(agent_home(), token, settings.n8n_url, 1, standing=False, keep_days=days)


def slack_signing_secret(settings: Settings) -> str:
    secret = given_secret("slack_signing_secret")
    if settings.slack_channel and not (secret and settings.slack_approvers):
        raise InputError(
            "With slack_channel set, clicks must be checked. "
            "Set AGENT_SLACK_SIGNING_SECRET and the slack_approvers setting."
        )
    return secret


@asynccontextmanager
async def hosted_judge(hosting: Hosting) -> AsyncIterator[httpx.AsyncClient]:
    async with _judge_and_security(hosting) as (judge, _):
        yield judge


@asynccontextmanager
async def hosted_builder(
    hosting: Hosting, web: bool = False, learns: bool = False, chores: bool = False
) -> AsyncIterator[httpx.AsyncClient]:
    """A single run is spared the code and databases of upkeep and the bench."""
    from ratchet_builder import app as builder

    async with AsyncExitStack() as stack:
        try:
            learning = await stack.enter_async_context(hosted_learning(hosting)) if learns else None
        except EnvironmentFault as fault:
            print(fault, file=sys.stderr)
            learning = None
        judge, security = await stack.enter_async_context(_judge_and_security(hosting))
        docs = (
            await stack.enter_async_context(connect(_docs(hosting), hosting.token)) if web else None
        )
        app = builder.create_app(hosting, builder.Peers(judge, docs, learning, security))
        if chores:
            add_chores(app, hosting, security, learning)
        yield await stack.enter_async_context(connect(app, hosting.token))


def add_chores(
    builder: FastAPI,
    hosting: Hosting,
    security: httpx.AsyncClient,
    learning: httpx.AsyncClient | None,
) -> None:
    """Upkeep, the bench and practice are served on the builder's port."""
    from ratchet_bench import app as bench
    from ratchet_upkeep import app as upkeep

    upkeep.add_routes(builder, hosting, upkeep.Peers(security, learning))
    bench.add_routes(builder, hosting, learning)


@asynccontextmanager
async def _judge_and_security(
    hosting: Hosting,
) -> AsyncIterator[tuple[httpx.AsyncClient, httpx.AsyncClient]]:
    from ratchet_judge import app as judge
    from ratchet_security import app as security

    async with (
        connect(security.create_app(hosting), hosting.token) as scans,
        connect(judge.create_app(hosting, scans), hosting.token) as verifications,
    ):
        yield verifications, scans


def hosted_learning(
    hosting: Hosting, with_jobs: bool = False
) -> AbstractAsyncContextManager[httpx.AsyncClient]:
    """Or the one that the settings name, which several machines then share."""
    if url := load_settings().learning_url:
        return connect(url, credential("token"))
    from ratchet_learning.app import create_app

    return connect(create_app(hosting, with_jobs), hosting.token)


async def tell_learning(settings: Settings, route: Route, news: Contract) -> None:
    async with AsyncExitStack() as stack:
        try:
            learning = await stack.enter_async_context(hosted_learning(one_command(settings)))
        except EnvironmentFault as fault:
            await tell(None, route, news)
            raise EnvironmentFault(f"Learning will be told later. {fault}") from fault
        await tell(learning, route, news)


def ask_learning(method: str, path: str, **options: Any) -> httpx.Response:
    """What it has missed goes first, so that it is counted, exported or forgotten too."""

    async def ask() -> httpx.Response:
        async with hosted_learning(one_command(load_settings())) as learning:
            await deliver(learning)
            return await call(learning, method, path, timeout=600, **options)

    return asyncio.run(ask())


def _docs(hosting: Hosting) -> FastAPI:
    from ratchet_docs.app import create_app  # Most cards never need it.

    return create_app(hosting)
