"""Which reply led to which outcome, for training data."""

from dataclasses import dataclass, field

from ratchet.contracts.learning import Message, Pair, Sample
from ratchet.models.backend import Prompt
from ratchet_builder.attempts.history import Candidate

_MOST_PAIRS = 4


@dataclass
class ReplyLog:
    """The replies of one run, each with the state that it started from and the one that it made."""

    _outcomes: list[tuple[Sample, Candidate, Candidate]] = field(default_factory=list)

    def add(self, prompt: Prompt, reply: str, parent: Candidate, outcome: Candidate) -> None:
        """`outcome` is from before any patcher: a reply that needed one is no model answer."""
        messages = tuple(map(Message.model_validate, prompt.messages))
        self._outcomes.append((Sample(messages=messages, reply=reply), parent, outcome))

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
