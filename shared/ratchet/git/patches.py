"""Patches on git's objects alone. No working tree or index of the user's is touched."""

import base64
from contextlib import suppress

from ratchet.errors import InputError
from ratchet.git.command import Git, GitError
from ratchet.git.index import own_index

RATCHET = {
    f"GIT_{role}_{key}": value
    for role in ("AUTHOR", "COMMITTER")
    for key, value in (("NAME", "Ratchet"), ("EMAIL", "ratchet@localhost"))
}
"""Who makes a commit that goes to a forge, or any where git knows nobody."""

_NO_DATE = {f"GIT_{role}_DATE": "2000-01-01T00:00:00Z" for role in ("AUTHOR", "COMMITTER")}
_LARGEST_PATCH = 16 * 2**20


def tree_with(git: Git, start: str, patch: bytes, *options: str) -> str:
    with own_index(git) as apart:
        apart.raw("read-tree", start)
        apart.raw("apply", "--cached", "--whitespace=nowarn", *options, stdin=patch)
        return apart.text("write-tree")


def tree_if_it_fits(git: Git, start: str, patch: bytes, *options: str) -> str | None:
    with suppress(GitError):
        return tree_with(git, start, patch, *options)
    return None


def holds(git: Git, commit: str, patch: bytes) -> bool:
    return tree_if_it_fits(git, commit, patch, "--reverse") is not None


def patch_between(git: Git, old: str, new: str, *paths: str) -> bytes:
    options = "--patch", "--binary", "--full-index", "--no-renames"
    return git.raw("diff-tree", *options, old, new, "--", *paths)


def commit_tree(git: Git, parent: str, tree: str, message: str) -> str:
    env = git.env if git.succeeds("var", "GIT_COMMITTER_IDENT") else {**git.env, **RATCHET}
    command = "commit-tree", "--no-gpg-sign", "-p", parent, tree
    return Git(git.cwd, env).text(*command, stdin=message.encode())


def task_commit(git: Git, parent: str, patch: bytes) -> str:
    """On no branch. It is the same commit each time, so its baseline is measured once."""
    git = Git(git.cwd, {**git.env, **RATCHET, **_NO_DATE})
    return commit_tree(git, parent, tree_with(git, parent, patch), "A task\n")


def restore_task(git: Git, start: str, parent: str, patch_base64: str) -> bool:
    """Git may have cleared its commit away. False if its parent has gone too."""
    with suppress(GitError):
        is_there = git.succeeds("cat-file", "-e", f"{start}^{{tree}}")
        return is_there or task_commit(git, parent, decode_patch(patch_base64)) == start
    return False


def encode_patch(patch: bytes) -> str:
    return base64.b64encode(_within_limit(patch)).decode()


def decode_patch(patch_base64: str) -> bytes:
    try:
        return _within_limit(base64.b64decode(patch_base64, validate=True))
    except ValueError:
        raise InputError("patchBase64 is not base64.") from None


def _within_limit(patch: bytes) -> bytes:
    if len(patch) > _LARGEST_PATCH:
        raise InputError(f"A patch holds at most {_LARGEST_PATCH // 2**20} MB.")
    return patch
