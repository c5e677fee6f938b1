"""The author of a rebase. Its replies can change nothing but the lines in conflict."""

import re
from dataclasses import dataclass, field
from typing import Self

from ratchet.models.backend import Prompt, estimate_tokens
from ratchet.models.client import Model
from ratchet.templates import render
from ratchet_builder.attempts.envelope import Envelope
from ratchet_builder.attempts.strategy import Approach
from ratchet_builder.authors.protocol import AuthorContext, Proposal
from ratchet_builder.edits.forms import BadReply, GaveUp
from ratchet_builder.edits.parse import unusable
from ratchet_repo.source import indent_of
from ratchet_workspace.merge import Clash, Merge

_BLOCK = re.compile(r"^(`{3,})[^\n`]*\n(.*?)^\1[ \t]*$", re.S | re.M)
_LEFT_OPEN = re.compile(r"^(<{7}|>{7})", re.M)
_MOST_ERRORS = 4


@dataclass(frozen=True)
class ConflictAuthor:
    """Asks for each conflict's merged lines in turn."""

    context: AuthorContext
    merge: Merge
    _last: dict[Clash, str] = field(default_factory=dict)

    @classmethod
    def suited_to(cls, context: AuthorContext) -> Self | None:
        return cls(context, context.merge) if context.merge else None

    async def propose(self, model: Model, plan: Approach, feedback: Envelope) -> Proposal:
        texts, clashes = {}, self.merge.clashes
        for number, clash in enumerate(clashes, start=1):
            if plan.is_watched:
                which = f"conflict {number} of {len(clashes)}, in {clash.path}"
                asking = f"Asking {model.name} to resolve {which}"
                await self.context.progress.stage(asking, feedback.attempt)
            texts[clash] = await self._resolve(clash, model, plan, feedback)
        self._last.update(texts)
        return Proposal(self.merge.settled(texts))

    async def _resolve(self, clash: Clash, model: Model, plan: Approach, feedback: Envelope) -> str:
        variables = {
            "card": self.context.focus.card,
            "clash": clash,
            "last": self._last.get(clash),
            "errors": feedback.latest_errors[:_MOST_ERRORS],
            "envelope": feedback,
        }
        system, user = (
            render("ratchet_builder.context", f"conflict_{part}.jinja", **variables)
            for part in ("system", "user")
        )
        shown = clash.above + clash.base + clash.patch + clash.below
        most = min(300 + 2 * estimate_tokens(shown), model.profile.output_tokens)
        prompt = Prompt(system, user, most, plan.temperature, is_watched=plan.is_watched)
        reply = await self.context.ask(model, prompt)
        if reply.stop:
            raise unusable(reply.stop)
        if not (blocks := _BLOCK.findall(reply.text)):
            if reason := re.match(r"\W*GIVE UP\W*(.*)", reply.text):
                raise GaveUp(reason[1])
            raise BadReply("Send the merged lines in one fenced block.")
        if _LEFT_OPEN.search(text := blocks[-1][1]):
            raise BadReply("The block still holds conflict markers.")
        return _fitted(text, clash)


def _fitted(text: str, clash: Clash) -> str:
    """Without the context that a model repeats, and with the indentation that it drops."""
    lines, own = text.splitlines(True), (clash.base + clash.patch).splitlines(True)
    above, below = clash.above.splitlines(True), clash.below.splitlines(True)
    for size in range(len(above), 0, -1):
        if lines[:size] == above[-size:] and lines[0] not in own:
            lines = lines[size:]
            break
    for size in range(len(below), 0, -1):
        if lines[-size:] == below[:size] and lines[-1] not in own:
            lines = lines[:-size]
            break
    had, has = (min(map(indent_of, filter(str.strip, side)), default="") for side in (own, lines))
    lost = "" if has else had
    return "".join(lost + line if line.strip() else line for line in lines)
