"""The threads' commits and branches. A branch that a person has worked on is never moved."""

from collections.abc import Collection
from dataclasses import dataclass

from ratchet.contracts.card import Card
from ratchet.contracts.chores import OWN_BRANCHES
from ratchet.contracts.pushes import RUN_TRAILER
from ratchet.errors import EnvironmentFault, InputError
from ratchet.git.command import GitError, commit_named
from ratchet.git.patches import commit_tree
from ratchet.git.remotes import CANNOT_PUSH, with_access
from ratchet_workspace.branch import message_for
from ratchet_workspace.mirrors import Place

_TRAILER = "Ratchet-Thread"  # It names the commit's tree, so that an amended commit is not ours.
_THREADS, _COMBINED = f"{OWN_BRANCHES}threads/", f"{OWN_BRANCHES}combined/"


@dataclass(frozen=True)
class Branches:
    """Makes commits, and moves the branches that Ratchet owns."""

    place: Place

    def __post_init__(self) -> None:
        if self.place.branch.startswith((_THREADS, _COMBINED)):
            raise InputError(
                f"{self.place.branch} was made by `agent threads`. "
                "Switch to the branch that it forks from."
            )

    @property
    def combined(self) -> str:
        return _COMBINED + self.place.branch

    def of(self, slug: str) -> str:
        return f"{_THREADS}{self.place.branch}/{slug}"

    def commit(self, parent: str, tree: str, card: Card, run_id: str | None) -> str:
        message = message_for(card, {RUN_TRAILER: run_id or "", _TRAILER: tree})
        return commit_tree(self.place.git, parent, tree, message)

    def point(self, branch: str, commit: str | None) -> bool:
        """Move the branch, or with None delete it. False if it has become someone else's."""
        git, ref = self.place.git, f"refs/heads/{branch}"
        if (old := commit_named(git, ref)) == commit:
            return True
        if old and not self._is_ours(ref):
            return False
        if pushed := self.place.pushed:
            lease = f"--force-with-lease={ref}:{old or ''}"
            try:
                pushing = with_access(pushed.url, git.cwd)
                pushing.raw("push", lease, "--", pushed.url, f"{commit or ''}:{ref}")
            except GitError as error:
                if "(stale info)" in str(error):
                    return False
                raise EnvironmentFault(f"Cannot push {branch}. {CANNOT_PUSH} {error}") from error
        git.raw("update-ref", *((ref, commit) if commit else ("-d", ref)), old or "")
        return True

    def keep_only(self, wanted: Collection[str | None]) -> None:
        prefix, options = self.of(""), ("for-each-ref", "--format=%(refname:strip=2)")
        found = self.place.git.text(*options, f"refs/heads/{prefix}").splitlines()
        own = [branch for branch in found if "/" not in branch.removeprefix(prefix)]
        for branch in {*own, self.combined}.difference(wanted):
            self.point(branch, None)

    def _is_ours(self, ref: str) -> bool:
        git = self.place.git
        tree, *message = git.text("show", "--no-patch", "--format=%T%n%B", ref, "--").splitlines()
        is_checked_out = git.text("for-each-ref", "--format=%(worktreepath)", ref)
        return f"{_TRAILER}: {tree}" in message and not is_checked_out
