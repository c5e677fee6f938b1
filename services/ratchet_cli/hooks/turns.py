"""What is kept between an agent's prompt and its stops, in the checkout's git folder."""

import fcntl
import hashlib
import json
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Self

from ratchet.git.command import Git, repository_root
from ratchet.text import digest
from ratchet_cli.hooks.agents import SETTINGS_FILES
from ratchet_cli.hooks.event import Event
from ratchet_workspace.work import is_no_secret, working_files

_FOLDER = "ratchet/turns-1"  # A new number for a new format. What is here is worth only days.
_KEPT_SECONDS = 3 * 86_400
_LONGEST_TURN_SECONDS = 3600
_LARGEST_NEW_FILE = 4 * 2**20
CONFIG = ".agent/config.toml"
FAULT = "fault: "  # Begins the key of a finding that is Ratchet's own, and outlasts a turn.


@dataclass
class Turn:
    """From one prompt of the user's to the next."""

    head: str
    base: str  # The files at the prompt, as a commit.
    tree: str  # And as a tree.
    config: str  # The digest of the repository's settings then.
    prompts: list[str]  # This one, and those before it that changed nothing.
    began: float = 0  # 0: the prompt was not seen, so the base is HEAD.
    returns: int = 0
    sent: list[str] = field(default_factory=list)  # The keys of findings.
    last_return: str = ""
    earlier_trees: list[str] = field(default_factory=list)  # At the conversation's last prompts.
    follows_unjudged_work: bool = False  # Code changed in the turn before, which never stopped.
    has_stopped: bool = False
    is_sent_back: bool = False
    is_judged: bool = False
    faults: dict[str, str] = field(default_factory=dict)  # By tree.


class Finding(NamedTuple):
    """One thing against a change."""

    key: str
    text: str
    remedy: str  # For the agent. With none, only a person can decide.


@dataclass(frozen=True)
class Ruling:
    """As much of a report as a hook needs."""

    verdict: str
    findings: list[Finding]
    remarks: list[str] = field(default_factory=list)  # What an acceptance rests on, and leaves.
    report: str = ""  # Its file.


@dataclass(frozen=True)
class Turns:
    """Those of one checkout."""

    root: Path
    folder: Path

    @classmethod
    def at(cls, root: Path) -> Self:
        return cls(root, Path(Git(root).text("rev-parse", "--absolute-git-dir"), _FOLDER))

    @classmethod
    def of(cls, event: Event) -> Self:
        """An agent that has gone into a submodule still works for the checkout around it."""
        folder = event.folder.resolve()
        roots = [place for place in (folder, *folder.parents) if (place / ".git").exists()]
        around = [cls.at(root) for root in roots or [repository_root(folder)]]
        return next((one for one in around if one.file("turn", event.session).exists()), around[0])

    def file(self, kind: str, *names: str) -> Path:
        return self.folder / f"{kind}-{digest(repr(names))[:24]}"

    @contextmanager
    def lock(self, *names: str) -> Iterator[None]:
        self.folder.mkdir(parents=True, exist_ok=True)
        with self.file("lock", *names).open("w") as held:
            fcntl.flock(held, fcntl.LOCK_EX)
            yield

    def turn(self, session: str) -> Turn | None:
        saved = read(self.file("turn", session))
        return Turn(**saved) if saved else None

    def keep(self, session: str, turn: Turn) -> None:
        write(self.file("turn", session), asdict(turn))

    def has_company(self, session: str, turn: Turn) -> bool:
        """Whether another conversation has been at work here since the prompt."""
        for file in set(self.folder.glob("turn-*")) - {self.file("turn", session)}:
            with suppress(FileNotFoundError):
                is_under_way = not (read(file) or {}).get("has_stopped")
                if file.stat().st_mtime > turn.began - _LONGEST_TURN_SECONDS * is_under_way:
                    return True
        return False

    def ruling_file(self, turn: Turn, tree: str) -> Path:
        return self.file("ruling", turn.tree, turn.config, tree, *turn.prompts[:1])

    def ruling(self, turn: Turn, tree: str) -> Ruling | None:
        if saved := read(self.ruling_file(turn, tree)):
            return Ruling(**saved | {"findings": [Finding(*one) for one in saved["findings"]]})
        return None

    def files_now(self, like: str) -> str:
        """As a tree, but for new data too large for a patch, and the agents' own settings."""

        def takes(path: str) -> bool:
            return is_no_secret(path) and (self.root / path).lstat().st_size <= _LARGEST_NEW_FILE

        return working_files(self.root, takes, SETTINGS_FILES, like)

    def config_now(self) -> str:
        file = self.root / CONFIG
        return hashlib.sha256(file.read_bytes() if file.is_file() else b"").hexdigest()

    def prune(self) -> None:
        for file in self.folder.iterdir():
            with suppress(FileNotFoundError):
                if file.stat().st_mtime < time.time() - _KEPT_SECONDS:
                    file.unlink()


def read(file: Path) -> Any:
    """None for one that is missing, or that a crash has cut short."""
    with suppress(FileNotFoundError, ValueError):
        return json.loads(file.read_bytes())
    return None


def write(file: Path, value: object) -> None:
    (draft := file.with_suffix(f".{time.monotonic_ns()}")).write_text(json.dumps(value))
    draft.replace(file)
