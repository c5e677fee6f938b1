"""The real bugs as a developer would have them checked out, with a .venv and a card."""

import json
import subprocess
import sys
from pathlib import Path

from pydantic import TypeAdapter

from ratchet.git.command import Git
from ratchet_bench.suites.real_bugs import LIST, UNSEEN, RealBug
from ratchet_bench.suites.releases import release
from ratchet_bench.task import commit_all
from tests.support.places import CACHE, ROOT

# Developers open only the first. The spare bugs' figures are for choosing among designs.
LISTS = {"real": LIST, "spare": ROOT / "benchmarks/spare_bugs.json", "unseen": UNSEEN}


class Task(RealBug, frozen=True):
    def release(self, version: str) -> Path:
        return release(self.package, version, cache=CACHE / "releases")

    def check_out(self, repo: Path) -> Path:
        self.lay_out(repo)
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", repo / ".venv"], check=True)
        install = CACHE / "uv/bin/uv", "pip", "install", "--quiet", "--python", repo / ".venv"
        subprocess.run([*install, *self.test_requirements, "--editable", repo], check=True)
        commit_all(repo)
        card = repo / ".agent/tasks" / f"{self.id}.json"
        card.parent.mkdir(parents=True)
        card.write_text(json.dumps({"goals": [self.goal], "tests": self.fail_to_pass}))
        return repo

    def is_fixed_by(self, patch: Path, repo: Path) -> bool:
        """Apply a patch and run the target tests as they were, with none of Ratchet's code.

        This runs the patch unconfined, and leaves it in the checkout.
        """
        git = Git(repo)
        if not git.succeeds("apply", str(patch)):
            return False
        git.raw("checkout", "HEAD", "--", *self.test_paths)
        pytest = [str(repo / ".venv/bin/python"), "-B", "-m", "pytest", *self.fail_to_pass]
        try:
            done = subprocess.run(pytest, cwd=repo, env={}, capture_output=True, timeout=120)
        except subprocess.TimeoutExpired:
            return False
        return done.returncode == 0 and f"{len(self.fail_to_pass)} passed".encode() in done.stdout


def tasks(name: str) -> list[Task]:
    return TypeAdapter(list[Task]).validate_json(LISTS[name].read_bytes())


TASKS = tasks("real")
