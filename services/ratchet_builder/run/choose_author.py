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
from ratchet_builder.authors.one_shot import Coder
from ratchet_builder.budget.effort import choose_mantra, effort_of
from ratchet_builder.budget.limits import Purse, within
from ratchet_builder.context.focus import Briefing
from ratchet_builder.context.guidance import Guidance
from ratchet_builder.context.locate import brief, wants_tests_first
from ratchet_builder.edits.forms import Conflict, GaveUp
from ratchet_builder.loop.contracts_first import wants_contracts_first, write_contracts_first
from ratchet_builder.loop.drop_tests import drop_unpassed_tests
from ratchet_builder.loop.mend import mend
from ratchet_builder.loop.tests_first import write_tests_first
from ratchet_builder.peers.judge import Referee
from ratchet_builder.peers.learning import Memory
from ratchet_builder.repairs.remembered import remembered_patch, remembered_patchers
from ratchet_builder.repairs.repair import repair
from ratchet_builder.run.model_choice import cast
from ratchet_builder.run.outcome import Record
from ratchet_workspace.task import Assignment

_ASK = (
    "A test may contradict the card. Which is right? If the card is, put the test's file under "
    "allowTestChanges; if the test is, correct the card."
)


@dataclass(frozen=True)
class Author:
    task: Assignment
    record: Record
    purse: Purse
    history: History
    referee: Referee
    briefing: Briefing

    @classmethod
    async def briefed(cls, task: Assignment, record: Record, purse: Purse) -> Self | None:
        """All that can be done while the models still load. None if that has been enough."""
        history, referee = record.history, record.referee
        assert history and referee and record.memory
        await _announce(history, referee)
        contracts = wants_contracts_first(task) and not record.merge
        repaired = history.start
        if not record.merge:
            repaired = await _without_a_model(history.start, referee, record.memory)
        if repaired.repairs:
            history.unrepaired, history.start = history.start, repaired
            left = counted(repaired.mark.errors, "error")
            await referee.progress.stage(f"After repairs that needed no model: {left}")
        if history.is_over:
            return None
        await referee.progress.stage("Locating the code to change")
        briefing = replace(await brief(referee.gates, history.start), contracts=contracts)
        referee.gates.baseline.require_tools(suspect.path for suspect in briefing.ranked[:1])
        await referee.progress.stage("Waiting for the model")
        return cls(task, record, purse, history, referee, briefing)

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
            await drop_unpassed_tests(history, self.referee)

    async def _hire(self) -> Coder:
        task, record, progress = self.task, self.record, self.referee.progress
        settings, models = task.settings, record.models
        record.mantra = await choose_mantra(task.card, settings, task.flags, models[0], self.purse)
        effort = effort_of(record.mantra, settings, task.flags)
        models = {"cheapest": models[:1], "strongest": models[-1:]}.get(effort.tier, models)
        if record.mantra:
            attempts = counted(effort.attempts, "attempt")
            each = counted(effort.candidates, "candidate")
            await progress.note(f"Mantra {record.mantra}: up to {attempts}, {each} in each.")
        for model in models if settings.run_usd is not None else ():
            if model.price is None:
                await progress.note(f"{model.name} has no known price, so run_usd cannot hold it.")
        assert record.lookups and record.memory
        memory, briefing = record.memory, self.briefing
        advice = await memory.advice(briefing.kind, briefing.language, [m.name for m in models])
        guidance = Guidance(memory.rules, advice.examples, advice.arm.variant, advice.arm.bundle)
        return Coder(
            await cast(models, advice, record, memory),
            effort,
            self.purse,
            replace(briefing, guidance=guidance),
            self.referee.gates,
            progress,
            record.lookups,
            record.anchors,
            memory,
            record.notebook,
            wants_tests_first(self.briefing),
        )

    async def _attempt(self, coder: Coder, keep: Callable[[], Awaitable[None]]) -> None:
        history, referee, first = self.history, self.referee, None
        if merge := self.record.merge:
            await mend(
                history, Resolver(**vars(coder), merge=merge, history=history), referee, keep
            )
            return
        is_fresh = not history.start.state.changes
        if coder.briefing.contracts:
            if not (bound := await write_contracts_first(history, coder, referee)):
                return
            coder = bound
        if coder.tests_come_first and is_fresh:
            first = await write_tests_first(history, coder, referee)
        if history.starts_unfinished:
            await keep()
            await _announce(history, referee)
            briefing, old = await brief(referee.gates, history.start), coder.briefing
            briefing = replace(briefing, guidance=old.guidance, contracts=old.contracts)
            coder = replace(coder, briefing=briefing)
        await mend(history, coder, referee, keep, first)


async def _without_a_model(start: Candidate, referee: Referee, memory: Memory) -> Candidate:
    if not start.state.changes and (found := await remembered_patch(memory, referee)):
        return found
    repaired, edits = await repair(start, referee, partial(remembered_patchers, memory))
    return replace(repaired, repairs=edits)


async def _announce(history: History, referee: Referee) -> None:
    await referee.progress.emit(Event(kind="errors", attempt=0, errors=history.start.mark.errors))
