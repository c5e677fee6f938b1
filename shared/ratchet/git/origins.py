"""Tells which repository, user and organisation a piece of work belongs to."""

import getpass
import re
from contextlib import suppress
from pathlib import Path

from ratchet.contracts.learning import Origin
from ratchet.git.command import Git, GitError
from ratchet.settings.load import Settings

_HOSTED = re.compile(r"(?:\w+://[^/]+/|[^/]+:)(?:.*/)?([^/]+)/([^/]+?)(?:\.git)?/?")


def origin_of(repo: Path, commit: str, settings: Settings, pull_url: str | None = None) -> Origin:
    """A pull request's user is the author of its head; a checkout's, whoever commits there."""
    git = Git(repo)
    first = git.text("rev-list", "--max-parents=0", "--first-parent", commit)
    hosted = _HOSTED.fullmatch(pull_url or _setting(git, "remote.origin.url"))
    if pull_url:
        user = git.text("show", "--no-patch", "--format=%ae", commit)
    else:
        user = _setting(git, "user.email") or _login()
    return Origin(
        repository=first,
        name=f"{hosted[1]}/{hosted[2]}" if hosted else Path(pull_url or repo).name,
        user=user.lower(),
        organisation=(settings.organisation or (hosted[1] if hosted else "")).lower(),
    )


def _setting(git: Git, name: str) -> str:
    with suppress(GitError):
        return git.text("config", "--get", name)
    return ""


def _login() -> str:
    with suppress(KeyError, OSError):
        return getpass.getuser()
    return ""
