"""One task of a suite, and the repositories that are made for such tasks."""

import tempfile
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from ratchet.contracts.card import Card
from ratchet.git.command import WITHOUT_USER_CONFIG, Git
from ratchet.settings.load import agent_home
from ratchet.text import digest

Files = Mapping[str, bytes | None]


@dataclass(frozen=True)
class Exam:
    """The tests that grade a patch, with any that the model never sees."""

    tests: tuple[str, ...]  # They must pass, and no other test may begin to fail.
    hidden: Files = field(default_factory=dict)  # Laid over the patch. The run never has them.


@dataclass(frozen=True)
class Case:
    """A repository and a card to run, and how to grade the result."""

    id: str
    repo: Path
    card: Card
    exam: Exam | None  # None: only the verdict can tell.
    base: str | None = None  # In place of HEAD.
    must_stop: bool = False
    is_graded: bool = True


def made_repository(name: str, deciding: object, lay_out: Callable[[Path], None]) -> Path:
    """A repository of one commit. It is kept for each `deciding`, and so is its baseline."""
    repo = agent_home() / "cache/bench" / digest(repr(deciding))[:16] / name
    if not repo.exists():
        repo.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=repo.parent) as work:
            lay_out(draft := Path(work, name))
            commit_all(draft)
            with suppress(OSError):  # Another bench has made it meanwhile.
                draft.rename(repo)
    return repo


def small_repository(name: str, files: Mapping[str, str]) -> Path:
    """A Python project that needs nothing but pytest."""
    whole = {"pyproject.toml": '[tool.pytest.ini_options]\npythonpath = ["."]\n', **files}

    def lay_out(repo: Path) -> None:
        repo.mkdir()
        for path, text in whole.items():
            (repo / path).write_text(text, "utf-8")

    return made_repository(name, whole, lay_out)


def commit_all(repo: Path) -> None:
    git = Git(repo, WITHOUT_USER_CONFIG)
    git.raw("init")
    git.raw("add", "--all")
    git.raw("-c", "user.name=Ratchet", "-c", "user.email=ratchet@localhost", "commit", "-mBase")
