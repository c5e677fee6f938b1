"""Puts a patch into the user's working tree by a three-way merge: all of it, or nothing."""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from ratchet.git.command import Git, GitError
from ratchet.git.index import own_index
from ratchet.git.patches import patch_between, tree_with
from ratchet.text import listed
from ratchet_workspace.merge import Unmergeable
from ratchet_workspace.work import working_files


def merge_into_checkout(root: Path, base: str, patch: bytes, earlier: Collection[bytes]) -> bool:
    """False if it changes nothing. Of the `earlier` patches, one that is there is replaced."""
    git = Git(root)
    if git.succeeds("cat-file", "-e", f"{base}^{{commit}}"):  # Or else history was rewritten.
        ours, theirs = working_files(root), tree_with(git, base, patch)
        # The largest first, since a part of a patch is there whenever the whole is.
        trees = (tree_with(git, base, old) for old in sorted({*earlier}, key=len, reverse=True))
        start = next((tree for tree in trees if _has(git, base, ours, tree)), base)
        patch = patch_between(git, ours, _merged(git, start, ours, theirs))
    elif git.succeeds("apply", "--reverse", "--check", stdin=patch):
        return False
    if patch:
        git.raw("apply", "--whitespace=nowarn", stdin=patch)
    return bool(patch)


def _has(git: Git, start: str, ours: str, theirs: str) -> bool:
    with suppress(GitError, Unmergeable):
        return _merged(git, start, ours, theirs) == ours
    return False


def _merged(git: Git, start: str, ours: str, theirs: str) -> str:
    def differing(one: str, other: str) -> set[str]:
        return set(git.records("diff-tree", "-r", "--name-only", "--no-renames", one, other))

    if not (paths := differing(start, theirs) & differing(ours, theirs)):
        return ours
    patch = patch_between(git, start, theirs, *sorted(paths))
    with own_index(git) as apart:
        apart.raw("read-tree", ours)
        if apart.succeeds("apply", "--cached", "--3way", "--whitespace=nowarn", stdin=patch):
            return apart.text("write-tree")
        unmerged = {line.partition("\t")[2] for line in apart.records("ls-files", "--unmerged")}
    clashing = sorted(unmerged or paths & differing(start, ours))
    raise Unmergeable(
        f"Your changes conflict with it in {listed(clashing)}. "
        "Commit them, and `agent rebase` will resolve that."
    )
