"""What a run has gathered so far, from which it can report at any moment."""

from dataclasses import dataclass, field

from ratchet.contracts.card import Mantra
from ratchet.contracts.jobs import Failure
from ratchet.contracts.usage import Usage
from ratchet.models.client import Model
from ratchet_builder.attempts.history import Candidate, History
from ratchet_builder.attempts.replies import ReplyLog
from ratchet_builder.context.library_docs import Lookups
from ratchet_builder.context.shown_lines import ShownLines
from ratchet_builder.peers.judge import JudgeClient
from ratchet_builder.peers.learning import LearningClient
from ratchet_workspace.merge import Merge


@dataclass
class Record:
    models: list[Model] = field(default_factory=list)
    stand_ins: set[str] = field(default_factory=set)  # The models that learning brought in.
    start_patch: bytes = b""
    judge: JudgeClient | None = None
    history: History | None = None
    lookups: Lookups | None = None
    learning: LearningClient | None = None
    replies: ReplyLog = field(default_factory=ReplyLog)
    mantra: Mantra | None = None
    shown_lines: ShownLines = field(default_factory=ShownLines)
    merge: Merge | None = None  # Of a rebase with conflicts.
    is_met: bool = False
    stop: str = ""  # The budget that ended it.
    failure: Failure | None = None
    interrupted: bool = False

    @property
    def bills(self) -> list[Usage]:
        judges = [self.judge.usage] if self.judge else []
        return [*judges, *(call.usage for model in self.models for call in model.calls)]

    @property
    def best(self) -> Candidate | None:
        if self.history is None or self.judge is None:
            return None
        best, unjudged = self.history.best, self.judge.unjudged
        if unjudged and (not best.state.changes or unjudged.mark.rank < best.mark.rank):
            return unjudged
        return best
