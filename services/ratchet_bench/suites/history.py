"""The latest commits that a repository's people have merged, each judged with no card."""

import base64
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ratchet.cards import card_for, slug_for
from ratchet.concurrency import off_loop
from ratchet.contracts.benches import Plan, Row
from ratchet.contracts.runs import Report, RunRequest, Trial
from ratchet.errors import RatchetError
from ratchet.git.command import Git, head_commit, repository_root
from ratchet.service.child_runs import ChildRuns
from ratchet_workspace.work import committed_work

_COMMITS = 20
_NO_MODEL = "none"


class Merged(NamedTuple):
    """One commit on a repository's main line."""

    id: str
    repo: Path
    commit: str


def heads_in(folder: Path) -> dict[str, str]:
    """Of a repository, or of each clone in a folder that is not one."""
    clones = [] if (folder / ".git").exists() else sorted(g.parent for g in folder.glob("*/.git"))
    return {str(r.resolve()): head_commit(r) for r in clones or [repository_root(folder)]}


def merged_commits(plan: Plan) -> Iterator[Merged]:
    """The latest first. One with no parent, or that changes no file, has nothing to judge."""
    for folder, head in plan.heads.items():
        most = f"--max-count={plan.limit or _COMMITS}"
        options = ("--first-parent", "--min-parents=1", most, head, "--", ".")
        for commit in Git(Path(folder)).text("rev-list", *options).split():
            yield Merged(f"{Path(folder).name}@{commit[:10]}", Path(folder), commit)


async def replay(merged: Merged, plan: Plan, child_runs: ChildRuns) -> tuple[Row, bytes]:
    """With the commit's patch. A commit that cannot be judged has a row like any other."""
    title, patch = "", b""
    try:
        base, patch, message = await off_loop(committed_work, merged.repo, merged.commit)
        request = RunRequest(
            repo=str(merged.repo),
            base=base,
            card=(card := card_for(message)),
            slug=slug_for(f"bench {merged.id}"),
            settings={**plan.settings, "judge_model": _NO_MODEL},
            trial=Trial(),
            patch_base64=base64.b64encode(patch).decode(),
        )
        title = card.title
        report = (await child_runs.run(request)).report
    except RatchetError as error:
        report = Report(verdict="error", fault=error.fault, reasons=(str(error),))
    causes = [concern.cause for concern in report.concerns] or [report.fault or report.basis or ""]
    return Row(
        suite="history",
        task=merged.id,
        model=_NO_MODEL,
        verdict=report.verdict,
        seconds=report.seconds,
        reason=next(iter(report.reasons), ""),
        run_id=report.run_id,
        title=title,
        causes=tuple(dict.fromkeys(filter(None, causes))),
    ), patch
