"""The author's stages: contracts and a failing test if they come first, and then the loop."""

import math
from contextlib import AsyncExitStack
from dataclasses import replace
from functools import partial

from ratchet.concurrency import off_loop
from ratchet.service.endings import Checkpoint
from ratchet_builder.attempts.history import Candidate, History
from ratchet_builder.authors.protocol import Proposal
from ratchet_builder.budget.effort import choose_mantra
from ratchet_builder.budget.limits import Budget, within
from ratchet_builder.context.focus import Focus
from ratchet_builder.context.locate import brief
from ratchet_builder.edits.forms import Conflict, GaveUp
from ratchet_builder.loop.contracts_first import NoContracts, write_contracts_first
from ratchet_builder.loop.drop_tests import drop_unpassed_tests
from ratchet_builder.loop.mend import mend
from ratchet_builder.loop.participants import Participants
from ratchet_builder.loop.tests_first import write_tests_first
from ratchet_builder.run.choose_author import choose_author, refocused
from ratchet_builder.run.context import Run
from ratchet_builder.run.mutants import mutants_first
from ratchet_builder.run.outcome import Outcome
from ratchet_builder.run.start import announce

_ENDINGS: dict[type[Exception], str] = {
    Conflict: "A test may contradict the card. Which is right? If the card is, put the test's file "
    "under allowTestChanges; if the test is, correct the card. The model says",
    GaveUp: "The model gave up",
    NoContracts: "The model wrote no valid contracts, so no code was written",
}


async def write(
    run: Run, outcome: Outcome, focus: Focus, budget: Budget, reached: Checkpoint[Outcome]
) -> None:
    task, cheapest = run.task, run.models.opened[0]
    mantra = await choose_mantra(task.card, task.settings, task.flags, cheapest, budget)
    outcome = reached.save(replace(outcome, mantra=mantra, focus=focus))
    closing = AsyncExitStack()
    participants = await choose_author(run, outcome, focus, budget, closing)
    seconds = 60 * (participants.context.effort.minutes or math.inf)
    try:
        async with closing, within(seconds, f"the time that {mantra} allows"):
            ending = await _attempt(run, outcome, participants, reached)
    except (GaveUp, NoContracts) as cause:
        ending = f"{_ENDINGS[type(cause)]}: {cause}"
    if outcome.merge:
        ending += f" The conflicts are in {', '.join(outcome.merge.files)}."
    outcome = reached.save(replace(reached.latest or outcome, ending=ending))
    if not outcome.merge and (trimmed := await drop_unpassed_tests(outcome.history, outcome.judge)):
        reached.save(replace(outcome, given=trimmed.candidate, dropped=trimmed.dropped))


async def _attempt(
    run: Run, outcome: Outcome, participants: Participants, reached: Checkpoint[Outcome]
) -> str:
    start, first, context = outcome.history.start, None, participants.context
    if context.is_asked_for_lines(context.models[0]) and (
        mended := await mutants_first(run, outcome, context.focus)
    ):
        reached.save(mended)
        return ""
    if context.focus.contracts:
        outcome = reached.save(_from(outcome, await write_contracts_first(start, participants)))
        limits = replace(participants.limits, contracts=outcome.history.start.state)
        participants = replace(participants, limits=limits)
    is_agent = context.is_agent(context.models[0])  # It writes its own.
    if participants.limits.wants_code and not (start.state.changes or is_agent):
        match await write_tests_first(outcome.history.start, participants):
            case Candidate() as tests:
                outcome = reached.save(_from(outcome, tests))
            case Proposal() as whole_patch:
                first = whole_patch
    if outcome.history.starts_unfinished:
        await keep_patch(run, outcome)
        await announce(outcome)
        focus = await brief(outcome.judge.gates, outcome.history.start)
        participants = refocused(participants, focus)
    return await mend(outcome.history, participants, partial(keep_patch, run, outcome), first)


def _from(outcome: Outcome, written: Candidate) -> Outcome:
    if written is outcome.history.start:
        return outcome
    return replace(outcome, history=History(written, starts_unfinished=True))


async def keep_patch(run: Run, outcome: Outcome) -> None:
    """On disk, where a run that is resumed finds it."""
    run.artifacts.keep_patch(await off_loop(outcome.judge.workspace.diff, outcome.best.state))
