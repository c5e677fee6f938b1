"""`agent verify`: the judge and the security gate in this process, and no builder."""

import asyncio
import os
import sys
from pathlib import Path
from typing import Annotated

from pydantic import JsonValue

from ratchet.cards import card_for, find_card, load_card, slug_for
from ratchet.contracts.verifications import VerificationRequest
from ratchet.errors import InputError
from ratchet.git.command import Git, commit_named, head_commit, repository_root
from ratchet.git.patches import encode_patch
from ratchet.settings.load import checkout_config, load_settings
from ratchet_cli.host.experience import remember
from ratchet_cli.host.services import hosted_judge, one_command
from ratchet_cli.terminal.exits import NOT_ACCEPTED, command
from ratchet_cli.terminal.options import (
    AllowDependencies,
    AllowTestChanges,
    Json,
    JudgeModel,
    Quick,
    Repo,
    Sandbox,
    Task,
    given,
    option,
)
from ratchet_cli.terminal.report_files import ReportFiles
from ratchet_cli.terminal.runs import result_of, show
from ratchet_workspace.named_tests import with_ids_from_root
from ratchet_workspace.work import Work, committed_work, merge_base, staged_work, uncommitted_work

_NOTHING_STAGED = "Nothing to judge: no change is staged, or this is the first commit."


@command
def verify(
    task: Task = None,
    goal: Annotated[
        str | None, option("What the change is for, in place of a card.", "TEXT")
    ] = None,
    patch: Annotated[str | None, option("A patch, or - for standard input.", "FILE|-")] = None,
    base: Annotated[
        str | None, option("Judge all work since the merge base with this.", "REV")
    ] = None,
    commit: Annotated[str | None, option("Judge this commit against its parent.", "REV")] = None,
    staged: Annotated[
        bool, option("Judge what a commit would hold now.", None, "--staged")
    ] = False,
    by: Annotated[str, option("Who wrote it, for `agent stats`.", "NAME")] = "unnamed",
    repo: Repo = Path(),
    judge_model: JudgeModel = None,
    sandbox: Sandbox = None,
    allow_test_changes: AllowTestChanges = False,
    allow_dependencies: AllowDependencies = False,
    quick: Quick = False,
    allow_needs_review: Annotated[
        bool, option("End with 0 on needs_review too.", None, "--allow-needs-review")
    ] = False,
    summary: Annotated[Path | None, option("Also write the report as Markdown.", "FILE")] = None,
    sarif: Annotated[Path | None, option("Also write the findings as SARIF.", "FILE")] = None,
    annotations: Annotated[
        Path | None, option("Also write them as GitHub Actions' workflow commands.", "FILE")
    ] = None,
    as_json: Json = False,
) -> int:
    files = ReportFiles(summary, sarif, annotations)
    with files.told_of_failure():
        if task is not None and goal is not None:
            raise InputError("Give either --task or --goal.")
        root = repository_root(repo)
        path = None if task is None else find_card(task, root)
        card = with_ids_from_root(load_card(path), root, repo) if path else None
        if staged and (patch, base, commit) != (None, None, None):
            raise InputError("--staged goes with none of --base, --commit and --patch.")
        work = _staged(root) if staged else _work(root, patch, base, commit)
        if work is None:
            print(_NOTHING_STAGED, file=sys.stderr)
            return 0
        card = card or card_for((goal or "").strip() or work.title)
        # Only the flag brings in a model here; a judge_model setting does not.
        flags: dict[str, JsonValue] = given(
            judge_model=judge_model or "none", sandbox=sandbox, quick=quick or None
        )
        hosting = one_command(load_settings(flags, checkout_config(root)))
        request = VerificationRequest(
            repo=str(root),
            base=work.base,
            card=card.allowing(allow_test_changes, allow_dependencies),
            slug=slug_for(path.stem if path else card.title.lower()),
            settings=dict(flags),
            patch_base64=encode_patch(work.patch),
        )
        result = result_of(hosted_judge(hosting), "/v1/verifications", request)
    is_in_tree = (patch, commit) == (None, None)
    asyncio.run(remember(root, request.card or card, result, by, is_in_tree))
    files.write(result.report)
    status = show(result, as_json, patch is None)
    is_let_through = allow_needs_review and result.report.verdict == "needs_review"
    return 0 if is_let_through and status == NOT_ACCEPTED else status


def _staged(root: Path) -> Work | None:
    """For a git hook, which must let through a commit that there is no way to judge."""
    if commit_named(Git(root), "HEAD") is None:
        return None
    work = staged_work(root, os.environ.get("GIT_INDEX_FILE"))
    return work if work.patch else None


def _work(root: Path, patch: str | None, base: str | None, commit: str | None) -> Work:
    if commit is not None and (patch, base) != (None, None):
        raise InputError("--commit goes with neither --base nor --patch.")
    if patch is not None:
        change = _read(patch)
        return Work(
            head_commit(root) if base is None else merge_base(root, base), change, "The patch"
        )
    work = uncommitted_work(root, base) if commit is None else committed_work(root, commit)
    if not work.patch:
        hint = (
            "" if base or commit else " For what is committed, pass --base main or --commit HEAD."
        )
        raise InputError(f"There is no change to judge.{hint}")
    return work


def _read(file: str) -> bytes:
    try:
        patch = sys.stdin.buffer.read() if file == "-" else Path(file).read_bytes()
    except OSError as error:
        raise InputError(f"{file}: cannot be read: {error.strerror}.") from error
    if not patch.strip():
        raise InputError("The patch is empty. `git diff HEAD` leaves out untracked files.")
    return patch
