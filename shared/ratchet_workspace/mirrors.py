"""Where a chore works: the user's checkout, or our mirror of a forge's repository."""

import base64
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from pydantic import JsonValue

from ratchet.cards import SUFFIXES, TASKS_DIR, load_card, parse_card, slug_for
from ratchet.contracts.card import Card
from ratchet.contracts.chores import BranchRequest, Pushed
from ratchet.contracts.runs import Remote, RunRequest
from ratchet.errors import InputError
from ratchet.git.command import Git, commit_named, head_commit, repository_root
from ratchet.git.patches import RATCHET
from ratchet.git.remotes import fetch
from ratchet.settings.load import agent_home
from ratchet.text import decode_saved, digest


@dataclass(frozen=True)
class Place:
    """A branch, in a checkout or a mirror."""

    git: Git
    branch: str
    head: str
    pushed: Pushed | None
    flags: Mapping[str, JsonValue]

    def request(
        self, base: str, card: Card, slug: str, patch: bytes | None = None, **more: Any
    ) -> RunRequest:
        """For a run on any commit, that makes no branch."""
        if self.pushed:
            url, policy = self.git.cwd.as_uri(), f"refs/heads/{self.pushed.default_branch}"
            more |= {"remote": Remote(url=url, ref=base, commit=base, trusted_ref=policy)}
        else:
            more |= {"repo": str(self.git.cwd), "base": base}
        more["settings"] = {**self.flags, **more.get("settings", {})}
        given = base64.b64encode(patch).decode() if patch else None
        return RunRequest(card=card, slug=slug, patch_base64=given, dry_run=True, **more)

    def cards(self) -> dict[str, Card]:
        """By slug. A checkout's need not be committed."""
        if self.pushed:
            paths = self.git.records("ls-tree", "--name-only", self.head, "--", f"{TASKS_DIR}/")
        else:
            paths = [f"{TASKS_DIR}/{file.name}" for file in (self.git.cwd / TASKS_DIR).glob("*")]
        files: dict[str, str] = {}
        for path in sorted(filter(_is_a_card, paths)):
            if (other := files.setdefault(slug_for(PurePosixPath(path).stem), path)) != path:
                raise InputError(f"{other} and {path} would be the same thread. Rename one.")
        return {slug: self._card(path) for slug, path in files.items()}

    def _card(self, path: str) -> Card:
        if self.pushed is None:
            return load_card(self.git.cwd / path)
        return parse_card(decode_saved(self.git.file_at(self.head, path) or b"", path), path)


def open_place(request: BranchRequest) -> Place:
    if pushed := request.pushed:
        git = fetch(pushed.url, {"*": "refs/heads/*"}, _mirror_of(pushed.url))
        if head := commit_named(git, f"refs/heads/{pushed.branch}"):
            git = Git(git.cwd, {**git.env, **RATCHET})
            return Place(git, pushed.branch, head, pushed, request.settings)
        raise InputError(f'{pushed.url} no longer has the branch "{pushed.branch}".')
    git = Git(repository_root(Path(request.repo or "")))
    branch = git.text("branch", "--show-current") or "detached"
    return Place(git, branch, head_commit(git.cwd), None, request.settings)


def _mirror_of(url: str) -> Path:
    """It ends as the URL does, from which learning takes the repository's name."""
    owner, name = (slug_for(part) for part in ["", *url.removesuffix(".git").split("/")][-2:])
    return agent_home() / "mirrors" / digest(url)[:16] / owner / f"{name}.git"


def _is_a_card(path: str) -> bool:
    name = PurePosixPath(path).name.lower()
    return name.endswith(SUFFIXES) and not name.startswith((".", "readme."))
