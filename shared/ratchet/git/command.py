"""Runs git with no hooks, no prompts and no side effects on the user's index."""

import os
import signal
import subprocess
from collections.abc import Mapping
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from ratchet.errors import EnvironmentFault, InputError
from ratchet.interruption import stopped_by
from ratchet.text import tail

# Set inside git hooks; left in place they would aim our commands at the user's index.
_LOCATING_VARIABLES = (
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
)
_OPTIONS = ("--no-optional-locks", "--literal-pathspecs", "-c", f"core.hooksPath={os.devnull}")
_TIMEOUT_SECONDS = 600
_MAIN_BRANCHES = ("origin/HEAD", "origin/main", "origin/master", "main", "master")
WITHOUT_USER_CONFIG = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}


class GitError(EnvironmentFault):
    """A git command has failed."""


@dataclass(frozen=True)
class Git:
    """Git, in one folder and with these variables."""

    cwd: Path
    env: Mapping[str, str] = field(default_factory=dict)
    is_interruptible: bool = False  # Only where nothing is lost if a command ends half done.

    def raw(self, *args: str, stdin: bytes = b"") -> bytes:
        env = {key: value for key, value in os.environ.items() if key not in _LOCATING_VARIABLES}
        try:
            process = subprocess.Popen(
                ["git", *_OPTIONS, "-c", "core.fsmonitor=false", *args],
                cwd=self.cwd,
                env={**env, "GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C", **self.env},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=True,  # Ctrl-C must not cut a write short.
            )
        except FileNotFoundError as error:
            raise EnvironmentFault("git is not installed. Install it and try again.") from error
        end = partial(_end, process)
        with process, stopped_by(end) if self.is_interruptible else nullcontext():
            try:
                output, errors = process.communicate(stdin, _TIMEOUT_SECONDS)
            except subprocess.TimeoutExpired as error:
                raise GitError(f"git {args[0]} took over {_TIMEOUT_SECONDS} s.") from error
            finally:
                end()
        if process.returncode:
            raise GitError(f"git {args[0]} failed: {tail(errors.decode(errors='replace'))}")
        return output

    def text(self, *args: str, stdin: bytes = b"") -> str:
        return os.fsdecode(self.raw(*args, stdin=stdin)).removesuffix("\n")

    def records(self, command: str, *args: str) -> list[str]:
        """The output split at NULs, so that no path is ever quoted."""
        return self.text(command, "-z", *args).split("\0")[:-1]

    def succeeds(self, *args: str, stdin: bytes = b"") -> bool:
        try:
            self.raw(*args, stdin=stdin)
        except GitError:
            return False
        return True

    def file_at(self, commit: str, path: str) -> bytes | None:
        try:
            return self.raw("cat-file", "blob", f"{commit}:{path}")
        except GitError:
            return None


def _end(process: subprocess.Popen[bytes]) -> None:
    """With its helpers, which would keep its pipes open. Git then removes its lock files."""
    if process.returncode is None:
        with suppress(OSError):
            os.killpg(process.pid, signal.SIGTERM)


def repository_root(folder: Path) -> Path:
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Pass a git repository with --repo.")
    try:
        return Path(Git(folder).text("rev-parse", "--show-toplevel")).resolve()
    except GitError as error:
        if "not a git repository" not in str(error):
            raise
        raise InputError(
            f"{folder.absolute()} is not in a git repository. Run `git init`, or pass --repo."
        ) from None


def commit_named(git: Git, revision: str) -> str | None:
    try:
        return git.text("rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
    except GitError:
        return None


def main_branch(git: Git) -> tuple[str, str] | None:
    """Its name and its commit."""
    return next(((n, c) for n in _MAIN_BRANCHES if (c := commit_named(git, n))), None)


def head_commit(root: Path) -> str:
    try:
        return Git(root).text("rev-parse", "--verify", "HEAD^{commit}")
    except GitError:
        raise InputError(
            f"{root} has no commits yet, and Ratchet patches a commit. Commit your files first."
        ) from None
