"""What the security gate is asked, and what it finds."""

from typing import Literal, Self

from pydantic import Field

from ratchet.contracts import Contract
from ratchet.contracts.card import Card
from ratchet.contracts.jobs import JobRequest
from ratchet.contracts.runs import Remote
from ratchet.settings.security import SecuritySettings

CheckName = Literal["secrets", "dependencies", "licenses", "vulnerabilities", "static"]


class Finding(Contract):
    """One thing that a check has found."""

    check: CheckName
    rule: str
    level: Literal["error", "warning"] = "error"  # A warning is shown, and fails nothing.
    path: str  # Empty for a commit's message.
    line: int
    message: str
    commit: str | None = None  # Of a secret that the last commit's files do not have.
    package: str | None = None
    aliases: tuple[str, ...] = ()  # An advisory's other ids.

    @property
    def place(self) -> str:
        place = f"{self.path}:{self.line}" if self.path else "the message"
        return f"{place} in commit {self.commit[:10]}" if self.commit else place


class CheckReport(Contract):
    """What the checks found, and what they could not check."""

    schema_version: int = 1
    verdict: Literal["passed", "failed", "incomplete"]
    findings: tuple[Finding, ...] = ()
    checked: tuple[CheckName, ...] = ()
    not_checked: tuple[str, ...] = ()
    ignored: int = 0  # How many findings the policy has silenced.
    base_commit: str | None = None
    head_commit: str | None = None

    @classmethod
    def unanswered(cls, why: str) -> Self:
        return cls(verdict="incomplete", not_checked=(f"security: {why}",))


class Policy(Contract):
    """The settings that the trusted commit has a say in."""

    allowed_licenses: tuple[str, ...] = SecuritySettings().allowed_licenses
    security_ignore: tuple[str, ...] = ()

    @classmethod
    def of(cls, settings: SecuritySettings) -> Self:
        return cls(**settings.model_dump(include=set(cls.model_fields)))


class FileChange(Contract):
    """Text, or None where the file is absent. The two are the same for a file given as context."""

    path: str
    before: str | None = Field(default=None, repr=False)
    after: str | None = Field(default=None, repr=False)


class ScanRequest(Contract):
    """A patch in hand. It is answered at once and never stored, since it may hold secrets."""

    files: tuple[FileChange, ...]
    policy: Policy = Policy()
    card: Card | None = None
    checkout: str | None = None  # Its installed packages say what their licences are.


class Scan(Contract):
    """The answer about a patch in hand."""

    report: CheckReport
    secrets: tuple[str, ...] = Field(default=(), repr=False)  # For the sender to mask.


class CheckRequest(JobRequest):
    """A pull request, which the service fetches."""

    remote: Remote
    card: Card | None = None
