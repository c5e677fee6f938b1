"""`agent apply`: the one command that changes the user's working tree."""

import hashlib
import sys
from pathlib import Path
from typing import Annotated

import typer

from ratchet.errors import InputError, RatchetError
from ratchet.git.command import Git, GitError, repository_root
from ratchet.git.patches import patch_between, tree_with
from ratchet.settings.load import checkout_config, load_settings
from ratchet_cli.host.services import ask_learning
from ratchet_cli.terminal.exits import NOT_ACCEPTED, command
from ratchet_cli.terminal.options import (
    Json,
    Repo,
)
from ratchet_cli.terminal.report import print_json
from ratchet_workspace.artifacts.read import PastRun, runs_of


@command
def apply(
    slug: Annotated[str, typer.Argument(help="The card whose patch to apply.")],
    repo: Repo = Path(),
    as_json: Json = False,
) -> int:
    root = repository_root(repo)
    reports = [(run, run.report) for run in runs_of(root, slug)]
    accepted = [(run, report) for run, report in reports if report and report.verdict == "accepted"]
    if not accepted:
        where = reports[0][0].folder / "diffs.patch"
        return _say(f'No run of "{slug}" was accepted. Its last attempt is in {where}.', as_json)
    run, report = accepted[0]
    if hashlib.sha256(run.patch).hexdigest() != report.patch_sha256:
        raise InputError(f"{run.folder / 'diffs.patch'} is not the patch that was accepted.")
    git, files = Git(root), report.changed_files
    if git.succeeds("apply", "--reverse", "--check", stdin=run.patch):
        return _say("The patch is already in the working tree.", as_json, files)
    patch, replaced = run.patch, PastRun(run.folder.with_name(report.replaces or run.folder.name))
    if git.succeeds("apply", "--reverse", "--check", stdin=replaced.patch):
        trees = (tree_with(git, report.base_commit or "", p) for p in (replaced.patch, patch))
        patch = patch_between(git, *trees)
    try:
        git.raw("apply", "--whitespace=nowarn", stdin=patch)
    except GitError as error:
        return _say(f"The patch no longer fits, so nothing was changed. {error}", as_json)
    _tell_learning(root, report.rebases or report.run_id)
    has_moved = git.text("rev-parse", "HEAD") != report.base_commit
    caution = " It was proven on an earlier commit, so run the tests." if has_moved else ""
    return _say(f"Applied run {report.run_id} to {', '.join(files)}.{caution}", as_json, files)


def _tell_learning(root: Path, run_id: str | None) -> None:
    try:
        if load_settings({}, checkout_config(root)).learning:
            ask_learning("POST", "/v1/decisions", json={"runId": run_id, "choice": "approved"})
    except RatchetError as error:
        print(f"Learning was not told of your approval. {error}", file=sys.stderr)


def _say(message: str, as_json: bool, applied: tuple[str, ...] = ()) -> int:
    if as_json:
        print_json({"applied": bool(applied), "message": message, "changedFiles": applied})
    else:
        print(message, file=sys.stdout if applied else sys.stderr)
    return 0 if applied else NOT_ACCEPTED
