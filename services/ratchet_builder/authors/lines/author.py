"""In each attempt the whole function, and then single lines."""

from collections.abc import AsyncGenerator
from dataclasses import dataclass, field
from functools import partial
from typing import Self

from ratchet.models.client import Model
from ratchet_builder.attempts.envelope import Envelope
from ratchet_builder.attempts.strategy import Approach
from ratchet_builder.authors.lines.search import LineRepair
from ratchet_builder.authors.one_shot import OneShotAuthor, is_copy
from ratchet_builder.authors.protocol import AuthorContext, NoProgress, Proposal
from ratchet_builder.repairs.screen import Screen, is_bug


@dataclass(frozen=True)
class LineAuthor:
    """For small models on a bug. With any other model or task, it is the one-shot author."""

    context: AuthorContext
    _repairs: dict[str, LineRepair] = field(default_factory=dict)  # By their state's checksum.

    @classmethod
    def suited_to(cls, context: AuthorContext) -> Self | None:
        return cls(context) if any(map(context.is_asked_for_lines, context.models)) else None

    async def propose(self, model: Model, plan: Approach, feedback: Envelope) -> Proposal:
        one_shot = OneShotAuthor(self.context)
        if plan.first or self._repair(model, plan, feedback) is None:
            return await one_shot.propose(model, plan, feedback)
        proposal = await one_shot.sample(model, plan, feedback)
        if is_copy(proposal.state, plan, feedback):
            raise NoProgress("The code is the same as what was shown.")
        return proposal

    async def search(
        self, model: Model, plan: Approach, feedback: Envelope
    ) -> AsyncGenerator[Proposal]:
        """The one-line changes that the nearest tests let through."""
        if repair := self._repair(model, plan, feedback):
            context = self.context
            await context.progress.stage(f"Asking {model.name} for single lines", feedback.attempt)
            ask, is_short = partial(context.ask, model), model.name in plan.short_for
            async for state in repair.survivors(ask, context.shown_lines, is_short):
                yield Proposal(state)

    def _repair(self, model: Model, plan: Approach, feedback: Envelope) -> LineRepair | None:
        focus, state = self.context.focus, plan.parent.state
        errors = feedback.errors or focus.failing_already(plan.parent)
        if not (self.context.is_asked_for_lines(model) and is_bug(errors)):
            return None
        if state.checksum not in self._repairs:
            screen = Screen(self.context.gates, errors)
            repair = LineRepair(screen, focus.card_for(state), state, focus.ranked)
            self._repairs[state.checksum] = repair
        repair = self._repairs[state.checksum]
        return repair if repair.gaps else None
