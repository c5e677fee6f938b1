"""What a run has gathered so far, from which it can report at any moment."""

from dataclasses import dataclass, field

from ratchet.contracts.card import Mantra
from ratchet.contracts.jobs import Failure
from ratchet.contracts.usage import Usage
from ratchet.models.client import Model
from ratchet_builder.attempts.history import Candidate, History
from ratchet_builder.attempts.replies import Notebook
from ratchet_builder.context.library_docs import Lookups
from ratchet_builder.context.shown_lines import Anchors
from ratchet_builder.peers.judge import Referee
from ratchet_builder.peers.learning import Memory
from ratchet_workspace.merge import Merge


@dataclass
class Record:
    models: list[Model] = field(default_factory=list)
    stand_ins: set[str] = field(default_factory=set)  # The models that learning brought in.
    start_patch: bytes = b""
    referee: Referee | None = None
    history: History | None = None
    lookups: Lookups | None = None
    memory: Memory | None = None
    notebook: Notebook = field(default_factory=Notebook)
    mantra: Mantra | None = None
    anchors: Anchors = field(default_factory=Anchors)
    merge: Merge | None = None  # Of a rebase with conflicts.
    is_met: bool = False
    stop: str = ""  # The budget that ended it.
    failure: Failure | None = None
    interrupted: bool = False

    @property
    def bills(self) -> list[Usage]:
        judges = [self.referee.usage] if self.referee else []
        return [*judges, *(call.usage for model in self.models for call in model.calls)]

    @property
    def best(self) -> Candidate | None:
        if self.history is None or self.referee is None:
            return None
        best, unjudged = self.history.best, self.referee.unjudged
        if unjudged and (not best.state.changes or unjudged.mark.rank < best.mark.rank):
            return unjudged
        return best
