"""What a run would have to show if it ended now."""

from dataclasses import dataclass

from ratchet.contracts.card import Mantra
from ratchet_builder.attempts.history import Candidate, History
from ratchet_builder.context.focus import Focus
from ratchet_builder.context.library_docs import Lookups
from ratchet_builder.peers.judge import JudgeClient
from ratchet_workspace.merge import Merge


@dataclass(frozen=True)
class Outcome:
    """The first is made once the base is measured. Each stage takes one and gives the next."""

    judge: JudgeClient
    lookups: Lookups
    history: History
    start_patch: bytes = b""  # The earlier patch that the run goes on from.
    asked_since: tuple[str, ...] = ()  # What the card has gained since that was written.
    merge: Merge | None = None  # Of a rebase, if it has left conflicts for an author.
    errors_before_repairs: int | None = None
    focus: Focus | None = None  # As it was first located.
    mantra: Mantra | None = None
    given: Candidate | None = None  # In place of any attempt: someone's patch, or a trimmed one.
    dropped: tuple[str, ...] = ()  # The model's tests that were trimmed off.
    ending: str = ""  # Why the attempts stopped short.

    @property
    def is_met(self) -> bool:
        return self.history.start.report.is_met

    @property
    def best(self) -> Candidate:
        best, unjudged = self.given or self.history.best, self.judge.unjudged
        if unjudged and (not best.state.changes or unjudged.mark.rank < best.mark.rank):
            return unjudged
        return best
