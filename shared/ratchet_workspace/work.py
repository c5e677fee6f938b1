"""The change that a checkout holds, as a patch. The user's index and files are not touched."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import NamedTuple

from ratchet.errors import InputError
from ratchet.git.command import Git, GitError, commit_named, head_commit
from ratchet.git.index import own_index
from ratchet.git.patches import commit_tree, patch_between
from ratchet_repo.file_names import INSTALLED, may_hold_secrets
from ratchet_workspace.clone import as_lines

_WORKING_MESSAGE = "Uncommitted work, as an agent run found it\n"


class Work(NamedTuple):
    """A patch, the commit that it is against, and what it is called."""

    base: str
    patch: bytes
    title: str


def uncommitted_work(root: Path, since: str | None = None) -> Work:
    """With all commits since the merge base with `since`, if that is given."""
    base = head_commit(root) if since is None else merge_base(root, since)
    patch = patch_between(Git(root), base, working_files(root))
    return Work(base, patch, f"The work since {since}" if since else "The uncommitted work")


def staged_work(root: Path, index: str | None) -> Work:
    """What a commit would hold now. While it makes one, git may name another `index`."""
    git, base = Git(root), head_commit(root)
    with _copy_of_index(root, index) as copy:
        copy.raw("reset", "--quiet", base, "--", ".agent")
        return Work(base, patch_between(git, base, copy.text("write-tree")), "The staged work")


def working_files(
    root: Path,
    takes: Callable[[str], bool] = lambda _: True,
    apart: Sequence[str] = (),
    like: str = "HEAD",
) -> str:
    """As one of git's trees. `takes` chooses among the files that git does not know yet.

    Ratchet's own folder and the paths `apart` are as the commit `like` has them.
    """
    with _copy_of_index(root) as git:
        unwanted = (f"--exclude={name}" for name in INSTALLED)
        new = git.records("ls-files", "--others", "--exclude-standard", *unwanted)
        git.raw("add", "--update")
        files = as_lines([path for path in new if takes(path) and not path.endswith("/")], "\0")
        git.raw("update-index", "--add", "--replace", "-z", "--stdin", stdin=files)
        git.raw("reset", "--quiet", like, "--", ".agent", *apart)
        return git.text("write-tree")


def _copy_of_index(root: Path, named: str | None = None) -> AbstractContextManager[Git]:
    """The user's knows what a sparse checkout leaves out."""
    theirs = named or Git(root).text("rev-parse", "--git-path", "index")
    return own_index(Git(root), root / theirs)


def is_no_secret(path: str) -> bool:
    if not may_hold_secrets(path):
        return True
    from ratchet_repo.syntax.languages import family_of  # Too slow to load for every hook.

    return bool(family_of(path))


def working_commit(root: Path) -> str:
    """The working tree as a commit on no branch. The same files give the same one, or HEAD."""
    return commit_of(root, head_commit(root), working_files(root, is_no_secret))


def commit_of(root: Path, head: str, tree: str) -> str:
    git = Git(root)
    if tree == git.text("rev-parse", f"{head}^{{tree}}"):
        return head
    date = git.text("log", "-1", "--no-show-signature", "--format=%cd", "--date=raw", head)
    dated = Git(root, {"GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date})
    return commit_tree(dated, head, tree, _WORKING_MESSAGE)


def is_working_commit(root: Path, commit: str) -> bool:
    """Whether `working_commit` made it, on what is still HEAD."""
    git = Git(root)
    is_on_head = commit_named(git, f"{commit}^") == head_commit(root)
    return is_on_head and git.text("cat-file", "commit", commit).endswith(_WORKING_MESSAGE.strip())


def rests_on_head(root: Path, commit: str) -> bool:
    return commit == head_commit(root) or is_working_commit(root, commit)


def committed_work(root: Path, revision: str) -> Work:
    """A merge stands for all that it brings in. The title is the commit's whole message."""
    git, commit = Git(root), _commit(root, revision)
    if (parent := commit_named(git, f"{commit}^")) is None:
        raise InputError(f"{revision} has no parent here to compare it with. Fetch more history.")
    message = git.text("log", "-1", "--no-show-signature", "--format=%B", commit).strip()
    return Work(parent, patch_between(git, parent, commit), message or f"Commit {commit[:10]}")


def merge_base(root: Path, revision: str) -> str:
    try:
        return Git(root).text("merge-base", _commit(root, revision), head_commit(root))
    except GitError:
        raise InputError(f"HEAD and {revision} share no commit here. Fetch more history.") from None


def _commit(root: Path, revision: str) -> str:
    if (commit := commit_named(Git(root), revision)) is None:
        raise InputError(f'There is no commit, branch or tag "{revision}" in {root}.')
    return commit
