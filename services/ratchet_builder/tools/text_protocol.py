"""READ, FIND and TEST lines: the short way to three of the tools, for a prompt that has none."""

import json
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace

from ratchet.concurrency import off_loop
from ratchet.models.backend import Prompt, estimate_tokens
from ratchet.models.messages import Message, ToolCall
from ratchet.models.replies import Reply
from ratchet.service.progress import Progress
from ratchet.text import clip
from ratchet_builder.context.shown_lines import ShownLines
from ratchet_builder.tools.protocol import ToolFailed
from ratchet_builder.tools.read import Read, lines_of
from ratchet_builder.tools.run_tests import RunTests, results_of
from ratchet_builder.tools.search import Search, hits_of
from ratchet_gates.inspection import Gates
from ratchet_repo.snapshot import Snapshot

_STEP = re.compile(r"^[ \t`]*(READ|FIND|TEST) +(\S.*?)[ \t`]*$", re.M)
_EDIT = re.compile(r"^[ \t]*(<{5,}|@@ |-{5,} ?SEARCH|\*{3} Begin Patch)", re.M)
_FENCED = re.compile(r"^[ \t]*```.*\n((?s:.*?))(?:^[ \t]*```|\Z)", re.M)
_PLACE = re.compile(r"(?:\./)?(.+?)(?::(\d{1,7})(?:-(\d{1,7}))?)?")
_LINES_READ = 200
_MARGIN_TOKENS = 200
_NO_MORE = "No steps are left. Give your final reply now."


@dataclass(frozen=True)
class Steps:
    """Those that a model may send on one state, before it answers."""

    state: Snapshot
    shown_lines: ShownLines
    progress: Progress
    most: int
    gates: Gates | None = None  # Without them, no tests can be run.
    numbered: bool = False  # An answer cites lines; an edit would copy their numbers.

    async def converse(
        self, ask: Callable[[Prompt], Awaitable[Reply]], prompt: Prompt, context_tokens: int
    ) -> tuple[Prompt, Reply]:
        """The first reply that asks for nothing more, or follows the last step, and its prompt."""
        reply, left = await ask(prompt), self.most
        while left and (wanted := _steps_in(reply.text)[:left]):
            used = estimate_tokens(prompt.text + reply.text) + prompt.max_tokens
            room = 3 * (context_tokens - used - _MARGIN_TOKENS) // len(wanted)  # In characters.
            results = [
                f"{verb} {what}\n{clip(await self._take(verb, what), room)}"
                for verb, what in (wanted if room > _MARGIN_TOKENS else ())
            ]
            left = left - len(wanted) if results else 0
            answer = "\n\n".join([*results, f"Steps left: {left}." if left else _NO_MORE])
            turn = Message(role="assistant", text=reply.text), Message(role="user", text=answer)
            prompt = replace(prompt, history=(*prompt.history, *turn))
            reply = await ask(prompt)
        return prompt, reply

    async def _take(self, verb: str, what: str) -> str:
        await self.progress.stage(f"For the model: {verb.lower()} {clip(what, 100)}")
        state, shown = self.state, self.shown_lines
        try:
            match _as_tool(verb, what):
                case Read(path=path, start=first, end=last):
                    last = min(last or 2**31, max(first, 1) + _LINES_READ - 1)
                    return await off_loop(lines_of, state, path, first, last, shown, self.numbered)
                case Search(text=text):
                    return await off_loop(hits_of, state, text, shown)
                case RunTests(test=test) if self.gates:
                    return await results_of(self.gates, state, test)
        except ToolFailed as failure:
            return str(failure)
        return "Tests cannot be run here."


def steps_as_calls(reply: str) -> tuple[ToolCall, ...]:
    tools = (_as_tool(*step) for step in _steps_in(reply))
    return tuple(ToolCall(name=tool.name, arguments=json.dumps(dict(tool))) for tool in tools)


def _as_tool(verb: str, what: str) -> Read | Search | RunTests:
    if verb == "READ" and (place := _PLACE.fullmatch(what)):
        return Read(path=place[1], start=int(place[2] or 1), end=int(place[3] or 0))
    return Search(text=what) if verb == "FIND" else RunTests(test=what)


def _steps_in(reply: str) -> list[tuple[str, str]]:
    """A reply that holds an edit is final, whatever its code or its prose says."""
    code = "\n".join(_FENCED.findall(reply))
    is_final = _EDIT.search(reply) or _STEP.sub("", code).strip()
    return [] if is_final else list(dict.fromkeys(_STEP.findall(reply)))
