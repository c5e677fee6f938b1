"""The docs cache's routes."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI

from ratchet.contracts.docs import Found, Lookup, Refresh
from ratchet.service.app import create_service
from ratchet.service.jobs import Hosting
from ratchet.settings.load import load_settings
from ratchet_docs.allowlist import AllowList
from ratchet_docs.cache import Cache
from ratchet_docs.fetch import Fetcher
from ratchet_docs.lookup import Answering
from ratchet_docs.store import open_store

_DAY_SECONDS = 86_400


def create_app(hosting: Hosting) -> FastAPI:
    settings = load_settings()  # The user's alone. Nothing in a request widens the allow-list.
    fetcher, manuals = Fetcher(AllowList(settings.docs_sites)), settings.manuals

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        async with open_store(hosting.home / "docs.db") as store:
            app.state.cache = Cache(store, fetcher, settings.docs_fresh_days * _DAY_SECONDS)
            yield

    app = create_service("docs", hosting.token, lifespan)

    @app.post("/v1/lookups")
    async def look_up(lookup: Lookup) -> Found:
        return await Answering(app.state.cache, manuals, lookup).answer()

    @app.post("/v1/refreshes")
    async def refresh() -> Refresh:
        cache: Cache = app.state.cache
        return await cache.refresh()

    return app
