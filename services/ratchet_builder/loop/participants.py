"""Who takes part in each round: the author, the judge and learning."""

from dataclasses import dataclass, replace

from ratchet.models.backend import Unavailable
from ratchet_builder.attempts.envelope import Envelope, shortened
from ratchet_builder.attempts.history import Candidate
from ratchet_builder.attempts.replies import ReplyLog
from ratchet_builder.attempts.strategy import FRESH_SAMPLE_TEMPERATURE, Approach, Preliminary
from ratchet_builder.authors.protocol import Author, AuthorContext, Proposal
from ratchet_builder.loop.reply_limits import ReplyLimits
from ratchet_builder.peers.judge import JudgeClient
from ratchet_builder.peers.learning import LearningClient


@dataclass(frozen=True)
class Participants:
    """What stays the same from one round to the next."""

    author: Author
    context: AuthorContext
    limits: ReplyLimits
    judge: JudgeClient
    learning: LearningClient
    replies: ReplyLog

    async def propose(self, plan: Approach, feedback: Envelope) -> Proposal:
        proposal = await self._from_any_model(plan, feedback)
        limits = replace(self.limits, wants_code=False) if plan.first else self.limits
        limits.require(plan.parent.state, proposal.state, feedback.attempt)
        return proposal

    async def _from_any_model(self, plan: Approach, feedback: Envelope) -> Proposal:
        while True:
            model = self.context.model_at(plan.model)
            try:
                return await self.author.propose(model, plan, feedback)
            except Unavailable as fault:
                model.is_down = True
                other = self.context.model_at(plan.model)
                if other.is_down or not plan.is_watched:  # A round can do without a side entry.
                    raise
                await self.context.progress.note(f"Going on with {other.name}. {fault}")

    async def write_first(
        self, what: Preliminary, start: Candidate, problem: str | None
    ) -> Proposal:
        """`problem` is what was wrong with the last one."""
        feedback = Envelope(
            attempt=1,
            breaker="start",
            errors=(),
            checksum=start.state.checksum,
            hang=False,
            tokens_spent=0,
            protocol_error=shortened(problem),
        )
        temperature = FRESH_SAMPLE_TEMPERATURE if problem else 0
        return await self.propose(Approach(start, 0, 0, temperature, first=what), feedback)
