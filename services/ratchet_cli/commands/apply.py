"""`agent apply`: the one command that changes the user's working tree."""

import asyncio
import hashlib
import sys
from pathlib import Path
from typing import Annotated

import typer

from ratchet.contracts.learning import Decision
from ratchet.contracts.runs import Report
from ratchet.errors import InputError, RatchetError
from ratchet.git.command import GitError, repository_root
from ratchet.settings.load import checkout_config, load_settings
from ratchet_cli.host.services import tell_learning
from ratchet_cli.terminal.exits import NOT_ACCEPTED, command
from ratchet_cli.terminal.options import Json, Repo, option
from ratchet_cli.terminal.report import print_json
from ratchet_workspace.artifacts.read import runs_of
from ratchet_workspace.merge import Unmergeable
from ratchet_workspace.merge_into_checkout import merge_into_checkout
from ratchet_workspace.work import rests_on_head


@command
def apply(
    slug: Annotated[str, typer.Argument(help="The card whose patch to apply.")],
    anyway: Annotated[bool, option("Take a patch that needs review.", None, "--anyway")] = False,
    repo: Repo = Path(),
    as_json: Json = False,
) -> int:
    root = repository_root(repo)
    runs = runs_of(root, slug)
    ended = [(run, report) for run in runs if (report := run.report) and run.patch]
    fit = [pair for pair in ended if pair[1].verdict in ("accepted", "needs_review" * anyway)]
    doubted = ended and ended[0][1].verdict == "needs_review" and not anyway
    hint = f" The latest needs review: `agent apply {slug} --anyway` takes it." * bool(doubted)
    if not fit:
        where = runs[0].folder / "diffs.patch"
        said = f'No run of "{slug}" was accepted. Its last attempt is in {where}.{hint}'
        return _say(said, as_json)
    run, report = fit[0]
    if hashlib.sha256(run.patch).hexdigest() != report.patch_sha256:
        raise InputError(f"{run.folder / 'diffs.patch'} is not the patch that was accepted.")
    base, files = report.base_commit or "", report.changed_files
    earlier = [past.patch for past, its in ended if its.base_commit == base and past != run]
    try:
        is_new = merge_into_checkout(root, base, run.patch, earlier)
    except (GitError, Unmergeable) as error:
        return _say(f"The patch no longer fits, so nothing was changed. {error}", as_json)
    if not is_new:
        return _say(f"The patch is already in the working tree.{hint}", as_json, files)
    _tell_learning(root, report.rebases or report.run_id)
    said = f"Applied run {report.run_id} to {', '.join(files)}.{_caution(root, report)}{hint}"
    return _say(said, as_json, files)


def _caution(root: Path, report: Report) -> str:
    if report.verdict != "accepted":
        return f" It still needs review: {report.reasons[0]}"
    is_current = rests_on_head(root, report.base_commit or "")
    return "" if is_current else " It was proven on an earlier commit, so run the tests."


def _tell_learning(root: Path, run_id: str | None) -> None:
    try:
        if run_id and (settings := load_settings({}, checkout_config(root))).learning:
            approval = Decision(run_id=run_id, choice="approved")
            asyncio.run(tell_learning(settings, "decisions", approval))
    except RatchetError as error:
        print(f"Your approval is not recorded. {error}", file=sys.stderr)


def _say(message: str, as_json: bool, applied: tuple[str, ...] = ()) -> int:
    if as_json:
        print_json({"applied": bool(applied), "message": message, "changedFiles": applied})
    else:
        print(message, file=sys.stdout if applied else sys.stderr)
    return 0 if applied else NOT_ACCEPTED
