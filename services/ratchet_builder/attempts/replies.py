"""Which reply led to which outcome, for training data."""

from dataclasses import dataclass, field

from ratchet.contracts.learning import LARGEST_PATCH, Call, Message, Pair, Sample
from ratchet.models.backend import Prompt
from ratchet_builder.attempts.history import Candidate

_MOST_PAIRS = 4


@dataclass
class ReplyLog:
    """The replies of one run, each with the state that it started from and the one that it made."""

    _outcomes: list[tuple[Sample, Candidate, Candidate]] = field(default_factory=list)
    _transcripts: dict[str, Prompt] = field(default_factory=dict)  # By the checksum of their state.

    def add(self, prompt: Prompt, reply: str, parent: Candidate, outcome: Candidate) -> None:
        """`outcome` is from before any patcher: a reply that needed one is no model answer."""
        messages = tuple(map(Message.model_validate, prompt.messages))
        self._outcomes.append((Sample(messages=messages, reply=reply), parent, outcome))

    def add_transcript(self, said: Prompt, outcome: Candidate) -> None:
        if len(said.text) <= LARGEST_PATCH:
            self._transcripts[outcome.state.checksum] = said

    def teachings(self, best: Candidate) -> tuple[Sample | None, tuple[Pair, ...]]:
        """What made this state, and its pairs with those that failed at the same task."""
        for winner, start, outcome in self._outcomes:
            if outcome.state == best.state:
                pairs = [
                    Pair(messages=loser.messages, chosen=winner.reply, rejected=loser.reply)
                    for loser, parent, result in self._outcomes
                    if parent.state == start.state and result.inspection.errors
                ]
                return winner, tuple(pairs[:_MOST_PAIRS])
        said = self._transcripts.get(best.state.checksum)
        return (_as_sample(said) if said else None), ()


def _as_sample(said: Prompt) -> Sample:
    messages = [
        Message(role="system", content=said.system),
        Message(role="user", content=said.user),
    ]
    for one in said.history:
        calls = tuple(Call(name=call.name, arguments=call.values or {}) for call in one.calls)
        messages.append(Message(role=one.role, content=one.text, calls=calls))
    return Sample(messages=tuple(messages), reply="", tools=tuple(t._asdict() for t in said.tools))
