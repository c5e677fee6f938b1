"""One round: several candidates asked for at once, and ranked by what running them shows."""

import asyncio
from contextlib import aclosing
from dataclasses import dataclass, field, replace
from functools import partial

from ratchet.concurrency import off_loop
from ratchet.errors import EnvironmentFault
from ratchet_builder.attempts.breaker import Move
from ratchet_builder.attempts.envelope import Envelope
from ratchet_builder.attempts.history import Attempt, Candidate, History
from ratchet_builder.attempts.strategy import Approach, entrants
from ratchet_builder.authors.one_shot import NoProgress, OneShotAuthor
from ratchet_builder.budget.limits import BudgetExceeded
from ratchet_builder.edits.forms import BadReply, GaveUp
from ratchet_builder.peers.judge import JudgeClient
from ratchet_builder.repairs.remembered import remembered_patchers
from ratchet_builder.repairs.repair import repair
from ratchet_repo.conventions.score import convention_score
from ratchet_repo.snapshot import Snapshot

_SETBACKS = (BadReply, GaveUp, BudgetExceeded, EnvironmentFault)


@dataclass(frozen=True)
class _Entry:
    model: str
    outcome: Candidate
    fit: float
    order: int

    @property
    def standing(self) -> tuple[tuple[int, int], bool, bool, float, int, int]:
        """Lower is better: execution first, then the convention score, then size."""
        found = self.outcome
        size = found.state.distance(found.state.base)
        return found.mark.rank, not found.is_accepted, found.is_suspect, -self.fit, size, self.order


@dataclass
class Round:
    coder: OneShotAuthor
    judge: JudgeClient
    history: History
    envelope: Envelope
    move: Move
    plan: Approach
    _entries: dict[str, _Entry] = field(default_factory=dict)  # By checksum, to drop duplicates.
    _setbacks: dict[int, Exception] = field(default_factory=dict)

    async def play(self, sent: Snapshot | None = None) -> Attempt:
        """`sent` is a patch that the model has already given. It is the only candidate."""
        if sent:
            await self._enter(self.plan, sent, 0)
        else:
            await self._hear_all()
            await self._try_single_lines()
        if self.history.leader is None:
            setback, parent = self._setbacks[min(self._setbacks)], self.plan.parent
            if not isinstance(setback, BadReply):
                raise setback
            model = self._model(self.plan)
            self.history.leader = Attempt(self.move, model, parent, parent, str(setback), 0)
        return self.history.leader

    async def _hear_all(self) -> None:
        """The models write side by side. The gates take the replies in turn, as they come."""
        coder = self.coder
        plans = entrants(self.plan, [model.price for model in coder.models], coder.effort)
        tasks = [asyncio.create_task(self._ask(plan, order)) for order, plan in enumerate(plans)]
        try:
            for reply in asyncio.as_completed(tasks):
                order, state = await reply
                if state:
                    await self._enter(plans[order], state, order)
                if coder.effort.hurry and any(
                    e.outcome.is_accepted for e in self._entries.values()
                ):
                    break
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
        for setback in self._setbacks.values() if self._entries else ():
            if not isinstance(setback, BadReply):
                await coder.progress.note(f"A candidate dropped out: {setback}")

    async def _ask(self, plan: Approach, order: int) -> tuple[int, Snapshot | None]:
        try:
            return order, await self.coder.propose(self.envelope, plan)
        except _SETBACKS as setback:
            self._setbacks[order] = setback
            return order, None

    async def _try_single_lines(self) -> None:
        """Not after a malformed reply, which the next attempt can correct for less."""
        if self._is_won or not all(isinstance(s, NoProgress) for s in self._setbacks.values()):
            return
        async with aclosing(self.coder.single_lines(self.envelope, self.plan)) as states:
            async for state in states:
                await self._enter(self.plan, state, self.coder.effort.candidates)
                if self._is_won:
                    break

    @property
    def _is_won(self) -> bool:
        outcomes = (entry.outcome for entry in self._entries.values())
        return any(not (found.inspection.errors or found.is_suspect) for found in outcomes)

    async def _enter(self, plan: Approach, state: Snapshot, order: int) -> None:
        if state.checksum in self._entries:
            return
        found = await self.judge.examine(state)
        reformatted = state.distance(found.state)
        self.coder.replies.judged(state, plan.parent, found)
        recall = partial(remembered_patchers, self.coder.learning)
        found, edits = await repair(found, self.judge, recall)
        found = replace(found, reformatted=reformatted, repairs=(*plan.parent.repairs, *edits))
        brief = self.coder.focus.brief
        fit = await off_loop(convention_score, brief, found.state, reformatted)
        self._entries[state.checksum] = _Entry(self._model(plan), found, fit.score, order)
        best = min(self._entries.values(), key=lambda entry: entry.standing)
        self.history.leader = Attempt(
            self.move, best.model, self.plan.parent, best.outcome, candidates=len(self._entries)
        )

    def _model(self, plan: Approach) -> str:
        return self.coder.models[plan.model].name
