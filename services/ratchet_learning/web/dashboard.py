"""The pages for a browser. They have no script, and load nothing."""

from datetime import UTC, datetime
from functools import cache
from typing import Any

from fastapi import APIRouter, HTTPException
from fastapi.responses import HTMLResponse

from ratchet.contracts.stats import USUAL_DAYS
from ratchet.service.guard import PAGES
from ratchet_learning.experience import fates, runs
from ratchet_learning.models import registry
from ratchet_learning.practice import notes
from ratchet_learning.rules import store as rules
from ratchet_learning.store import IS_OWN_RUN, IS_VERIFIED
from ratchet_learning.web import stats
from ratchet_learning.web.dependencies import Days, StoreOf
from ratchet_learning.web.weeks import Chart

router = APIRouter(prefix=PAGES, include_in_schema=False)
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'",
    "Cache-Control": "no-store",
}


@router.get("/")
async def overview(store: StoreOf, days: Days = USUAL_DAYS) -> HTMLResponse:
    await fates.settle(store)
    async with store.reading():
        figures = await stats.summarise(store, days)
        learned = {"rules": await rules.listed(store), "versions": await registry.listed(store)}
        lists = {
            "runs": await stats.latest(store, days, IS_OWN_RUN),
            "verifications": await stats.latest(store, days, IS_VERIFIED),
            "notes": await notes.listed(store),
        }
    return _page("overview", stats=figures, chart=Chart(figures.by_week), **lists, **learned)


@router.get("/run")
async def one_run(id: str, store: StoreOf) -> HTMLResponse:
    async with store.reading():
        if run := await runs.find(store, id):
            (said,) = await store.rows("SELECT decision, reason FROM runs WHERE id = ?", id)
            return _page("run", run=run, line=stats.line_for(run), **said)
    raise HTTPException(404, f'There is no run "{id}".')


def _page(name: str, **variables: Any) -> HTMLResponse:
    return HTMLResponse(_pages().get_template(f"{name}.html").render(variables), headers=_HEADERS)


@cache
def _pages() -> Any:
    from jinja2 import Environment, PackageLoader, StrictUndefined

    loader = PackageLoader("ratchet_learning.web", "pages")
    pages = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    pages.filters["when"] = lambda time: f"{datetime.fromtimestamp(time, UTC):%Y-%m-%d %H:%M} UTC"
    return pages
