"""Practice: tasks that are made from the user's own repository, and notes drawn from them."""

from typing import Annotated, Self

from pydantic import Field, JsonValue

from ratchet.contracts import Contract
from ratchet.contracts.card import Card
from ratchet.contracts.jobs import Failure, JobRequest
from ratchet.contracts.learning import Origin
from ratchet.contracts.runs import Commit, RunRequest, Slug
from ratchet.contracts.usage import Usage
from ratchet.settings.learning import PracticeKind


class Exercise(Contract):
    """A commit on which some tests fail, and a card that names them."""

    schema_version: Annotated[int, Field(ge=1, le=1)] = 1
    id: Slug
    time: float
    origin: Origin
    kind: PracticeKind
    title: str
    language: str
    functions: tuple[str, ...]  # That its answer changes, each as `path::name`.
    answer: str = ""  # As a patch. No author sees it.
    is_held_out: bool
    repo: str
    card: Card
    start: Commit  # On no branch, so git clears it away in time. The next two make it again.
    parent: Commit
    patch_base64: str

    @property
    def commits(self) -> tuple[str, str, str]:
        return self.start, self.parent, self.patch_base64

    @property
    def case(self) -> RunRequest:
        return RunRequest(repo=self.repo, base=self.start, card=self.card, slug=self.id)


class Practised(Exercise):
    """With what has come of it."""

    is_settled: bool = False  # It has had its turn.
    is_solved: bool = False

    @classmethod
    def of(cls, exercise: Exercise, is_settled: bool = False, is_solved: bool = False) -> Self:
        return cls(**dict(exercise), is_settled=is_settled, is_solved=is_solved)


class Exercises(Contract):
    """A repository's, the oldest first."""

    exercises: tuple[Practised, ...] = ()


class PracticeRequest(JobRequest):
    """With no repository, those of the `practice` setting."""

    repo: str | None = None
    settings: dict[str, JsonValue] = Field(default_factory=dict)

    @property
    def is_resumable(self) -> bool:
        """It would get its whole budget again. The next one takes up what this one left."""
        return False


class Session(Contract):
    """What one repository's share of the budget came to."""

    repo: str
    author: str = ""
    made: int = 0
    held_out: int = 0  # Of those that were made.
    tried: int = 0
    solved: int = 0
    usage: Usage = Usage()
    seconds: float = 0
    ending: str = ""
    interrupted: bool = False
    error: Failure | None = None


class PracticeResult(Contract):
    """What `agent learn practice --json` prints."""

    schema_version: int = 1
    sessions: tuple[Session, ...] = ()


class Note(Contract):
    """A drafted remark on a repository, as its latest trial left it. A kept one is a rule too."""

    schema_version: Annotated[int, Field(ge=1, le=1)] = 1
    repository: str
    name: str  # The repository's.
    text: Annotated[str, Field(min_length=1, max_length=500)]
    is_kept: bool = False
    time: float = 0
    figures: str = ""
