"""Finds which recent patches have reached a branch, however they were merged."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ratchet.contracts.chores import RECENT_DAYS
from ratchet.contracts.pushes import RUN_TRAILER, may_be_pushed
from ratchet.git.command import commit_named
from ratchet.git.patches import holds, patch_between, tree_if_it_fits
from ratchet_workspace.artifacts.jobs import FinishedRun
from ratchet_workspace.mirrors import Place

_MOST_COMMITS = 50  # Of those that touch a patch's files.


@dataclass(frozen=True)
class Landing:
    """A patch that has reached the branch."""

    runs: Sequence[FinishedRun]  # All that made this very patch, the newest last.
    is_reverted: bool
    revert: bytes | None  # The patch that takes it out again, if one still fits.

    @property
    def run(self) -> FinishedRun:
        return self.runs[-1]


def landings(place: Place, runs: Sequence[FinishedRun]) -> Iterator[Landing]:
    git, head, by_patch = place.git, place.head, defaultdict[bytes, list[FinishedRun]](list)
    since = f"--since={RECENT_DAYS + 1}.days"
    trailers = f"--format=%(trailers:key={RUN_TRAILER},valueonly)"
    named = set(git.text("log", since, trailers, head, "--").split())
    for run in runs:
        is_written = may_be_pushed(run.report) and not run.request.is_verification
        if is_written and _is_from(place, run) and run.patch:
            by_patch[run.patch].append(run)
    for patch, same in by_patch.items():
        report, is_there = same[-1].report, holds(git, head, patch)
        base = commit_named(git, report.base_commit or "")
        options = "--first-parent", since, f"--max-count={_MOST_COMMITS}"
        later = f"{base}..{head}" if base else head
        commits = git.text("rev-list", *options, later, "--", *report.changed_files).split()
        was_there = any(run.id in named for run in same) or any(
            holds(git, c, patch) for c in commits
        )
        if was_there:
            is_reverted = not is_there and tree_if_it_fits(git, head, patch) is not None
            tree = None if is_reverted else tree_if_it_fits(git, head, patch, "--reverse", "--3way")
            yield Landing(
                same, is_reverted, patch_between(git, head, tree) or None if tree else None
            )


def _is_from(place: Place, run: FinishedRun) -> bool:
    """A squashed pull request leaves none of its commits on the branch."""
    remote = run.request.remote
    is_pull = remote and place.pushed and remote.url == place.pushed.url
    return bool(is_pull or commit_named(place.git, run.report.base_commit or ""))
