"""What the builder is asked for, and the report that it gives."""

from typing import Annotated, Self

from pydantic import Field, JsonValue, model_validator

from ratchet.contracts import Contract
from ratchet.contracts.card import Card, Mantra
from ratchet.contracts.findings import Basis, BlindSpot, ChangedExpectation, Concern, Diagnostic
from ratchet.contracts.jobs import JobRequest
from ratchet.contracts.judging import Answer, Scores, Verdict
from ratchet.contracts.recordings import Recording, RunMode
from ratchet.contracts.reviews import Review
from ratchet.contracts.usage import Usage
from ratchet.errors import Fault

Slug = Annotated[str, Field(pattern=r"^\w[\w.-]*$", max_length=100)]
Commit = Annotated[str, Field(pattern=r"^[0-9a-f]{40,64}$")]

_FITNESS_MARGIN = 0.03


class Remote(Contract):
    """A pull request: the builder fetches it, and takes policy from its target branch."""

    url: str
    ref: str
    commit: Commit
    trusted_ref: str
    fork: bool = False
    # The card's words are those of someone who may not write to the repository.
    by_stranger: bool = Field(default=False, exclude_if=lambda value: not value)

    @property
    def is_foreign(self) -> bool:
        return self.fork or self.by_stranger


class Lines(Contract):
    """What a remark is about."""

    path: str
    first: int
    last: int
    commit: Commit | None = None  # None: the lines are removed ones, and so the merge base's.

    def __str__(self) -> str:
        span = f"-{self.last}" * (self.last != self.first)
        return f"{self.path}:{self.first}{span}{'' if self.commit else ' (removed)'}"


class Asked(Contract):
    """What writers have said on a pull request. The builder adds it to the card."""

    goals: tuple[str, ...] = ()
    constraints: tuple[str, ...] = ()
    lines: tuple[Lines, ...] = ()

    def __add__(self, later: "Asked") -> "Asked":
        return Asked(**{n: tuple(dict.fromkeys((*old, *getattr(later, n)))) for n, old in self})


class Trial(Contract):
    """Marks a run that tests a model or some rules. It makes no branch and teaches nothing."""

    rules: tuple[Annotated[str, Field(min_length=1, max_length=500)], ...] = ()
    # The texts of rules that the run is to do without.
    without: tuple[str, ...] = Field(default=(), exclude_if=lambda value: not value)
    # Makes it practice at this exercise, which does teach.
    exercise: Slug | None = Field(default=None, exclude_if=lambda value: not value)


class Rival(Contract):
    """An earlier run of the same task, which this one is to better."""

    run_id: Slug
    fitness: float
    hints: tuple[str, ...] = ()
    usd: float  # The most that the try may cost.


def is_measurable(lead: float) -> bool:
    """Whether one patch's lead in fitness over another's is more than noise."""
    return round(lead, 3) >= _FITNESS_MARGIN


class TaskRequest(JobRequest):
    """A source and a card."""

    repo: str | None = None
    base: Commit | None = None  # Of `repo`, in place of its HEAD.
    remote: Remote | None = None
    card: Card | None = None  # A pull request may instead hold the file that `slug` names.
    slug: Slug | None = None
    settings: dict[str, JsonValue] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if (self.repo is None) == (self.remote is None):
            raise ValueError('give either "repo" or "remote"')
        if self.repo is not None and self.card is None:
            raise ValueError('a run on "repo" needs a "card"')
        if self.base and self.remote:
            raise ValueError('"base" goes with "repo"')
        return self


class RunRequest(TaskRequest, RunMode):
    """What the builder is to do for a card."""

    dry_run: bool = False
    explain: bool = False
    continues: Slug | None = None  # The id of the run whose best state is the starting point.
    patch_base64: str | None = None  # Someone's patch, to judge as it is and with no author.
    trial: Trial | None = None
    replay: Recording | None = None  # Takes the place of the models and of learning.
    improves: Rival | None = None
    # Start from the working tree of `repo`, in place of its HEAD.
    uncommitted: bool = Field(default=False, exclude_if=lambda value: not value)

    # These three go with `remote`.
    asked: Asked | None = Field(default=None, exclude_if=lambda value: not value)
    # Judge the pull request itself, against its merge base and with no author.
    reviews: bool = Field(default=False, exclude_if=lambda value: not value)
    # The run whose patch is to be carried to this commit.
    carries: Slug | None = Field(default=None, exclude_if=lambda value: not value)

    @property
    def is_verification(self) -> bool:
        return self.reviews or (self.patch_base64 is not None and not self.rebases)

    @model_validator(mode="after")
    def _has_its_patch(self) -> Self:
        if (self.rebases or self.excused) and self.patch_base64 is None:
            raise ValueError('"rebases" and "excused" go with "patchBase64"')
        if self.uncommitted and (self.remote or self.base):
            raise ValueError('"uncommitted" goes with "repo", and not with "base"')
        if (self.asked or self.reviews or self.carries) and not self.remote:
            raise ValueError('"asked", "reviews" and "carries" go with "remote"')
        if sum(map(bool, (self.reviews, self.carries, self.patch_base64))) > 1:
            raise ValueError('give only one of "reviews", "carries" and "patchBase64"')
        return self


class AttemptReport(Contract):
    """How one attempt came out."""

    errors: int
    error_delta: int
    model: str
    move: str
    candidates: int = 1  # The different patches that went through the gates.
    hang: bool = False
    lint_rules: tuple[str, ...] = ()
    protocol_error: str | None = None


class TestReport(Contract):
    """The tests' part of a report."""

    passed: int = 0
    failed: int = 0  # Those that count against the patch.
    failing_already: int = 0
    coverage_pct: float | None = None
    proving: tuple[str, ...] = ()
    flaky: tuple[str, ...] = ()
    dropped: tuple[str, ...] = ()  # Written by the model, and passed by no attempt.
    errors: tuple[Diagnostic, ...] = ()


class Mirror(Contract):
    """A name that the patch brings, and the one that it takes after."""

    name: str
    place: str
    existing: str
    existing_place: str
    anchor: str | None  # The snippet in which the model saw it, if it did.


class Explanation(Contract):
    """What the model was shown, and what the patch's new names take after."""

    anchors: tuple[str, ...] = ()  # The snippets that the model saw.
    mirrors: tuple[Mirror, ...] = ()
    remarks: tuple[str, ...] = ()  # What lowered the convention score.


class Report(Contract):
    """The contents of report.json, and what `--json` prints."""

    schema_version: int = 1
    run_id: str | None = None
    slug: str | None = None
    verdict: Verdict
    fault: Fault | None = None
    interrupted: bool = False
    basis: Basis | None = None
    reasons: tuple[str, ...] = ()
    concerns: tuple[Concern, ...] = ()
    changed_expectations: tuple[ChangedExpectation, ...] = ()
    summary: str = ""
    commit_message: str = ""  # Of a patch that Ratchet wrote.
    notes: tuple[str, ...] = ()
    artifacts_dir: str | None = None
    base_commit: str | None = None
    branch: str | None = None
    patch_sha256: str | None = None
    changed_files: tuple[str, ...] = ()
    compiled: bool = False
    lint_errors: tuple[Diagnostic, ...] = ()
    type_errors: tuple[Diagnostic, ...] = ()
    schema_errors: tuple[Diagnostic, ...] = ()
    boundary_errors: tuple[Diagnostic, ...] = ()
    security_errors: tuple[Diagnostic, ...] = ()
    citations: tuple[str, ...] = ()  # The pages that a prompt quoted.
    convention_score: float | None = None
    author: str | None = None  # The model whose attempt the patch is.
    fitness: float = 0
    hints: tuple[str, ...] = ()  # What a later try could do better.
    replaces: str | None = None  # The run that this one has bettered.
    outdone_by: str | None = None  # The run that this one has failed to better.
    rebases: str | None = None
    is_met: bool = False  # The card's tests passed on the base, so nothing was done.
    explanation: Explanation | None = None
    review: Review | None = None
    test: TestReport = TestReport()
    acceptance: tuple[Answer, ...] = ()
    scores: Scores = Scores()
    checked: tuple[str, ...] = ()
    not_checked: tuple[str, ...] = ()
    blind_spots: tuple[BlindSpot, ...] = ()
    baseline_errors: int | None = None
    mantra: Mantra | None = None
    repairs: tuple[str, ...] = ()  # What the patch owes to no model.
    attempts: tuple[AttemptReport, ...] = ()
    usage: Usage = Usage()
    seconds: float = 0
    evidence_seconds: float = 0

    @property
    def errors(self) -> tuple[Diagnostic, ...]:
        checks = self.lint_errors, self.type_errors, self.schema_errors, self.boundary_errors
        return *self.test.errors, *(e for errors in checks for e in errors), *self.security_errors

    def stopped_by(self, budget: str) -> str:
        """The reason, if a budget whose name begins so has cut the run short."""
        return next((r for r in self.reasons if r.startswith(f"Stopped: the {budget}")), "")

    @property
    def holds_a_secret(self) -> bool:
        return any(error.rule.startswith("secrets/") for error in self.security_errors)

    @property
    def to_settle(self) -> tuple[Concern, ...]:
        """The concerns, and new boundaries with no test: only the author knows what was meant."""
        risks = self.review.risks if self.review and self.basis == "proof" else ()
        untested = (
            Concern(
                cause="a boundary has no test",
                text=f"No test holds a boundary: the tests also pass with {risk.boundary}.",
                path=risk.path,
                remedy="Check which side the request puts the boundary itself on, and test it.",
            )
            for risk in risks
            if risk.boundary
        )
        return *self.concerns, *untested


class RunResult(Contract):
    """A report, and its patch."""

    report: Report
    diff: str = ""
