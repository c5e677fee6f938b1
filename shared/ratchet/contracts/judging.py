"""A verdict with its reasons, and the request for one on findings that the caller brings."""

from typing import Annotated, Literal

from pydantic import Field

from ratchet.contracts import Contract
from ratchet.contracts.card import Card
from ratchet.contracts.findings import Basis, Concern, Diagnostic, Evidence, Gate
from ratchet.contracts.jobs import JobRequest
from ratchet.contracts.usage import Usage

Verdict = Literal["accepted", "needs_review", "rejected", "error"]
Decision = Literal["accept", "revise", "reject"]
Score = Annotated[float, Field(ge=0, le=1)] | None


class Scores(Contract):
    """From 0 to 1; None where neither a gate nor a model gave a score."""

    compilation: Score = None
    tests_functional: Score = None
    tests_edge: Score = None
    types: Score = None
    style: Score = None
    security: Score = None
    boundaries: Score = None
    schema_: Score = Field(default=None, alias="schema")


class FixStep(Contract):
    """One thing for the author to do."""

    path: str = ""
    action: str


class Answer(Contract):
    """How far one acceptance statement is shown to hold."""

    statement: str
    status: Literal["proven", "judged", "unverified"]


class JudgeRequest(JobRequest):
    """Findings that the caller has gathered, and vouches for."""

    card: Card
    diff: str = ""
    errors: tuple[Diagnostic, ...] = ()
    gates_run: tuple[Gate, ...] = ()
    evidence: Evidence | None = None
    security_doubts: tuple[str, ...] = ()  # What that gate could not settle.
    min_coverage: float = 80
    model: str | None = None


class Judgement(Contract):
    """A verdict, with its reasons and what would change it."""

    decision: Decision
    verdict: Verdict  # What the run ends with if no later attempt does better.
    reasons: tuple[str, ...]
    scores: Scores = Scores()
    root_cause: str = ""
    minimal_fix: str = ""
    fix_plan: tuple[FixStep, ...] = ()
    acceptance: tuple[Answer, ...] = ()
    usage: Usage = Usage()
    basis: Basis | None = None
    concerns: tuple[Concern, ...] = ()
