"""`agent up`: the services, each on its own port, in one process."""

import asyncio
import gc
import logging
import signal
import socket
from collections.abc import Mapping, Sequence
from contextlib import AsyncExitStack
from dataclasses import replace
from typing import Annotated

import httpx
import typer
from fastapi import FastAPI

from ratchet.errors import EnvironmentFault, InputError, did_you_mean
from ratchet.service.client import connect
from ratchet.service.credentials import credential
from ratchet.service.guard import PAGES
from ratchet.service.jobs import Hosting
from ratchet.service.serving import serving
from ratchet.settings.load import Settings, load_settings
from ratchet_builder import app as builder
from ratchet_cli.host.addresses import SERVICES, learning_url, port_of, url_of, with_addresses
from ratchet_cli.host.services import add_chores, one_command, slack_signing_secret
from ratchet_cli.terminal.exits import command
from ratchet_dispatch import app as dispatch
from ratchet_docs import app as docs
from ratchet_judge import app as judge
from ratchet_learning import app as learning
from ratchet_security import app as security
from ratchet_workspace.artifacts.archive import archiving

_PEERS = ("judge", "security", "docs", "learning")
_OBJECTS_BETWEEN_COLLECTIONS = 2000


@command
def up(
    services: Annotated[
        list[str] | None,
        typer.Argument(help="Only these: builder (with its peers), dispatch.", metavar="[SERVICE]"),
    ] = None,
) -> int:
    wanted = services or []
    for name in wanted:
        if name not in SERVICES:
            hint = did_you_mean(name, SERVICES) or f" Known: {', '.join(SERVICES)}."
            raise InputError(f'There is no service "{name}".{hint}')
    # A service starts after its peers, since the jobs that it resumes need them.
    chosen = {*(wanted or SERVICES), *(_PEERS if "builder" in wanted else ())}
    names = [name for name in reversed(SERVICES) if name in chosen]
    logging.basicConfig(format="%(asctime)s %(message)s")
    # A command seldom collects garbage, to start sooner. Here it would pile up for weeks.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    asyncio.run(_serve(names, load_settings()))
    return 0


async def _serve(names: Sequence[str], settings: Settings) -> None:
    stop = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    token = credential("token")
    hosting = replace(one_command(settings), token=token, standing=True)
    hosting = replace(hosting, capacity=settings.max_runs, queue=settings.max_queued)
    async with AsyncExitStack() as stack:
        # Every port first: a second `agent up` must fail before it resumes the first one's jobs.
        sockets = {name: stack.enter_context(_listen(name, settings)) for name in names}
        urls = {name: url_of(name, settings) for name in _PEERS}
        urls |= {
            "learning": learning_url(settings),
            "builder": with_addresses(settings).builders[0],
        }
        clients = {n: await stack.enter_async_context(connect(u, token)) for n, u in urls.items()}
        if "judge" in names:
            await stack.enter_async_context(archiving(settings))
        for name in names:
            app = _create(name, hosting, settings, clients)
            await stack.enter_async_context(serving(app, sockets[name]))
            print(f"{name:<9}{url_of(name, settings)}", flush=True)
        if "learning" in names:
            print(f"The dashboard is at {url_of('learning', settings)}{PAGES}/")
        print("Ready. Ctrl-C stops them; unfinished runs resume at the next start.", flush=True)
        await stop.wait()


def _create(
    name: str, hosting: Hosting, settings: Settings, clients: Mapping[str, httpx.AsyncClient]
) -> FastAPI:
    if name == "builder":
        peers = builder.Peers(*(clients[n] for n in ("judge", "docs", "learning", "security")))
        app = builder.create_app(hosting, peers)
        add_chores(app, hosting, clients["security"], peers.learning)
        return app
    roomy = replace(hosting, capacity=4 * settings.max_runs)
    if name == "judge":
        return judge.create_app(roomy, clients["security"])
    if name in _PEERS:
        peer: FastAPI = {"security": security, "docs": docs, "learning": learning}[name].create_app(
            roomy
        )
        return peer
    secrets = dispatch.SigningSecrets(credential("webhook_secret"), slack_signing_secret(settings))
    return dispatch.create_app(
        hosting, with_addresses(settings), secrets, builder=clients["builder"]
    )


def _listen(name: str, settings: Settings) -> socket.socket:
    address = settings.host, port_of(name, settings)
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        return socket.create_server(address, family=family)
    except OSError as error:
        raise EnvironmentFault(
            f"The {name} cannot listen on {address[0]}:{address[1]}: {error.strerror}. "
            "Stop what is there, or change the port setting."
        ) from error
