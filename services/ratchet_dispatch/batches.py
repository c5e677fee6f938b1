"""A batch: many runs, one after another, on one builder."""

import httpx

from ratchet.contracts.jobs import Event, Job
from ratchet.contracts.runs import RunResult
from ratchet.contracts.trials import BatchRequest, BatchResult
from ratchet.render.report import headline
from ratchet.service.client import JobClient
from ratchet.service.launching import launch
from ratchet.service.progress import Progress


async def run_batch(
    batch: BatchRequest, progress: Progress, builder: httpx.AsyncClient
) -> BatchResult:
    runs, results = JobClient(builder, "/v1/runs", Job[RunResult]), list[RunResult]()
    for number, run in enumerate(batch.runs, start=1):
        results.append(await launch(runs, run, str(number), progress, _ignore))
        verdict = headline(results[-1].report).lower()
        name = f", {run.slug}" if run.slug else ""
        await progress.stage(f"Run {number} of {len(batch.runs)}{name}: {verdict}")
    return BatchResult(results=tuple(results))


async def _ignore(_: Event) -> None:
    pass
