"""Runs each model on each task of a plan. A row is on disk as soon as it is graded."""

import asyncio
from contextlib import aclosing
from dataclasses import dataclass
from pathlib import Path

from ratchet.cards import slug_for
from ratchet.concurrency import off_loop
from ratchet.contracts.benches import (
    FROM_HISTORY,
    OWN_SUITES,
    Bench,
    BenchRequest,
    BenchResult,
    Plan,
    Row,
    Suite,
)
from ratchet.contracts.runs import Report, RunRequest, Trial
from ratchet.errors import InputError, RatchetError
from ratchet.git.command import head_commit, repository_root
from ratchet.models.client import Model
from ratchet.models.discovery import default_model
from ratchet.service.child_runs import ChildRuns
from ratchet.service.progress import Progress
from ratchet.settings.load import checkout_config, load_settings
from ratchet.storage import replace_file
from ratchet_bench import store
from ratchet_bench.grade import passes
from ratchet_bench.scores import result_of
from ratchet_bench.suites import registry
from ratchet_bench.suites.history import heads_in, merged_commits, replay
from ratchet_bench.task import Case
from ratchet_workspace.artifacts.jobs import FinishedRun

_MOST_ERRORS_IN_A_ROW = 3


async def run_bench(request: BenchRequest, child_runs: ChildRuns) -> BenchResult:
    progress, baseline = child_runs.progress, store.baseline()
    name = request.name or progress.job_id
    is_resumed = name in store.names() or (request.name and not request.plan)
    earlier = store.load(name) if is_resumed else None
    plans = (request.plan, *(bench.plan for bench in (earlier, baseline) if bench))
    if (plan := next(filter(None, plans), None)) is None:
        return BenchResult()
    plan = await _settled(plan, progress)
    if earlier and earlier.plan != plan:
        raise InputError(
            f'The bench "{name}" has another plan. Choose another name, or continue it with '
            f"`agent bench --resume {name}`."
        )
    await off_loop(registry.check, plan)
    await off_loop(store.prune, load_settings().kept_days)
    with store.held(name):
        rows = store.load(name).rows if earlier else ()
        sitting = _Sitting(
            Bench(name=name, plan=plan, rows=tuple(r for r in rows if r.verdict != "error")),
            child_runs,
        )
        try:
            await sitting.work()
        except asyncio.CancelledError:
            if not progress.cancelled:
                raise
    return result_of(sitting.bench, baseline)


async def _settled(plan: Plan, progress: Progress) -> Plan:
    """With its models and commit spelled out, so that it means the same tomorrow."""
    if FROM_HISTORY.intersection(plan.suites) and not plan.heads:
        plan = plan.model_copy(update={"heads": await off_loop(heads_in, Path(plan.repo or ""))})
    if set(plan.suites) == {"history"}:
        return plan
    is_one = plan.repo and (not plan.heads or OWN_SUITES.intersection(plan.suites))
    root = repository_root(Path(plan.repo or "")) if is_one else None
    settings = load_settings(plan.settings, checkout_config(root) if root else None)
    models = tuple(dict.fromkeys(plan.models or settings.models or [await default_model()]))
    for name in models:
        async with aclosing(Model(name, settings, progress)) as model:
            await model.open()
    place = {"repo": str(root), "commit": plan.commit or head_commit(root)} if root else {}
    return plan.model_copy(update={"models": models, **place})


@dataclass
class _Sitting:
    bench: Bench
    child_runs: ChildRuns

    async def work(self) -> None:
        plan, errors = self.bench.plan, 0
        await self._save()
        if "history" in plan.suites:
            await self._replay_history()
        for suite in (suite for suite in dict.fromkeys(plan.suites) if suite != "history"):
            had = {row.key for row in self.bench.rows}
            done = {t for _, t, _ in had if all((suite, t, m) in had for m in plan.models)}
            async with aclosing(
                registry.cases_of(suite, plan, done, self.child_runs.progress)
            ) as cases:
                async for case in cases:
                    for model in (m for m in plan.models if (suite, case.id, m) not in had):
                        if row := await self._row(suite, case, model):
                            await self._save(rows=(*self.bench.rows, row))
                            errors = errors + 1 if row.verdict == "error" else 0
                        if errors == _MOST_ERRORS_IN_A_ROW:
                            return
        await self._save(is_finished=all(row.verdict != "error" for row in self.bench.rows))

    async def _replay_history(self) -> None:
        plan, done = self.bench.plan, {row.task for row in self.bench.rows}
        for merged in await off_loop(lambda: [m for m in merged_commits(plan) if m.id not in done]):
            row, patch = await replay(merged, plan, self.child_runs)
            await off_loop(replace_file, store.patch_file(self.bench.name, row), patch)
            await self._save(rows=(*self.bench.rows, row))
            await self.child_runs.progress.note(f"{row.task}: {row.verdict}.")

    async def _save(self, **changes: object) -> None:
        self.bench = self.bench.model_copy(update=changes)
        await off_loop(store.save, self.bench)

    async def _row(self, suite: Suite, case: Case, model: str) -> Row | None:
        progress = self.child_runs.progress
        request = RunRequest(
            repo=str(case.repo),
            base=case.base,
            card=case.card,
            slug=slug_for(f"bench {case.id}"),
            settings={**self.bench.plan.settings, "models": [model]},
            trial=Trial(),
            unless_met=True,
        )
        report = (await self.child_runs.run(request)).report
        if report.is_met:
            await progress.note(f"{case.id} is left out, because its tests pass already.")
            return None
        patch = FinishedRun(request, report).patch
        row = _ungraded(suite, case, model, report)
        if row.verdict != "error" and case.is_graded:
            try:
                solved = await self._is_solved(case, request, report, patch)
                row = row.model_copy(update={"solved": solved})
            except RatchetError as error:
                row = row.model_copy(update={"verdict": "error", "reason": str(error)})
        await off_loop(replace_file, store.patch_file(self.bench.name, row), patch)
        grade = {True: ", solved", False: ", not solved", None: ""}[row.solved]
        await progress.note(f"{case.id}, {model}: {row.verdict}{grade}.")
        return row

    async def _is_solved(
        self, case: Case, request: RunRequest, report: Report, patch: bytes
    ) -> bool:
        if case.exam is None:
            return (report.verdict == "accepted") != case.must_stop
        await self.child_runs.progress.stage(f"Grading {case.id}")
        return bool(patch) and await passes(case.exam, patch, request, self.child_runs.progress)


def _ungraded(suite: Suite, case: Case, model: str, report: Report) -> Row:
    """A run that the day's budget cut short says nothing of the model."""
    spent = report.stopped_by("daily_")
    return Row(
        suite=suite,
        task=case.id,
        model=model,
        verdict="error" if spent else report.verdict,
        has_hidden_tests=bool(case.exam and case.exam.hidden),
        attempts=len(report.attempts),
        usage=report.usage,
        seconds=report.seconds,
        reason=spent or next(iter(report.reasons), ""),
        run_id=report.run_id,
    )
