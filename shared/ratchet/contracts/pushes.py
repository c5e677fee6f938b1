"""Asking the builder to push a patch that a person has approved."""

from typing import Annotated

from pydantic import Field

from ratchet.contracts import Contract
from ratchet.contracts.jobs import JobRequest
from ratchet.contracts.runs import Commit, Report, Slug

RUN_TRAILER = "Ratchet-Run"
"""Marks a commit as Ratchet's own, whoever's login pushed it."""


class PushRequest(JobRequest):
    """The run, the commit and the patch that were approved, and by whom."""

    run_id: Slug
    branch: str
    head: Commit
    patch_sha256: str
    approver: str
    approved_at: Annotated[int, Field(gt=10**8, lt=2**32)]  # Unix time, and the commit's date.
    # The branch is to be made, as for an issue. The approver has only asked for the work.
    is_new: bool = Field(default=False, exclude_if=lambda value: not value)


class PushResult(Contract):
    """The commit that was pushed. None: the branch has moved."""

    commit: Commit | None = None  # None: the branch is no longer at `head`, and was left alone.


def may_be_pushed(report: Report) -> bool:
    """A person can settle a doubt, but cannot overrule a red gate."""
    return report.verdict in ("accepted", "needs_review") and bool(report.changed_files)
