"""`agent learn` and `agent teach --from`: the learning workflow's steps, in this process."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path

import httpx

from ratchet.contracts.jobs import Event, Job, JobRequest
from ratchet.contracts.trials import (
    BatchResult,
    Curation,
    DraftingRequest,
    Outcome,
    Proposal,
    TrainingRequest,
)
from ratchet.errors import InputError, RatchetError
from ratchet.git.command import repository_root
from ratchet.service.client import JobClient, call, connect
from ratchet.settings.load import load_settings
from ratchet.text import printable
from ratchet_cli.host.services import hosted_builder, hosted_learning, one_command
from ratchet_cli.terminal import exits
from ratchet_cli.terminal.progress import watch
from ratchet_cli.terminal.report import print_json
from ratchet_workspace.artifacts.read import runs_of


@dataclass
class _Steps:
    learning: httpx.AsyncClient
    dispatch: httpx.AsyncClient
    show: Callable[[Event], Awaitable[None]]
    news: list[str] = field(default_factory=list)
    adopted: int = 0

    async def prepare_and_try(self, route: str, request: JobRequest) -> None:
        jobs = JobClient(self.learning, f"/v1/{route}", Job[Proposal])
        proposal = await jobs.result_of(request, self.show)
        self.news += proposal.news.splitlines()
        for trial in proposal.trials:
            await self.show(Event(kind="stage", text=f"A trial of {len(trial.runs)} runs"))
            batches = JobClient(self.dispatch, "/v1/batches", Job[BatchResult])
            result = await batches.result_of(trial, self.show)
            job = Job[BatchResult](id="", state="done", reference=trial.reference, result=result)
            body = job.model_dump(mode="json")
            answer = await call(self.learning, "POST", "/v1/outcomes", json=body)
            outcome = Outcome.model_validate(answer.json())
            self.news += outcome.news.splitlines()
            self.adopted += outcome.adopted

    def report(self, as_json: bool) -> None:
        if as_json:
            print_json({"adopted": self.adopted, "news": self.news})
        else:
            print(printable("\n".join(self.news)))


def refresh(as_json: bool) -> int:
    """A step that fails does not keep the others from their turn."""
    faults: list[RatchetError] = []

    async def take_steps() -> _Steps:
        async with _steps() as steps:
            answer = await call(steps.learning, "POST", "/v1/curations")
            curation = Curation.model_validate(answer.json())
            steps.news += curation.news.splitlines()
            trainings = [("trainings", TrainingRequest(language=x)) for x in curation.languages]
            for route, request in (*trainings, ("draftings", DraftingRequest())):
                try:
                    await steps.prepare_and_try(route, request)
                except RatchetError as fault:
                    faults.append(fault)
                    steps.news.append(str(fault))
        return steps

    asyncio.run(take_steps()).report(as_json)
    return exits.BY_FAULT[faults[0].fault] if faults else 0


def teach_from(repo: Path, slug: str, model: str | None, as_json: bool) -> int:
    reports = (past.report for past in runs_of(repository_root(repo), slug))
    run_id = next((r.run_id for r in reports if r and r.attempts and r.changed_files), None)
    if run_id is None:
        raise InputError(f'No run of "{slug}" has a patch that a model wrote.')

    async def draft_and_try() -> _Steps:
        async with _steps() as steps:
            await steps.prepare_and_try("draftings", DraftingRequest(run_id=run_id, model=model))
        return steps

    steps = asyncio.run(draft_and_try())
    steps.report(as_json)
    return 0 if steps.adopted else exits.NOT_ACCEPTED


@asynccontextmanager
async def _steps() -> AsyncIterator[_Steps]:
    from ratchet_dispatch import app as dispatch  # Storing a rule needs none of it.

    settings = load_settings()
    hosting, unsigned = one_command(settings), dispatch.SigningSecrets("", "")
    async with (
        hosted_learning(hosting, with_jobs=True) as learning,
        hosted_builder(hosting, web=True, learns=True) as builder,
        connect(
            dispatch.create_app(hosting, settings, unsigned, builder=builder), hosting.token
        ) as batches,
        watch() as show,
    ):
        yield _Steps(learning, batches, show)
