"""Which reply led to which outcome, for training data."""

from dataclasses import dataclass, field

from ratchet.contracts.learning import Message, Pair, Sample
from ratchet.models.backend import Prompt
from ratchet_builder.attempts.history import Candidate
from ratchet_repo.snapshot import Snapshot

_MOST_PAIRS = 4


@dataclass
class ReplyLog:
    _replies: dict[str, Sample] = field(default_factory=dict)  # By the state that each made.
    _outcomes: list[tuple[Sample, Candidate, Candidate]] = field(default_factory=list)

    def heard(self, state: Snapshot, prompt: Prompt, reply: str) -> None:
        messages = tuple(map(Message.model_validate, prompt.messages))
        self._replies[state.checksum] = Sample(messages=messages, reply=reply)

    def judged(self, state: Snapshot, parent: Candidate, outcome: Candidate) -> None:
        """`outcome` is from before any patcher: a reply that needed one is no model answer."""
        if sample := self._replies.get(state.checksum):
            self._outcomes.append((sample, parent, outcome))

    def teachings(self, best: Candidate) -> tuple[Sample | None, tuple[Pair, ...]]:
        """The reply that made this state, and its pairs with those that failed at the same task."""
        for winner, start, outcome in self._outcomes:
            if outcome.state == best.state:
                pairs = [
                    Pair(messages=loser.messages, chosen=winner.reply, rejected=loser.reply)
                    for loser, parent, result in self._outcomes
                    if parent.state == start.state and result.inspection.errors
                ]
                return winner, tuple(pairs[:_MOST_PAIRS])
        return None, ()
