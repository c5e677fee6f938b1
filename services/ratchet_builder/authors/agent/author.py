"""The agent: one conversation across attempts, with tools on a live copy."""

from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from dataclasses import dataclass, field, replace
from typing import Self

from pydantic import ValidationError

from ratchet.concurrency import off_loop
from ratchet.models.backend import Prompt, PromptTooLong
from ratchet.models.client import Model
from ratchet_builder.attempts.envelope import Envelope
from ratchet_builder.attempts.history import Candidate
from ratchet_builder.attempts.strategy import Approach
from ratchet_builder.authors.agent import briefing
from ratchet_builder.authors.agent.loop import Turn
from ratchet_builder.authors.agent.transcript import Conversation, Transcript
from ratchet_builder.authors.lines.author import LineAuthor
from ratchet_builder.authors.protocol import AuthorContext, Proposal
from ratchet_builder.budget.limits import BudgetExceeded
from ratchet_builder.edits.apply import Setting
from ratchet_builder.edits.forms import GaveUp
from ratchet_builder.tools.desk import Desk
from ratchet_builder.tools.install import install_if_due
from ratchet_builder.tools.registry import tools_for
from ratchet_gates.inspection import Gates
from ratchet_gates.limits.card import breaches
from ratchet_repo.snapshot import Snapshot

_SQUEEZES = (1, 3, 9)


@dataclass
class _Seat:
    """One candidate's conversation. A round with several has a seat for each."""

    desk: Desk
    transcript: Transcript = field(default_factory=Transcript)
    setting: Setting = field(default_factory=Setting)
    attempt: int = 0  # The last of which the model has been told.
    draft_on: str = ""  # The checksum of the state on which tools have built, as yet unjudged.


@dataclass(frozen=True)
class AgentAuthor:
    """For each model that can keep up a conversation. The others are asked as they can answer."""

    context: AuthorContext
    otherwise: LineAuthor
    _seats: dict[tuple[int, int] | None, _Seat] = field(default_factory=dict)
    _limits: dict[str, int] = field(default_factory=dict)

    @classmethod
    def suited_to(cls, context: AuthorContext) -> Self | None:
        is_any = any(map(context.is_agent, context.models))
        return cls(context, LineAuthor(context)) if is_any else None

    async def propose(self, model: Model, plan: Approach, feedback: Envelope) -> Proposal:
        if plan.first or not self.context.is_agent(model):
            return await self.otherwise.propose(model, plan, feedback)
        seat, parent = self._seat(plan), plan.parent
        if plan.is_watched:
            await self.context.progress.stage(f"Asking {model.name}", feedback.attempt)
        proposal = None
        try:
            proposal = await self._turn(seat, model, plan, feedback)
        except BudgetExceeded:
            if seat.desk.state == parent.state or not seat.draft_on:
                raise
            proposal = Proposal(seat.desk.state)  # Judging it costs no tokens.
        finally:
            if plan.is_watched and seat.transcript.messages:
                await off_loop(self._save, seat, "" if proposal else seat.draft_on)
        if proposal.state == parent.state and parent.judgement and not parent.inspection.errors:
            raise GaveUp(proposal.closing or proposal.message or "it changed nothing")
        await install_if_due(seat.desk)  # For the lock file.
        if proposal.exchange:  # It was all in one reply, which stands or falls whole.
            seat.draft_on = ""
        return replace(proposal, state=seat.desk.state)

    async def search(
        self, model: Model, plan: Approach, feedback: Envelope
    ) -> AsyncGenerator[Proposal]:
        if not self.context.is_agent(model):
            async with aclosing(self.otherwise.search(model, plan, feedback)) as proposals:
                async for proposal in proposals:
                    yield proposal

    def desk_at(self, state: Snapshot) -> Desk:
        context = self.context
        near = next((suspect.path for suspect in context.focus.ranked), "")
        means = context.gates, context.lookups, context.shown_lines, context.security
        context.closing.push_async_callback((desk := Desk(state, *means, near)).aclose)
        return desk

    def _seat(self, plan: Approach) -> _Seat:
        key, context = None if plan.is_watched else (plan.model, plan.variant), self.context
        if key not in self._seats:
            self._seats[key] = seat = _Seat(self.desk_at(plan.parent.state))
            with suppress(ValidationError):  # One that is damaged is only begun anew.
                self._resume(seat, Conversation.model_validate_json(context.earlier))
        return self._seats[key]

    def _resume(self, seat: _Seat, saved: Conversation) -> None:
        if saved.base_commit == self.context.commit:
            seat.transcript, seat.draft_on = Transcript.of(saved), saved.draft_on
            seat.desk.state = saved.state(seat.desk.state.base)

    def _save(self, seat: _Seat, draft_on: str) -> None:
        saved = seat.transcript.saved(self.context.commit, seat.desk.state, draft_on)
        self.context.keep(saved.model_dump_json(indent=2).encode(errors="replace"))

    async def _turn(
        self, seat: _Seat, model: Model, plan: Approach, feedback: Envelope
    ) -> Proposal:
        context, transcript, wording = (
            self.context,
            seat.transcript,
            self.context.focus.card.wording,
        )
        transcript.hand_to(model.name)
        if seat.attempt != feedback.attempt:  # Or else another model takes over in mid-turn.
            await self._catch_up(seat, model, plan.parent, feedback)
        tools = tuple(tool.spec() for tool in tools_for(context.focus.card))
        may_decline = bool(feedback.fix_plan) and not feedback.errors
        is_short = model.name in plan.short_for
        for squeeze in _SQUEEZES:
            if not transcript.messages:
                told = await briefing.opening(context, model.profile, plan, feedback, squeeze)
                transcript.opening, seat.setting = told[0], Setting(told[1].names, wording)
            blank = Prompt(briefing.rules(context), transcript.opening, 0, plan.temperature)
            blank = replace(blank, tools=tools, is_watched=False)
            means = transcript, seat.desk, blank, seat.setting, plan.is_watched, self._limits
            try:
                proposal = await Turn(context, model, *means, may_decline, is_short).play()
                return replace(proposal, transcript=replace(blank, history=(*transcript.messages,)))
            except PromptTooLong:
                if transcript.messages or squeeze == _SQUEEZES[-1]:
                    raise
                await context.progress.note(
                    f"The prompt was too long for {model.name}; sending less."
                )
        raise AssertionError

    async def _catch_up(
        self, seat: _Seat, model: Model, judged: Candidate, feedback: Envelope
    ) -> None:
        """Work that was never judged stays, less what the card forbids. The rest is the loop's."""
        known, parent, is_resumed = seat.desk.state, judged.state, not seat.attempt
        is_unjudged = seat.draft_on == parent.checksum and (is_resumed or feedback.protocol_error)
        seat.desk.state = permitted(self.context.gates, known, parent) if is_unjudged else parent
        seat.attempt, seat.draft_on = feedback.attempt, parent.checksum
        await install_if_due(seat.desk)
        if seat.transcript.messages:
            told = model.profile, feedback, judged, known, seat.desk.state, is_resumed
            seat.transcript.tell(await briefing.findings(self.context, *told))


def permitted(gates: Gates, draft: Snapshot, parent: Snapshot) -> Snapshot:
    problems = "\n".join(breaches(gates.card, gates.baseline, draft)) + "\n"
    return draft.updated({p: parent.read(p) for p in draft.changes if f": {p}\n" in problems})
