"""What the judge is asked to verify, and what it finds."""

from typing import Literal

from pydantic import Field, JsonValue

from ratchet.contracts import Contract
from ratchet.contracts.findings import ChangedExpectation, Diagnostic, Evidence, Frame, Gate
from ratchet.contracts.jobs import Failure
from ratchet.contracts.judging import Judgement
from ratchet.contracts.runs import Report, RunResult, Slug, TaskRequest


class BaseRequest(TaskRequest):
    """The base that patches are judged against. It has no room for the caller's findings."""

    excused: tuple[str, ...] = ()  # Tests that do not count: those of a patch that is reverted.
    trusts_checkout: bool = False  # Whether uncommitted changes to the settings' file count.
    session: Slug | None = None  # Requests that share one share the base, which is measured once.

    @property
    def is_resumable(self) -> bool:
        return self.session is None


class BaselineRequest(BaseRequest):
    """Opens a session, and asks what the tools say before anything is changed."""

    session: Slug
    unless_met: bool = False
    proves_ahead: bool = False  # Use the wait for a patch on the reruns that its proof will need.


class VerificationRequest(BaseRequest):
    """Anyone's patch, to be judged as it is."""

    patch_base64: str


class TestResult(Contract):
    """How one test came out."""

    id: str
    status: Literal["passed", "skipped", "failed", "hung", "crashed", "unimported"]
    message: str = ""
    frames: tuple[Frame, ...] = ()
    seconds: float = 0
    is_absent: bool = False
    blocks: tuple[str, ...] = ()


class TestResults(Contract):
    """One run of a suite."""

    results: tuple[TestResult, ...] = ()
    seconds: float = 0


class PackageBaseline(Contract):
    """What one package's checkers say about the base, or why nothing can run there."""

    folder: str
    language: str
    fault: str = ""
    diagnostics: dict[str, tuple[Diagnostic, ...]] = Field(default_factory=dict)  # By tool.
    added: dict[str, JsonValue] = Field(default_factory=dict)  # To its recipe, by mending.


class BaselineResult(Contract):
    """The base as the judge has measured it."""

    report: Report  # Of a run that ends with no patch.
    packages: tuple[PackageBaseline, ...]
    tests: TestResults
    outside_suite: tuple[str, ...]
    not_checked: tuple[str, ...]
    broken_steps: tuple[str, ...] = ()


class GateResults(Contract):
    """All that the gates found in one patch."""

    errors: tuple[Diagnostic, ...]
    gates_run: tuple[Gate, ...]
    bases_tests: TestResults
    patchs_tests: TestResults
    whole_suite: bool
    flaky: tuple[str, ...]
    not_checked: tuple[str, ...]
    changed_expectations: tuple[ChangedExpectation, ...] = ()
    unsettled: tuple[Diagnostic, ...] = ()
    mended: tuple[Diagnostic, ...] = ()


class Verification(RunResult):
    """The verdict, and what it rests on."""

    judgement: Judgement | None = (
        None  # None: it was cut short, and the report says how far it got.
    )
    evidence: Evidence | None = None
    # For a session's author, who gets these in place of artifacts.
    gates: GateResults | None = None
    suspicions: tuple[str, ...] = ()  # Those that reading the patch raises, even under red gates.
    failure: Failure | None = None
