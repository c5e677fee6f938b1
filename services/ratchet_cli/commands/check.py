"""`agent check`: the security gate, on the commits since a base."""

import json
import sys
from pathlib import Path
from typing import Annotated

from ratchet.cards import find_card, load_card
from ratchet.contracts.security import CheckReport
from ratchet.errors import InputError
from ratchet.git.command import Git, commit_named, head_commit, main_branch, repository_root
from ratchet.render.report import check_facts, check_headline
from ratchet.render.sarif import sarif_of_check
from ratchet.text import counted
from ratchet_cli.terminal import exits
from ratchet_cli.terminal.exits import command
from ratchet_cli.terminal.options import (
    Json,
    Repo,
    option,
)
from ratchet_cli.terminal.report_files import write_file
from ratchet_security.app import check_commits

_STATUSES = {"passed": 0, "failed": exits.NOT_ACCEPTED, "incomplete": exits.BY_FAULT["environment"]}


@command
def check(
    base: Annotated[str | None, option("Default: where HEAD left the main branch.", "REV")] = None,
    task: Annotated[str | None, option("A card whose constraints apply.", "CARD|SLUG")] = None,
    sarif: Annotated[Path | None, option("Also write the findings as SARIF.", "FILE")] = None,
    repo: Repo = Path(),
    as_json: Json = False,
) -> int:
    root = repository_root(repo)
    git, head = Git(root), head_commit(root)
    card = load_card(find_card(task, root)) if task else None
    name, trusted = _named_base(git, base) if base is not None else _usual_base(git, head)
    commits = int(git.text("rev-list", "--count", f"{trusted}..{head}", "--"))
    print(f"Checking {counted(commits, 'commit')} since {name}.", file=sys.stderr)
    if any(not r[3:].startswith(".agent/") for r in git.records("status", "--porcelain")):
        print("Uncommitted work is not checked.", file=sys.stderr)
    report = check_commits(git, trusted, head, card, root)
    if sarif:
        write_file(sarif, sarif_of_check(report))
    if as_json:
        print(json.dumps(report.model_dump(mode="json"), indent=2))
    else:
        _print(report)
    return _STATUSES[report.verdict]


def _named_base(git: Git, name: str) -> tuple[str, str]:
    if commit := commit_named(git, name):
        return name, commit
    raise InputError(f'--base: "{name}" is not a commit here. In a shallow clone, fetch it first.')


def _usual_base(git: Git, head: str) -> tuple[str, str]:
    """The main branch. When that leaves nothing to check, the last commit is what was meant."""
    name, commit = main_branch(git) or ("", None)
    if commit is None:
        raise InputError("There is no main or master branch to compare with. Pass --base.")
    if not git.succeeds("merge-base", "--is-ancestor", head, commit):
        return name, commit
    if parent := commit_named(git, f"{head}^"):
        return "HEAD^", parent
    raise InputError("HEAD has no parent here, so there is nothing to compare it with.")


def _print(report: CheckReport) -> None:
    for finding in report.findings:
        print(
            f"{finding.place}: {finding.level}: {finding.message} [{finding.check} {finding.rule}]"
        )
    print("\n" * bool(report.findings) + check_headline(report))
    for label, text in check_facts(report):
        print(f"  {label:<13}{text}")
