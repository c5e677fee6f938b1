"""Puts a patch into the user's working tree by a three-way merge: all of it, or nothing."""

import tempfile
from pathlib import Path

from ratchet.git.command import Git, GitError
from ratchet.git.patches import patch_between, tree_with
from ratchet.text import listed
from ratchet_workspace.merge import Unmergeable
from ratchet_workspace.work import working_files


def merge_into_checkout(root: Path, base: str, patch: bytes, present: bytes = b"") -> bool:
    """False if it changes nothing. `present` is an earlier patch of that base, to be replaced."""
    git = Git(root)
    if git.succeeds("cat-file", "-e", f"{base}^{{commit}}"):  # Or else history was rewritten.
        start = tree_with(git, base, present) if present else base
        patch = patch_between(git, start, tree_with(git, base, patch))
        patch = patch and _merged(git, working_files(root), patch)
    elif git.succeeds("apply", "--reverse", "--check", stdin=patch):
        return False
    if patch:
        git.raw("apply", "--whitespace=nowarn", stdin=patch)
    return bool(patch)


def _merged(git: Git, ours: str, patch: bytes) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        git = Git(git.cwd, {"GIT_INDEX_FILE": f"{folder}/index"})
        git.raw("read-tree", ours)
        if git.succeeds("apply", "--cached", "--reverse", "--check", stdin=patch):
            return b""
        try:
            git.raw("apply", "--cached", "--3way", "--whitespace=nowarn", stdin=patch)
        except GitError:
            unmerged = {line.partition("\t")[2] for line in git.records("ls-files", "--unmerged")}
            if not unmerged:
                raise
            raise Unmergeable(
                f"Your changes conflict with it in {listed(sorted(unmerged))}. "
                "Commit them, and `agent rebase` will resolve that."
            ) from None
        return patch_between(git, ours, git.text("write-tree"))
