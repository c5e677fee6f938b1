"""Has an outside agent write in a private copy, and resumes it with the judge's findings."""

from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Self

from ratchet.concurrency import off_loop
from ratchet.contracts.jobs import Event
from ratchet.contracts.usage import Usage
from ratchet.models.backend import Piece, Prompt
from ratchet.models.client import Model
from ratchet.redaction import redact
from ratchet.text import clip, printable
from ratchet_builder.attempts.envelope import Envelope
from ratchet_builder.attempts.strategy import Approach
from ratchet_builder.authors.agent import briefing
from ratchet_builder.authors.agent.author import AgentAuthor, permitted
from ratchet_builder.authors.agent.transcript import Files
from ratchet_builder.authors.external.copy import Copy
from ratchet_builder.authors.external.model import OutsideModel
from ratchet_builder.authors.external.session import Allowance, Session
from ratchet_builder.authors.lines.author import LineAuthor
from ratchet_builder.authors.protocol import AuthorContext, Proposal
from ratchet_builder.edits.forms import BadReply, GaveUp
from ratchet_builder.edits.parse import read_reply
from ratchet_builder.tools.desk import Desk
from ratchet_builder.tools.install import install_if_due
from ratchet_builder.tools.registry import tools_for

_LENT = ("shell", "test", "install", "docs")  # It has its own for the rest.


class _Left(Files):
    """What a turn leaves, as a recording keeps it."""

    words: str


@dataclass
class _Seat:
    """One candidate's copy and conversation."""

    desk: Desk
    opened: tuple[Copy, Session] | None = None
    draft_on: str = ""  # The checksum of the state that its last turn began from.
    billed: Usage = field(default_factory=Usage)


@dataclass(frozen=True)
class OutsideAuthor:
    """Ratchet's own models, where they compete with it, write as they always do."""

    context: AuthorContext
    otherwise: AgentAuthor
    _seats: dict[tuple[str, int], _Seat] = field(default_factory=dict)

    @classmethod
    def suited_to(cls, context: AuthorContext) -> Self | None:
        is_any = any(isinstance(model, OutsideModel) for model in context.models)
        return cls(context, AgentAuthor(context, LineAuthor(context))) if is_any else None

    async def propose(self, model: Model, plan: Approach, feedback: Envelope) -> Proposal:
        if plan.first or not isinstance(model, OutsideModel):
            return await self.otherwise.propose(model, plan, feedback)
        context, parent, seat = self.context, plan.parent, self._seat(model, plan)
        prompt = Prompt("", await self._briefing(seat, model, plan, feedback), 0, seed=plan.variant)
        sharers = max(context.effort.candidates, len(context.models))
        async with context.budget.share(model, sharers) as allowance:
            await context.progress.stage(f"Asking {model.name}", feedback.attempt)
            work = partial(self._work, seat, model, prompt.user, Allowance(*allowance))
            said = await model.take_turn(prompt, work, partial(self._bill, seat, model))
        left = _Left.model_validate_json(said)
        seat.desk.state = left.state(parent.state.base)
        if seat.desk.state == parent.state:
            if parent.judgement and not parent.inspection.errors:
                raise GaveUp(left.words or "it changed nothing")
            with suppress(BadReply):  # It raises GaveUp, if the words say so.
                list(read_reply(left.words, parent.state.has))
        await install_if_due(seat.desk)  # For the lock file.
        return Proposal(seat.desk.state, closing=left.words)

    async def search(
        self, model: Model, plan: Approach, feedback: Envelope
    ) -> AsyncGenerator[Proposal]:
        async with aclosing(self.otherwise.search(model, plan, feedback)) as proposals:
            async for proposal in proposals:
                yield proposal

    def _seat(self, model: Model, plan: Approach) -> _Seat:
        if (key := (model.name, plan.variant)) not in self._seats:
            self._seats[key] = _Seat(self.otherwise.desk_at(plan.parent.state))
        return self._seats[key]

    async def _briefing(self, seat: _Seat, model: Model, plan: Approach, feedback: Envelope) -> str:
        """Work that was refused stays, less what the card forbids."""
        context, known, parent = self.context, seat.desk.state, plan.parent.state
        is_new, was_refused = (
            not seat.draft_on,
            seat.draft_on == parent.checksum and feedback.protocol_error,
        )
        seat.desk.state = permitted(context.gates, known, parent) if was_refused else parent
        seat.draft_on = parent.checksum
        await install_if_due(seat.desk)
        if is_new:
            opening, _ = await briefing.opening(context, model.profile, plan, feedback, 1)
            return f"{briefing.rules(context, is_outside=True)}\n\n{opening}"
        told = feedback, plan.parent, known, seat.desk.state
        return await briefing.findings(context, model.profile, *told, is_resumed=False)

    async def _work(self, seat: _Seat, model: OutsideModel, text: str, most: Allowance) -> str:
        copy, session = seat.opened = seat.opened or await self._open(seat.desk, model)
        await off_loop(copy.write, seat.desk.state)
        words = clip(printable(redact(await session.say(text, most))).strip(), 2000)
        return _Left.holding(await off_loop(copy.read), words=words).model_dump_json()

    def _bill(self, seat: _Seat, model: OutsideModel) -> Piece:
        before, seat.billed = seat.billed, seat.opened[1].usage if seat.opened else seat.billed
        return model.program.bill_since(before, seat.billed)

    async def _open(self, desk: Desk, model: OutsideModel) -> tuple[Copy, Session]:
        from ratchet_builder.authors.external.tool_server import serve_tools  # Slow to load.

        context, enter = self.context, self.context.closing.enter_async_context
        folder = await enter(context.gates.executor.folder()) / context.gates.executor.origin.name
        copy = await off_loop(Copy, folder, desk.state)
        lent = [tool for tool in tools_for(context.focus.card) if tool.name in _LENT]

        async def show(what: str) -> None:
            line = " ".join(printable(redact(what)).replace(f"{folder}/", "").split())
            await context.progress.emit(Event(kind="stage", text=clip(line, 100), spent=model.name))

        tools = await enter(serve_tools(lent, desk, copy))
        return copy, model.program.session(folder, tools, show, context.closing)
