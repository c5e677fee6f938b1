"""The model's part of a run: a failing test if none is there, then attempts at the change."""

import math
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

from ratchet.contracts.jobs import Event
from ratchet.text import counted
from ratchet_builder.attempts.history import Candidate, History
from ratchet_builder.authors.conflicts import Resolver
from ratchet_builder.authors.one_shot import OneShotAuthor
from ratchet_builder.budget.effort import choose_mantra, effort_of
from ratchet_builder.budget.limits import Budget, within
from ratchet_builder.context.focus import Focus
from ratchet_builder.context.guidance import Guidance
from ratchet_builder.context.locate import brief, wants_tests_first
from ratchet_builder.edits.forms import Conflict, GaveUp
from ratchet_builder.loop.contracts_first import wants_contracts_first, write_contracts_first
from ratchet_builder.loop.drop_tests import drop_unpassed_tests
from ratchet_builder.loop.mend import mend
from ratchet_builder.loop.tests_first import write_tests_first
from ratchet_builder.peers.judge import JudgeClient
from ratchet_builder.peers.learning import LearningClient
from ratchet_builder.repairs.remembered import remembered_patch, remembered_patchers
from ratchet_builder.repairs.repair import repair
from ratchet_builder.run.model_choice import cast
from ratchet_builder.run.outcome import Record
from ratchet_workspace.task import Task

_ASK = (
    "A test may contradict the card. Which is right? If the card is, put the test's file under "
    "allowTestChanges; if the test is, correct the card."
)


@dataclass(frozen=True)
class Author:
    task: Task
    record: Record
    budget: Budget
    history: History
    judge: JudgeClient
    focus: Focus

    @classmethod
    async def briefed(cls, task: Task, record: Record, budget: Budget) -> Self | None:
        """All that can be done while the models still load. None if that has been enough."""
        history, judge = record.history, record.judge
        assert history and judge and record.learning
        await _announce(history, judge)
        contracts = wants_contracts_first(task) and not record.merge
        repaired = history.start
        if not record.merge:
            repaired = await _without_a_model(history.start, judge, record.learning)
        if repaired.repairs:
            history.unrepaired, history.start = history.start, repaired
            left = counted(repaired.mark.errors, "error")
            await judge.progress.stage(f"After repairs that needed no model: {left}")
        if history.is_over:
            return None
        await judge.progress.stage("Locating the code to change")
        focus = replace(await brief(judge.gates, history.start), contracts=contracts)
        judge.gates.baseline.require_tools(suspect.path for suspect in focus.ranked[:1])
        await judge.progress.stage("Waiting for the model")
        return cls(task, record, budget, history, judge, focus)

    async def write(self, keep: Callable[[], Awaitable[None]]) -> None:
        history, coder = self.history, await self._hire()
        seconds = 60 * (coder.effort.minutes or math.inf)
        try:
            async with within(seconds, f"the time that {self.record.mantra} allows"):
                await self._attempt(coder, keep)
        except Conflict as conflict:
            history.ending = f"{_ASK} The model says: {conflict}"
        except GaveUp as reason:
            history.ending = f"The model gave up: {reason}"
        if merge := self.record.merge:
            history.ending += f" The conflicts are in {', '.join(merge.files)}."
        else:
            await drop_unpassed_tests(history, self.judge)

    async def _hire(self) -> OneShotAuthor:
        task, record, progress = self.task, self.record, self.judge.progress
        settings, models = task.settings, record.models
        record.mantra = await choose_mantra(task.card, settings, task.flags, models[0], self.budget)
        effort = effort_of(record.mantra, settings, task.flags)
        models = {"cheapest": models[:1], "strongest": models[-1:]}.get(effort.tier, models)
        if record.mantra:
            attempts = counted(effort.attempts, "attempt")
            each = counted(effort.candidates, "candidate")
            await progress.note(f"Mantra {record.mantra}: up to {attempts}, {each} in each.")
        for model in models if settings.run_usd is not None else ():
            if model.price is None:
                await progress.note(f"{model.name} has no known price, so run_usd cannot hold it.")
        assert record.lookups and record.learning
        learning, focus = record.learning, self.focus
        advice = await learning.advice(focus.kind, focus.language, [m.name for m in models])
        guidance = Guidance(learning.rules, advice.examples, advice.arm.variant, advice.arm.bundle)
        return OneShotAuthor(
            await cast(models, advice, record, learning),
            effort,
            self.budget,
            replace(focus, guidance=guidance),
            self.judge.gates,
            progress,
            record.lookups,
            record.shown_lines,
            learning,
            record.replies,
            wants_tests_first(self.focus),
        )

    async def _attempt(self, coder: OneShotAuthor, keep: Callable[[], Awaitable[None]]) -> None:
        history, judge, first = self.history, self.judge, None
        if merge := self.record.merge:
            await mend(history, Resolver(**vars(coder), merge=merge, history=history), judge, keep)
            return
        is_fresh = not history.start.state.changes
        if coder.focus.contracts:
            if not (bound := await write_contracts_first(history, coder, judge)):
                return
            coder = bound
        if coder.tests_come_first and is_fresh:
            first = await write_tests_first(history, coder, judge)
        if history.starts_unfinished:
            await keep()
            await _announce(history, judge)
            focus, old = await brief(judge.gates, history.start), coder.focus
            focus = replace(focus, guidance=old.guidance, contracts=old.contracts)
            coder = replace(coder, focus=focus)
        await mend(history, coder, judge, keep, first)


async def _without_a_model(
    start: Candidate, judge: JudgeClient, learning: LearningClient
) -> Candidate:
    if not start.state.changes and (found := await remembered_patch(learning, judge)):
        return found
    repaired, edits = await repair(start, judge, partial(remembered_patchers, learning))
    return replace(repaired, repairs=edits)


async def _announce(history: History, judge: JudgeClient) -> None:
    await judge.progress.emit(Event(kind="errors", attempt=0, errors=history.start.mark.errors))
