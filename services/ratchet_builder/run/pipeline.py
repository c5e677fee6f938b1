"""One run, from a request to a report. Each stage takes the outcome so far, and gives the next."""

import time
from collections.abc import Awaitable, Callable
from contextlib import aclosing
from dataclasses import replace
from functools import partial

from ratchet.concurrency import off_loop, together
from ratchet.contracts.runs import RunRequest, RunResult
from ratchet.contracts.usage import Usage
from ratchet.service.endings import Checkpoint, Ending, see_through
from ratchet.service.progress import Progress
from ratchet.settings.load import agent_home
from ratchet_builder.budget.limits import BudgetExceeded, open_budget, within
from ratchet_builder.context.focus import Focus
from ratchet_builder.context.locate import brief
from ratchet_builder.loop.contracts_first import wants_contracts_first
from ratchet_builder.peers.clients import Peers
from ratchet_builder.run import start
from ratchet_builder.run.conclude import conclude
from ratchet_builder.run.context import Run
from ratchet_builder.run.intent import Intent, Rebase, Verify, Write, intent_of
from ratchet_builder.run.mutants import mutants_alone
from ratchet_builder.run.outcome import Outcome
from ratchet_builder.run.write import write
from ratchet_builder.task import open_run_task
from ratchet_workspace.scratch import scratch_folder

Reached = Checkpoint[Outcome]


async def build(request: RunRequest, progress: Progress, peers: Peers) -> RunResult:
    """Whatever goes wrong once the card is known, the result is a report with the best attempt."""
    started, reached = time.monotonic(), Reached()
    async with scratch_folder(progress.job_id) as folder:
        await progress.stage("Copying the repository")
        run = Run.of(await off_loop(open_run_task, request, folder), progress, peers, folder)
        async with aclosing(run.session), aclosing(run.models):
            ending = await see_through(_work(run, reached), progress)
        return await conclude(run, reached.latest, ending, time.monotonic() - started)


async def _work(run: Run, reached: Reached) -> Ending | None:
    await off_loop(run.artifacts.open, run.task.card)
    intent = await off_loop(intent_of, run.task.request, run.task.card, run.artifacts)
    if isinstance(intent, Write):
        return await _with_models(run, reached, partial(_start, run, intent, reached))
    _, outcome = await together(run.models.open(), _start(run, intent, reached))
    if outcome.merge is None:
        return None

    async def with_conflicts() -> Outcome:
        return outcome

    return await _with_models(run, reached, with_conflicts)


async def _start(run: Run, intent: Intent, reached: Reached) -> Outcome:
    base = reached.save(await start.measure_base(run, intent))
    match intent:
        case Verify(patch) if not base.is_met:
            return reached.save(await start.pass_on(base, patch))
        case Rebase(patch):
            base = reached.save(replace(base, start_patch=patch))
            return base if base.is_met else reached.save(await start.rebase(base, patch))
        case Write(patch, asked) if patch and not base.is_met:
            base = reached.save(replace(base, start_patch=patch, asked_since=asked))
            return reached.save(await start.continue_from(base, intent))
    return base


async def _with_models(
    run: Run, reached: Reached, get_start: Callable[[], Awaitable[Outcome]]
) -> Ending | None:
    """Within the budgets. All that needs no model is done while the models load."""

    def bills() -> list[Usage]:
        return [reached.latest.judge.usage if reached.latest else Usage(), *run.models.bills]

    async def prepare() -> tuple[Outcome, Focus] | None:
        return await _prepare(run, await get_start(), reached)

    await run.learning.connect(run.peers.learning)
    for note in run.task.notes:
        await run.progress.note(note)
    await run.models.configure()
    ledger = run.folder if run.task.request.replay else agent_home()  # A replay spends nothing.
    try:
        async with (
            open_budget(run.progress.job_id, run.task.settings, bills, ledger) as budget,
            within(*await budget.time_left()),
        ):
            if prepared := (await together(run.models.open(), prepare()))[1]:
                await write(run, *prepared, budget, reached)
    except BudgetExceeded as exceeded:
        return Ending(reasons=(f"Stopped: {exceeded}.",))
    return None


async def _prepare(run: Run, outcome: Outcome, reached: Reached) -> tuple[Outcome, Focus] | None:
    """None if no model is needed."""
    if outcome.is_met:
        return None
    await start.announce(outcome)
    gates, contracts = outcome.judge.gates, wants_contracts_first(run.task) and not outcome.merge
    if not outcome.merge:
        outcome = reached.save(await start.without_a_model(run, outcome))
    if outcome.history.is_over:
        return None
    await run.progress.stage("Locating the code to change")
    focus = replace(await brief(gates, outcome.history.start), contracts=contracts)
    gates.baseline.require_tools(suspect.path for suspect in focus.ranked[:1])
    if run.task.settings.own_author == "mutants":
        reached.save(await mutants_alone(run, outcome, focus))
        return None
    await run.progress.stage("Waiting for the model")
    return outcome, focus
