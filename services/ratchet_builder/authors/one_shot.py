"""One prompt, and one reply with edits."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

from ratchet.concurrency import off_loop
from ratchet.models.backend import PromptTooLong
from ratchet.models.client import Model
from ratchet_builder.attempts.envelope import Envelope
from ratchet_builder.attempts.strategy import FRESH_SAMPLE_TEMPERATURE, Approach
from ratchet_builder.authors.protocol import AuthorContext, Proposal
from ratchet_builder.context.prompt import write_prompt
from ratchet_builder.edits.apply import Setting, apply_reply
from ratchet_builder.edits.parse import unusable
from ratchet_builder.tools.text_protocol import Steps
from ratchet_repo.snapshot import Snapshot

_SQUEEZES = (1, 3, 9)
_ASKED_FOR = {"test": "a failing test", "contract": "the contracts"}


@dataclass(frozen=True)
class OneShotAuthor:
    """Suits any model. A capable one may read, search and run tests before it answers."""

    context: AuthorContext

    @classmethod
    def suited_to(cls, context: AuthorContext) -> Self:
        return cls(context)

    async def propose(self, model: Model, plan: Approach, feedback: Envelope) -> Proposal:
        """A small model that copies the code back gets a second chance."""
        proposal = await self.sample(model, plan, feedback)
        if model.profile.small and not plan.first and is_copy(proposal.state, plan, feedback):
            fresh = replace(plan, temperature=FRESH_SAMPLE_TEMPERATURE)
            return await self.sample(model, fresh, feedback)
        return proposal

    async def sample(self, model: Model, plan: Approach, feedback: Envelope) -> Proposal:
        context, state, progress = self.context, plan.parent.state, self.context.progress
        extracts = await context.lookups.extracts_for(feedback.errors, state)
        most = 0 if model.profile.small else context.gates.executor.settings.steps
        steps = Steps(state, context.shown_lines, progress, most, context.gates)
        for squeeze in _SQUEEZES:
            prompt, packing = await off_loop(
                write_prompt, context.focus, feedback, plan, model.profile, squeeze, extracts, most
            )
            if plan.is_watched:
                await self._announce(model, plan, feedback, () if model.calls else packing.left_out)
            try:
                room = model.profile.context_tokens // squeeze
                prompt, reply = await steps.converse(partial(context.ask, model), prompt, room)
                break
            except PromptTooLong:
                if squeeze == _SQUEEZES[-1]:
                    raise
                await progress.note(f"The prompt was too long for {model.name}; sending less.")
        context.lookups.cited += packing.extracts
        for path, numbers in packing.lines.items():
            context.shown_lines.add(state, path, numbers)
        if reply.stop:
            raise unusable(reply.stop)
        setting = Setting(packing.names, context.focus.card.wording)
        edited = await off_loop(apply_reply, state, reply.text, setting)
        return Proposal(edited, (prompt, reply.text))

    async def _announce(
        self, model: Model, plan: Approach, feedback: Envelope, left_out: Sequence[str]
    ) -> None:
        progress, count = self.context.progress, self.context.effort.candidates
        if left_out:
            await progress.note(f"Left out of the prompt: {', '.join(left_out)}.")
        if plan.first:
            await progress.stage(f"Asking {model.name} for {_ASKED_FOR[plan.first]}")
        else:
            rivals = f" for the first of {count} candidates" if count > 1 else ""
            await progress.stage(f"Asking {model.name}{rivals}", feedback.attempt)


def is_copy(state: Snapshot, plan: Approach, feedback: Envelope) -> bool:
    parent = plan.parent.state
    wants_logic = all(error.rule == "failed" for error in feedback.errors)
    return state == parent or (wants_logic and _code_of(state) == _code_of(parent))


def _code_of(state: Snapshot) -> dict[str, list[str]]:
    """The changed files' words. A copy with other spacing, or one more import, is still a copy."""

    def words(snapshot: Snapshot, path: str) -> list[str]:
        return re.sub(r"(?m)^(from \S+ )?import .*", "", snapshot.text(path)).split()

    return {p: words(state, p) for p in state.changes if words(state, p) != words(state.base, p)}
