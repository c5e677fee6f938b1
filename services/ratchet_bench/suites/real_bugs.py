"""Real bugs: a published release, with the next release's tests laid over it.

The goals are model-written. The code, tests and fixes belong to the packages' authors, and are
downloaded from PyPI.

Ratchet is developed on real_bugs.json. Developers do not open unseen_bugs.json or
benchmarks/spare_bugs.json, nor a run on one of their bugs: they read only the figures.
"""

import shutil
import subprocess
import sys
from pathlib import Path

from pydantic import BaseModel, TypeAdapter

from ratchet.contracts.card import Card
from ratchet.errors import EnvironmentFault
from ratchet.text import tail
from ratchet_bench.suites.releases import release
from ratchet_bench.task import Case, Exam, made_repository

LIST = Path(__file__).with_name("real_bugs.json")
UNSEEN = LIST.with_name("unseen_bugs.json")
_IGNORED = "\n.venv/\n__pycache__/\n*.egg-info/\n.pytest_cache/\n.coverage\n/build/\n"


class RealBug(BaseModel, frozen=True):
    """A bug in one release of a package, which a later release fixes."""

    id: str
    package: str
    broken_version: str
    fixed_version: str
    test_requirements: tuple[str, ...]
    test_paths: tuple[str, ...]
    drop_paths: tuple[str, ...] = ()
    fail_to_pass: tuple[str, ...]
    fix_files: tuple[str, ...]
    goal: str

    @property
    def card(self) -> Card:
        return Card(goals=(self.goal,), tests=self.fail_to_pass)

    def release(self, version: str) -> Path:
        return release(self.package, version)

    def lay_out(self, repo: Path) -> None:
        fixed = self.release(self.fixed_version)
        shutil.copytree(self.release(self.broken_version), repo, copy_function=shutil.copy)
        for path in self.test_paths:
            if (fixed / path).is_dir():
                shutil.rmtree(repo / path)
                shutil.copytree(fixed / path, repo / path, copy_function=shutil.copy)
            else:
                shutil.copy(fixed / path, repo / path)
        for path in self.drop_paths:
            (repo / path).unlink()
        with (repo / ".gitignore").open("a") as ignored:
            ignored.write(_IGNORED)

    def case(self) -> Case:
        def with_its_tools(repo: Path) -> None:
            self.lay_out(repo)
            _install(repo / ".venv", self.test_requirements)

        repo = made_repository(self.id, (self, sys.base_prefix), with_its_tools)
        return Case(self.id, repo, self.card, Exam(self.fail_to_pass))


def real_bugs(file: Path = LIST) -> list[RealBug]:
    return TypeAdapter(list[RealBug]).validate_json(file.read_bytes())


def _install(venv: Path, requirements: tuple[str, ...]) -> None:
    """Pinned, so that a task stays the same; and wheels only, so that installing runs no code."""
    pip = [f"{venv}/bin/python", "-I", "-m", "pip", "install", "--only-binary=:all:", *requirements]
    for command in ([sys.executable, "-I", "-m", "venv", str(venv)], pip):
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        if done.returncode:
            cause = " ".join(tail(done.stderr or done.stdout, 4).split())
            raise EnvironmentFault(f"Cannot install a real bug's test tools: {cause}")
