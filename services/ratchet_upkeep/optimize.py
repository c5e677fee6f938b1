"""Tries low scorers again, carefully, and says whether the new patch is measurably better."""

from collections.abc import Sequence
from pathlib import Path

from pydantic import JsonValue

from ratchet.cards import load_card
from ratchet.contracts.chores import Optimization, OptimizeRequest, Retry
from ratchet.contracts.learning import Standing
from ratchet.contracts.runs import Report, Rival, RunRequest, is_measurable
from ratchet.service.child_runs import ChildRuns
from ratchet.service.progress import Progress
from ratchet.settings.load import load_settings
from ratchet_upkeep.peers import Peers
from ratchet_workspace.artifacts.jobs import FinishedRun, recent_runs

_CAREFULLY: dict[str, JsonValue] = {"mantra": "thoroughly_precise", "recall": False}


async def optimize(peers: Peers, request: OptimizeRequest, child_runs: ChildRuns) -> Optimization:
    settings, retries = load_settings(request.settings), list[Retry]()
    runs = _untried(await recent_runs(), request)
    low = [run for run in runs if run.report.fitness < settings.optimize_below]
    dollars = settings.optimize_usd
    for run in sorted(low, key=lambda run: run.report.fitness)[: settings.optimize_runs]:
        old, result = run.report, await child_runs.run(_retry(run, request, dollars))
        retries.append(
            Retry(run_id=run.id, slug=old.slug or "", fitness=old.fitness, result=result)
        )
        if result.report.verdict != "error":
            await _tell_who_won(old, result.report, peers, child_runs.progress)
        dollars = round(dollars - (result.report.usage.cost_usd or 0), 4)
        if dollars <= 0 or result.report.fault == "environment":
            break
    return Optimization(retries=tuple(retries), waiting=len(low) - len(retries))


def _untried(runs: Sequence[FinishedRun], request: OptimizeRequest) -> list[FinishedRun]:
    """The last run of each task, if it was a first try that is still of use."""
    latest = {
        (run.request.repo or run.id, run.report.slug): run
        for run in runs
        if run.report.verdict != "error" and not run.request.is_verification
    }
    tried = {run.request.improves.run_id for run in latest.values() if run.request.improves}
    return [run for run in latest.values() if run.id not in tried and _is_open(run, request)]


def _is_open(run: FinishedRun, request: OptimizeRequest) -> bool:
    asked = run.request
    if asked.improves or run.report.rebases or run.report.is_met or not run.artifact("card.json"):
        return False
    if asked.remote:
        return run.id in request.open_runs and not asked.remote.is_foreign
    if asked.unless_met:
        return False
    return request.repo is None or Path(request.repo).resolve() == Path(asked.repo or "").resolve()


def _retry(run: FinishedRun, request: OptimizeRequest, dollars: float) -> RunRequest:
    """On the same commit, so that the two can be compared."""
    asked, report = run.request, run.report
    kept = {name: value for name, value in asked.settings.items() if name == "contracts_first"}
    return RunRequest(
        repo=asked.repo,
        base=report.base_commit if asked.repo else None,
        remote=asked.remote,
        card=load_card(Path(report.artifacts_dir or "", "card.json")),
        slug=report.slug,
        settings={**kept, **_CAREFULLY, **request.settings},
        dry_run=asked.dry_run,
        improves=Rival(run_id=run.id, fitness=report.fitness, hints=report.hints, usd=dollars),
    )


async def _tell_who_won(old: Report, new: Report, peers: Peers, progress: Progress) -> None:
    if new.replaces or is_measurable(old.fitness - new.fitness):
        for report in (old, new):
            has_won = (report is new) == bool(new.replaces)
            standing = Standing(run_id=report.run_id or "", has_won=has_won, model=report.author)
            await peers.tell_learning("standings", standing, progress)
