"""One round: several candidates asked for at once, and ranked by what running them shows."""

import asyncio
from contextlib import aclosing
from dataclasses import dataclass, field, replace
from functools import partial

from ratchet.concurrency import off_loop
from ratchet.errors import EnvironmentFault
from ratchet.models.client import Model
from ratchet_builder.attempts.breaker import Move
from ratchet_builder.attempts.envelope import Envelope
from ratchet_builder.attempts.history import Attempt, Candidate, History
from ratchet_builder.attempts.strategy import Approach, contestants, entrants
from ratchet_builder.authors.protocol import NoProgress, Proposal, Searcher
from ratchet_builder.budget.limits import BudgetExceeded
from ratchet_builder.edits.forms import BadReply, GaveUp
from ratchet_builder.loop.participants import Participants
from ratchet_builder.repairs.remembered import remembered_patchers
from ratchet_builder.repairs.repair import repair
from ratchet_repo.conventions.score import convention_score
from ratchet_workspace.commit_message import is_imperative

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


@dataclass(frozen=True)
class Round:
    """It becomes one attempt in the history: its best candidate, even if it is cut short."""

    participants: Participants
    envelope: Envelope
    move: Move
    plan: Approach
    _entries: dict[str, _Entry] = field(default_factory=dict)  # By checksum, to drop duplicates.
    _sent: list[_Entry] = field(default_factory=list)  # With the duplicates.
    _refusals: dict[str, str] = field(default_factory=dict)  # By model.
    _setbacks: dict[int, Exception] = field(default_factory=dict)

    async def play(self, history: History, sent: Proposal | None = None) -> Attempt:
        """`sent` is a patch that the author has already given. It is the only candidate."""
        parent = self.plan.parent
        try:
            if sent:
                await self._enter(self.plan, sent, 0)
            else:
                await self._hear_all()
                await self._search()
        finally:
            if self._entries:
                best = min(self._entries.values(), key=lambda entry: entry.standing)
                count = len(self._entries)
                self._add(
                    history, Attempt(self.move, best.model, parent, best.outcome, None, count)
                )
        if not self._entries:
            if not isinstance(setback := self._telling_setback, BadReply):
                raise setback
            model = self._model(self.plan).name
            self._add(history, Attempt(self.move, model, parent, parent, str(setback), 0))
        elif self.participants.context.is_contest:
            leading = f"{history.attempts[-1].model} has the best patch"
            await self.participants.context.progress.stage(leading, self.envelope.attempt)
        return history.attempts[-1]

    @property
    def _telling_setback(self) -> Exception:
        """The main candidate's. A contest goes on while any author can."""
        setbacks = [self._setbacks[order] for order in sorted(self._setbacks)]
        is_contest = self.participants.context.is_contest
        return next((s for s in setbacks if is_contest and isinstance(s, BadReply)), setbacks[0])

    def _add(self, history: History, attempt: Attempt) -> None:
        """With how each model did."""
        ranked = sorted(self._sent, key=lambda entry: entry.standing, reverse=True)
        entries = {entry.model: entry.outcome for entry in ranked}
        refusals = {model: why for model, why in self._refusals.items() if model not in entries}
        history.add(replace(attempt, entries=entries, refusals=refusals))

    async def _hear_all(self) -> None:
        """The models write side by side. The judge takes the replies in turn, as they come."""
        context = self.participants.context
        if context.is_contest:
            able = [number for number, model in enumerate(context.models) if not model.is_down]
            plans = contestants(self.plan, able or [0], context.effort)
        else:
            plans = entrants(self.plan, [model.price for model in context.models], context.effort)
        tasks = [asyncio.create_task(self._ask(plan, order)) for order, plan in enumerate(plans)]
        try:
            for reply in asyncio.as_completed(tasks):
                order, proposal = await reply
                if proposal:
                    await self._enter(plans[order], proposal, order)
                if context.effort.hurry and any(
                    e.outcome.is_accepted for e in self._entries.values()
                ):
                    break
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
        for setback in self._setbacks.values() if self._entries else ():
            if not isinstance(setback, BadReply):
                await context.progress.note(f"A candidate dropped out: {setback}")

    async def _ask(self, plan: Approach, order: int) -> tuple[int, Proposal | None]:
        try:
            return order, await self.participants.propose(plan, self.envelope)
        except _SETBACKS as setback:
            self._setbacks[order] = setback
            if isinstance(setback, BadReply):
                self._refusals[self._model(plan).name] = str(setback)
            return order, None

    async def _search(self) -> None:
        """Not after a malformed reply, which the next attempt can correct for less."""
        author, plan, envelope = self.participants.author, self.plan, self.envelope
        is_malformed = not all(isinstance(s, NoProgress) for s in self._setbacks.values())
        if self._is_won or is_malformed or not isinstance(author, Searcher):
            return
        async with aclosing(author.search(self._model(plan), plan, envelope)) as proposals:
            async for proposal in proposals:
                try:
                    self.participants.limits.require(
                        plan.parent.state, proposal.state, envelope.attempt
                    )
                except BadReply:
                    continue
                await self._enter(plan, proposal, self.participants.context.effort.candidates)
                if self._is_won:
                    break

    @property
    def _is_won(self) -> bool:
        outcomes = (entry.outcome for entry in self._entries.values())
        return any(not (found.inspection.errors or found.is_suspect) for found in outcomes)

    async def _enter(self, plan: Approach, proposal: Proposal, order: int) -> None:
        state, participants = proposal.state, self.participants
        if same := self._entries.get(state.checksum):
            self._sent.append(replace(same, model=self._model(plan).name))
            return
        found = await participants.judge.examine(state)
        reformatted = state.distance(found.state)
        if proposal.exchange:
            participants.replies.add(*proposal.exchange, plan.parent, found)
        elif proposal.transcript:
            participants.replies.add_transcript(proposal.transcript, found)
        recall = partial(remembered_patchers, participants.learning)
        found, edits = await repair(found, participants.judge, recall)
        closing = proposal.closing if is_imperative(proposal.closing) else ""
        found = replace(
            found,
            reformatted=reformatted,
            repairs=(*plan.parent.repairs, *edits),
            message=proposal.message or closing or plan.parent.message,
        )
        brief = participants.context.focus.brief
        fit = await off_loop(convention_score, brief, found.state, reformatted)
        self._entries[state.checksum] = _Entry(self._model(plan).name, found, fit.score, order)
        self._sent.append(self._entries[state.checksum])

    def _model(self, plan: Approach) -> Model:
        return self.participants.context.model_at(plan.model)
