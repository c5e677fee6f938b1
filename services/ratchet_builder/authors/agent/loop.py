"""One turn of the agent: the model calls tools until it hands in a patch."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

from ratchet.concurrency import off_loop
from ratchet.contracts.jobs import Event
from ratchet.models.backend import Prompt, PromptTooLong
from ratchet.models.client import Model
from ratchet.models.messages import Message, ToolCall
from ratchet.models.replies import Reply
from ratchet.text import clip
from ratchet_builder.authors.agent.compaction import make_room
from ratchet_builder.authors.agent.stuck import Repeats
from ratchet_builder.authors.agent.transcript import Transcript
from ratchet_builder.authors.protocol import AuthorContext, Proposal
from ratchet_builder.context.locate import wants_tests_first
from ratchet_builder.edits.apply import Setting, apply_edits, apply_reply
from ratchet_builder.edits.forms import BadReply, NoEdit
from ratchet_builder.edits.parse import read_reply, unusable
from ratchet_builder.tools.desk import Desk
from ratchet_builder.tools.protocol import Tool, ToolFailed
from ratchet_builder.tools.registry import Result, result_of, tool_in, tools_for
from ratchet_builder.tools.submit import Submit
from ratchet_builder.tools.text_protocol import steps_as_calls
from ratchet_gates.testing.split import is_only_tests
from ratchet_repo.snapshot import Snapshot

_REPLY_TOKENS = 16_000
_LONGEST_RESULT = 24_000  # Characters.
_SHRINKINGS = 3
_LAST_TURNS = 3
_SHORT_TURNS = 10
_NO_CALL = "No edit found, and no tool call. Change the code with the edit tool."
_ONLY_TESTS = "The patch holds only tests so far. Now change the code, so that it does the task."


@dataclass
class Turn:
    """The transcript and the desk outlast it."""

    context: AuthorContext
    model: Model
    transcript: Transcript
    desk: Desk
    blank: Prompt  # Without the history.
    setting: Setting
    is_watched: bool
    limits: dict[str, int]  # Each model's context, where it has turned out less than it said.
    may_decline: bool  # The checks pass, and it was asked to say so if a finding is mistaken.
    is_short: bool
    _repeats: Repeats = field(default_factory=Repeats)
    _by_tools: set[str] = field(default_factory=set)  # The files that they have changed.
    _is_reminded: bool = False

    async def play(self) -> Proposal:
        most = self.context.gates.executor.settings.turns
        most = min(most, _SHORT_TURNS) if self.is_short else most
        for number in range(1, most + 1):
            prompt, reply = await self._ask()
            if reply.stop:  # None of it is kept: a loop in the prompt begets another.
                self.transcript.messages.append(Message(role="assistant", text=_stump(reply)))
                raise unusable(reply.stop)
            calls = self.transcript.numbered(reply.calls or steps_as_calls(reply.text))
            proposal = await (self._call(reply, calls) if calls else self._finish(prompt, reply))
            if proposal and (self._is_reminded or not self._lacks_code()):
                return proposal
            if proposal:
                self._is_reminded = True
                self.transcript.tell(_ONLY_TESTS)
            elif most - number == _LAST_TURNS:
                self.transcript.tell(f"You have {_LAST_TURNS} replies left. Hand in what you have.")
        if not self._by_tools:
            limit = "a short try" if self.is_short else "`turns`"
            raise BadReply(f"No edit came in {most} replies, which is all that {limit} allows.")
        return Proposal(self.desk.state)

    @property
    def _room(self) -> int:
        return self.limits.get(self.model.name, self.model.profile.context_tokens)

    async def _ask(self) -> tuple[Prompt, Reply]:
        ask, shrinkings = partial(self.context.ask, self.model), 0
        while True:
            longest = min(_REPLY_TOKENS, self.model.profile.output_tokens, self._room // 4)
            prompt = self.blank
            try:
                if done := await make_room(self.transcript, prompt, self._room - longest, ask):
                    await self._show(done)
                prompt = replace(prompt, history=tuple(self.transcript.messages))
                return prompt, await ask(replace(prompt, max_tokens=longest))
            except PromptTooLong:
                self.limits[self.model.name] = min(self._room, prompt.tokens + longest) * 3 // 4
                if (shrinkings := shrinkings + 1) > _SHRINKINGS or not self.transcript.messages:
                    raise

    async def _call(self, reply: Reply, calls: tuple[ToolCall, ...]) -> Proposal | None:
        """In their order, since one may build on another."""
        before, results, handed = self.desk.state, list[Result](), None
        share = min(_LONGEST_RESULT, self._room * 3 // (2 * max(len(calls), 2)))
        for call in sorted(calls, key=lambda call: call.name == Submit.name):
            tool, result = await self._use(call, share, any(r.has_failed for r in results))
            handed = tool if isinstance(tool, Submit) and not result.has_failed else None
            results.append(result)
        state = self.desk.state
        self._by_tools |= _differing(before, state)
        ordered = sorted(calls, key=lambda call: call.name == Submit.name)
        self.transcript.messages += [
            Message(role="assistant", text=reply.text, calls=tuple(ordered), seal=reply.seal),
            *(
                Message(role="tool", text=result.text, answers=call.id)
                for call, result in zip(ordered, results, strict=True)
            ),
        ]
        if warning := "" if handed else self._repeats.warning(calls, state):
            self.transcript.tell(warning)
        return Proposal(state, message=handed.message) if handed else None

    async def _use(self, call: ToolCall, most: int, has_failed: bool) -> tuple[Tool | None, Result]:
        try:
            tool = tool_in(call, tools_for(self.context.focus.card))
        except ToolFailed as failure:
            await self._show(f"{call.name}: {failure}")
            return None, Result(str(failure), True)
        if isinstance(tool, Submit) and has_failed:
            return tool, Result("Not handed in, since a call above failed.", True)
        await self._show(f"{tool.name} {tool.subject}")
        return tool, await result_of(tool, self.desk, most)

    async def _finish(self, prompt: Prompt, reply: Reply) -> Proposal:
        """A reply with no call ends the turn. Its text may hold edits."""
        self.transcript.messages.append(Message(role="assistant", text=reply.text or "Done."))
        before = self.desk.state
        self.desk.state = await off_loop(self._edited, before, reply.text)
        edited = sorted(_differing(before, self.desk.state))
        await self._show(f"edit {', '.join(edited)}" if edited else "finish")
        is_plain = not any(message.calls for message in prompt.history)
        exchange = (prompt, reply.text) if is_plain else None
        return Proposal(self.desk.state, exchange, closing="" if edited else reply.text)

    def _edited(self, state: Snapshot, text: str) -> Snapshot:
        """After work with tools, a closing word may quote the files that they changed."""
        if not self._by_tools:
            try:
                return apply_reply(state, text, self.setting)
            except NoEdit:
                if self.may_decline:
                    return state
                raise BadReply(_NO_CALL) from None
        with suppress(BadReply):
            edits = [
                e for e in read_reply(text, state.has) if e.path not in (None, *self._by_tools)
            ]
            return apply_edits(state, edits, self.setting)
        return state

    def _lacks_code(self) -> bool:
        state, focus = self.desk.state, self.context.focus
        return (
            bool(state.changes) and wants_tests_first(focus) and is_only_tests(state, focus.is_test)
        )

    async def _show(self, what: str) -> None:
        if self.is_watched:
            spent, line = self.context.budget.spent, clip(" ".join(what.split()), 100)
            cost = f"${spent.usd:.3f}" if spent.usd else f"{spent.tokens:,.0f} tokens"
            await self.context.progress.emit(Event(kind="stage", text=line, spent=cost))


def _differing(old: Snapshot, new: Snapshot) -> set[str]:
    return {path for path in {*old.changes, *new.changes} if old.read(path) != new.read(path)}


def _stump(reply: Reply) -> str:
    return clip(reply.text.strip(), 200) or "…"
