"""The learning service's routes."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Annotated

from fastapi import APIRouter, Body, FastAPI, Header, Request
from fastapi.responses import PlainTextResponse

from ratchet.contracts.jobs import Job
from ratchet.contracts.learning import (
    Advice,
    Decision,
    Experience,
    Origin,
    Recall,
    Recollection,
    Rule,
    Rules,
    Situation,
    Standing,
)
from ratchet.contracts.practice import Exercise, Exercises, Note
from ratchet.contracts.stats import USUAL_DAYS, Stats
from ratchet.contracts.trials import (
    BatchResult,
    Curation,
    DraftingRequest,
    Outcome,
    Proposal,
    TrainingRequest,
)
from ratchet.service.app import create_service
from ratchet.service.job_routes import add_job_routes
from ratchet.service.jobs import Hosting, Jobs
from ratchet.service.progress import Progress
from ratchet.settings.load import load_settings
from ratchet.text import decode_saved
from ratchet_learning.advice.advise import advise
from ratchet_learning.experience import arrivals, fates, fixes, runs
from ratchet_learning.models import curation, registry
from ratchet_learning.models.preload import Shelf, Warming, shelf, warm
from ratchet_learning.practice import exercises, notes
from ratchet_learning.rules import store as rules
from ratchet_learning.store import open_store
from ratchet_learning.training import unfinished
from ratchet_learning.training.refresh import refresh
from ratchet_learning.trials import compare
from ratchet_learning.trials.draft_notes import draft_notes
from ratchet_learning.trials.draft_rules import draft
from ratchet_learning.web import dashboard, stats
from ratchet_learning.web import export as transfer
from ratchet_learning.web.dependencies import Days, SettingsOf, StoreOf

router = APIRouter(prefix="/v1")
Key = Annotated[str | None, Header(alias="idempotency-key")]


@router.post("/runs")
async def record_run(run: Experience, store: StoreOf, key: Key = None) -> dict[str, bool]:
    return {"isNew": await arrivals.once(store, key, arrivals.record, run)}


@router.post("/changes")
async def record_change(change: Experience, store: StoreOf, key: Key = None) -> dict[str, bool]:
    is_new = await arrivals.once(store, key, runs.amend, change)
    await fates.settle(store, change.origin.repository)
    return {"isNew": is_new}


@router.post("/decisions")
async def record_decision(decision: Decision, store: StoreOf, key: Key = None) -> dict[str, bool]:
    return {"isKnown": await arrivals.once(store, key, arrivals.decide, decision)}


@router.post("/standings")
async def record_standing(standing: Standing, store: StoreOf, key: Key = None) -> dict[str, bool]:
    return {"isKnown": await arrivals.once(store, key, runs.rank, standing)}


@router.post("/recollections")
async def recall_fixes(wanted: Recall, store: StoreOf, settings: SettingsOf) -> Recollection:
    async with store.reading():
        return Recollection(fixes=await fixes.recall(store, wanted, settings.share_experience))


@router.post("/advice")
async def give_advice(situation: Situation, store: StoreOf, settings: SettingsOf) -> Advice:
    async with store.reading():
        return await advise(store, situation, settings.share_experience)


@router.get("/gaps")
async def mine(store: StoreOf) -> list[fixes.Gap]:
    async with store.reading():
        return await fixes.mine(store)


@router.get("/stats")
async def add_up(store: StoreOf, days: Days = USUAL_DAYS) -> Stats:
    await fates.settle(store)
    async with store.reading():
        return await stats.summarise(store, days)


@router.get("/rules")
async def list_rules(store: StoreOf) -> Rules:
    async with store.reading():
        return Rules(rules=await rules.listed(store))


@router.post("/rules/matches")
async def match_rules(origin: Origin, store: StoreOf) -> Rules:
    async with store.reading():
        return Rules(rules=await rules.in_scope(store, origin))


@router.post("/rules")
async def add_rule(rule: Rule, store: StoreOf) -> Rule:
    async with store.writing():
        return await rules.add(store, rule)


@router.patch("/rules/{rule_id}")
async def edit_rule(
    rule_id: int, text: Annotated[str, Body(embed=True, max_length=500)], store: StoreOf
) -> Rule:
    async with store.writing():
        return await rules.edit(store, rule_id, text)


@router.delete("/rules/{rule_id}")
async def remove_rule(rule_id: int, store: StoreOf) -> Rule:
    async with store.writing():
        return await rules.remove(store, rule_id)


@router.get("/export", response_class=PlainTextResponse)
async def export(store: StoreOf, pairs: bool = False) -> str:
    await fates.settle(store)
    async with store.reading():
        lines = transfer.exported_pairs(store) if pairs else transfer.exported(store)
        return "".join([line async for line in lines])


@router.post("/imports")
async def take_in(request: Request, store: StoreOf) -> transfer.Counts:
    text = decode_saved(await request.body(), "The export")
    async with store.writing():
        return await transfer.take_in(store, text)


@router.delete("/repositories/{repository}")
async def forget(repository: str, request: Request, store: StoreOf) -> transfer.Counts:
    counts = await transfer.forget(store, repository)
    if counts.runs:
        unfinished.drop_all(request.app.state.home)
    return counts


@router.post("/exercises")
async def add_exercise(exercise: Exercise, store: StoreOf) -> dict[str, bool]:
    async with store.writing():
        return {"isNew": await exercises.add(store, exercise)}


@router.get("/repositories/{repository}/exercises")
async def list_exercises(repository: str, store: StoreOf) -> Exercises:
    async with store.reading():
        return Exercises(exercises=tuple(await exercises.listed(store, repository)))


@router.get("/notes")
async def list_notes(store: StoreOf) -> list[Note]:
    async with store.reading():
        return await notes.listed(store)


@router.post("/curations")
async def curate(store: StoreOf, settings: SettingsOf) -> Curation:
    return await curation.curate(store, settings)


@router.post("/outcomes")
async def conclude_trial(batch: Job[BatchResult], store: StoreOf) -> Outcome:
    async with store.writing():
        return await compare.conclude(store, batch)


@router.get("/versions")
async def list_versions(store: StoreOf) -> list[registry.Version]:
    async with store.reading():
        return await registry.listed(store)


@router.post("/rollbacks")
async def roll_back(store: StoreOf) -> Outcome:
    async with store.writing():
        return Outcome(news=await registry.roll_back(store))


@router.get("/models")
async def list_models() -> Shelf:
    return await shelf()


@router.post("/warmings")
async def warm_model(wish: Warming, settings: SettingsOf) -> Shelf:
    return await warm(wish, settings)


def create_app(hosting: Hosting, with_jobs: bool = True) -> FastAPI:
    """A single run starts no training or drafting, and is spared their databases."""
    settings, one_at_a_time = load_settings(), asyncio.Lock()

    async def train(request: TrainingRequest, progress: Progress) -> Proposal:
        async with one_at_a_time:
            return await refresh(
                app.state.store, settings, hosting.home, request.language, progress
            )

    async def draft_rules(request: DraftingRequest, progress: Progress) -> Proposal:
        found = [await draft(app.state.store, settings, request, progress)]
        if not request.run_id:
            found.append(await draft_notes(app.state.store, settings, progress))
        news = "\n".join(proposal.news for proposal in found if proposal.news)
        return Proposal(trials=tuple(t for proposal in found for t in proposal.trials), news=news)

    trainings = Jobs("trainings", TrainingRequest, train, hosting)
    draftings = Jobs("draftings", DraftingRequest, draft_rules, hosting)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        async with open_store(hosting.home / "experience.db") as store, AsyncExitStack() as stack:
            app.state.store = store
            if with_jobs:
                await stack.enter_async_context(trainings.running())
                await stack.enter_async_context(draftings.running())
            yield

    app = create_service("learning", hosting.token, lifespan)
    app.state.settings, app.state.home = settings, hosting.home
    app.include_router(router)
    app.include_router(dashboard.router)
    if with_jobs:
        add_job_routes(app, "/v1/trainings", trainings, TrainingRequest, Job[Proposal])
        add_job_routes(app, "/v1/draftings", draftings, DraftingRequest, Job[Proposal])
    return app
