"""The git hook that acts on a commit message's triggers."""

import shlex
import subprocess
import sys
from pathlib import Path

from ratchet.cards import find_card
from ratchet.errors import InputError
from ratchet.git.command import Git, repository_root
from ratchet.git.directives import directives_in
from ratchet.settings.load import agent_home
from ratchet.text import printable
from ratchet_cli.terminal.exits import command
from ratchet_cli.terminal.options import (
    Repo,
)

_AGENT = (sys.executable, "-P", "-m", "ratchet_cli")
_LINE = f"git log -1 --format=%B | grep -q agent: || exit 0\n{shlex.join([*_AGENT, 'hook'])}\n"


def install(root: Path) -> Path | None:
    """None if it is there already. A hook of the user's own is never changed."""
    git = Git(root)
    hook = _git_folder(git, "--git-common-dir") / "hooks/post-commit"
    scopes = git.text("config", "--show-scope", "--get-all", "core.hooksPath").splitlines()
    is_elsewhere = any(not line.startswith("command") for line in scopes)  # That one is Git's own.
    if not is_elsewhere and hook.is_file() and _LINE in hook.read_text(errors="replace"):
        return None
    if is_elsewhere or hook.is_symlink() or hook.exists():
        cause = "core.hooksPath is set" if is_elsewhere else f"{hook} exists"
        raise InputError(f"{cause}, so add this to the end of your post-commit hook:\n{_LINE}")
    hook.parent.mkdir(exist_ok=True)
    hook.write_text(f"#!/bin/sh\n{_LINE}")
    hook.chmod(0o755)
    return hook


@command
def after_commit(repo: Repo = Path()) -> int:
    """The runs go on in the background. A rebase makes old commits again, and starts none."""
    root = repository_root(repo)
    git, log = Git(root), agent_home() / "hook.log"
    if any(_git_folder(git, "--git-dir").glob("rebase-*/")):
        return 0
    for label, slug in dict.fromkeys(directives_in(git.text("log", "-1", "--format=%B"))):
        find_card(slug, root)
        log.parent.mkdir(parents=True, exist_ok=True)
        with log.open("ab") as output:
            subprocess.Popen(
                [*_AGENT, label.removeprefix("agent:"), f"--task={slug}"],
                cwd=root,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        print(printable(f"Ratchet has started {slug}. Follow it in {log}."))
    return 0


def _git_folder(git: Git, option: str) -> Path:
    return Path(git.text("rev-parse", "--path-format=absolute", option))
