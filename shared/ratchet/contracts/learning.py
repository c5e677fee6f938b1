"""What a run tells the learning service, and what it asks of it."""

from typing import Annotated, Literal, Self

from pydantic import Field, JsonValue, ValidationError

from ratchet.contracts import Contract
from ratchet.contracts.card import Card
from ratchet.contracts.judging import Verdict
from ratchet.contracts.runs import Commit, Report, RunRequest
from ratchet.contracts.usage import Usage
from ratchet.errors import InputError
from ratchet.redaction import redacted
from ratchet.text import clip

Variant = Literal["direct", "cause_first"]
Bundle = Literal["examples", "bare", "wide"]
Choice = Literal["approved", "merged", "rejected", "reverted", "regressed"]
Source = Literal["run", "practice", "patch", "working_tree"]  # The last two were only verified.
Scope = Literal["file", "project", "user", "org", "global"]
Share = Annotated[float, Field(ge=0, le=1)]
LARGEST_PATCH = 100_000  # A larger one is left out of its experience.
FROM_PRACTICE = "practice"  # What a note is learned from.


class Origin(Contract):
    """Whose work a run is. It decides which rules and memories the run may have."""

    repository: str  # Its first commit, which every clone shares.
    name: str
    user: str = ""
    organisation: str = ""


class Arm(Contract):
    """A model, with the prompt variant and context bundle to use."""

    model: str
    variant: Variant = "direct"
    bundle: Bundle = "examples"


class Rewrite(Contract):
    """A change within one line. `$1` stands for the same name on both sides."""

    old: tuple[str, ...]  # As tokens.
    new: str
    imports: tuple[tuple[str, str], ...] = ()  # Each a module, if any, and an item.


class Fix(Contract):
    """A whole patch with the card that it answered, or else a rewrite."""

    id: str
    signatures: tuple[str, ...]
    run_id: str
    time: float
    patch: str = ""
    card: Card | None = None
    slug: str = ""
    rewrite: Rewrite | None = None


class Symptom(Contract):
    """An error that a model was asked to mend."""

    signature: str
    text: str
    lint_rule: str = ""


class Call(Contract):
    """A model's call of a tool."""

    name: str
    arguments: dict[str, JsonValue]


class Message(Contract):
    """One turn of a prompt."""

    role: Literal["system", "user", "assistant", "tool"]
    content: str
    calls: tuple[Call, ...] = Field(default=(), exclude_if=lambda value: not value)


class Sample(Contract):
    """A prompt, and the reply that was accepted.

    With tools it is a transcript: every turn of the assistant's is to be learned.
    """

    messages: tuple[Message, ...]
    reply: str  # A transcript may have none.
    # Each with `name`, `description` and `parameters`.
    tools: tuple[dict[str, JsonValue], ...] = Field(default=(), exclude_if=lambda value: not value)


class Pair(Contract):
    """An accepted reply, and a failed one to the same task."""

    messages: tuple[Message, ...]
    chosen: str
    rejected: str


class Signals(Contract):
    """A run's measured rewards, each from 0 to 1."""

    compilation: Share
    tests: Share
    lint_and_types: Share

    @classmethod
    def of(cls, report: Report) -> Self:
        compiles = report.compiled and bool(report.changed_files)
        is_green = compiles and not report.test.failed
        return cls(
            compilation=compiles,
            tests=1 if report.verdict == "accepted" else is_green / 2,
            lint_and_types=compiles and not (report.lint_errors or report.type_errors),
        )


class Try(Contract):
    """One patch of one author, and what the judge held against it."""

    author: str
    verdict: Verdict
    mistakes: tuple[tuple[str, str], ...] = ()  # Each a kind, and the finding.

    @classmethod
    def of(cls, author: str, report: Report) -> Self:
        found = (c for c in report.to_settle if c.remedy or report.verdict == "rejected")
        mistakes = tuple((concern.cause, clip(concern.text, 300)) for concern in found)
        return cls(author=author, verdict=report.verdict, mistakes=mistakes)


class Experience(Contract):
    """One finished run, or a change of anyone's that was verified."""

    schema_version: Annotated[int, Field(ge=1, le=1)] = 1
    run_id: str
    time: Annotated[float, Field(ge=0, lt=1e11)]
    origin: Origin
    case: RunRequest  # It starts the same task again, on the same commit.
    kind: str
    language: str = ""
    verdict: Verdict
    signals: Signals | None = None  # None: it says nothing of the model, and earns no reward.
    arm: Arm | None = None
    served_by: str = ""  # The arm's model, or the learned one that stood in for it.
    attempts: Annotated[int, Field(ge=0, lt=2**31)] = 0
    errors: tuple[int, ...] = ()  # At the start, and after each attempt.
    facts: tuple[tuple[str, str], ...] = ()  # The report's labelled lines.
    usage: Usage = Usage()
    seconds: Annotated[float, Field(ge=0, lt=1e11)] = 0
    patch: str = ""
    branch: str | None = None
    symptoms: tuple[Symptom, ...] = ()
    sample: Sample | None = None
    pairs: tuple[Pair, ...] = ()
    fixes: tuple[Fix, ...] = ()
    tried: dict[str, bool] = Field(default_factory=dict)  # Whether each remembered fix helped.
    source: Source = "run"
    author: str = ""  # Of the patch.
    tries: tuple[Try, ...] = ()
    # Of a verified change: what its latest verdict has against it, and then what only advises.
    findings: tuple[str, ...] = Field(default=(), exclude_if=lambda value: not value)
    # The patch as a small model's reply to its own kind of prompt.
    restated: Sample | None = Field(default=None, exclude_if=lambda value: not value)
    # Of practice: which task it was, and the first things that the author did.
    exercise: str = Field(default="", exclude_if=lambda value: not value)
    steps: tuple[str, ...] = Field(default=(), exclude_if=lambda value: not value)

    def masked(self) -> Self:
        """Without the secrets that this process knows."""
        try:
            safe = self.model_validate(redacted(self.model_dump()))
        except ValidationError:
            raise InputError(
                f"Run {self.run_id} is not kept: a name in it looks like a secret."
            ) from None
        # A fix with a mask in it would write the mask into the code.
        return safe.model_copy(update={"fixes": tuple(f for f in safe.fixes if f in self.fixes)})


class Decision(Contract):
    """A person's word on a run's patch, or the observer's."""

    run_id: str
    choice: Choice
    edited: Commit | None = None  # Where people went on from the patch.
    reason: str = Field(default="", max_length=4000, exclude_if=lambda value: not value)


class Standing(Contract):
    """How a run's patch did against a measurably different one for the same task."""

    run_id: str
    has_won: bool
    model: str | None = None  # The one that wrote the patch, where a run asked several.


class Rule(Contract):
    """A sentence for prompts, and whose runs get it."""

    id: int = 0
    text: Annotated[str, Field(min_length=1, max_length=500)]
    scope: Scope
    owner: str = ""  # The repository, user or organisation.
    owner_name: str = ""
    path: str = ""  # A glob, for the scope `file`.
    learned_from: str = ""  # The run that showed the mistake, or practice. Empty: a person.
    time: float = 0


class Recall(Contract):
    """Asks for the fixes that are remembered for these errors."""

    origin: Origin
    signatures: Annotated[tuple[str, ...], Field(max_length=100)]


class Recollection(Contract):
    """The remembered fixes that match."""

    fixes: tuple[Fix, ...] = ()  # The best record first.


class Situation(Contract):
    """The task that a run wants advice on, and the models that it has."""

    origin: Origin
    kind: str
    language: str = ""
    wording: str
    models: Annotated[tuple[str, ...], Field(min_length=1)]


class Example(Contract):
    """An earlier task, and its accepted patch."""

    task: str
    patch: str


class Advice(Contract):
    """How a run should start."""

    arm: Arm
    examples: tuple[Example, ...] = ()
    stand_ins: dict[str, str] = Field(default_factory=dict)  # A listed model, to its learned one.
    # Why people rejected patches for similar tasks in this repository.
    objections: tuple[str, ...] = Field(default=(), exclude_if=lambda value: not value)
    notes: tuple[str, ...] = ()
    # The attempts that each model with a record here is worth. 0 is one short try.
    patience: dict[str, int] = Field(default_factory=dict, exclude_if=lambda value: not value)


class Rules(Contract):
    """A list of rules."""

    rules: tuple[Rule, ...] = ()
