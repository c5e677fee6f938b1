"""What both comparisons share: checkouts, a network of loopback alone, and grading."""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from benchmarks.peers.meter import tokenizer_file
from benchmarks.peers.tools import TOOLS, install_peers
from ratchet.git.command import Git
from ratchet_sandbox.bubblewrap import Bubblewrap
from ratchet_sandbox.protocol import Command, Limits, Tree
from tests.support.real.bugs import TASKS, Task

_GROUND = "RATCHET_BENCHMARK_GROUND"


def parser(description: str | None, tasks: Sequence[Task] = TASKS) -> argparse.ArgumentParser:
    options = argparse.ArgumentParser(description=description)
    options.add_argument("rows", type=Path)
    options.add_argument("--only", nargs="+", choices=[task.id for task in tasks], metavar="ID")
    options.add_argument("--tools", nargs="+", choices=TOOLS, default=list(TOOLS))
    return options


def enter(tasks: Sequence[Task]) -> Path:
    """Download what is needed, then start this program again with no network but loopback.

    Only that second start returns. It gets a folder with each checkout and tokenizer.json.
    """
    if ground := os.environ.get(_GROUND):
        return Path(ground)
    install_peers()
    with tempfile.TemporaryDirectory() as ground:
        Path(ground, "tokenizer.json").symlink_to(tokenizer_file())
        for task in tasks:
            task.check_out(Path(ground, task.id))
        confinement = "bwrap --dev-bind / / --unshare-net --die-with-parent --".split()
        again = subprocess.run([*confinement, *sys.orig_argv], env=os.environ | {_GROUND: ground})
    sys.exit(again.returncode)


def reset(repo: Path, base: str) -> None:
    Git(repo).raw("reset", "--hard", base)
    Git(repo).raw("clean", "--force", "-d", "--exclude=.agent", "--exclude=.aider.tags.*")


async def is_solved(task: Task, repo: Path, base: str) -> bool:
    """Whether the target tests pass as they were, in a run of our own."""
    Git(repo).raw("checkout", base, "--", *task.test_paths)
    pytest = (str(repo / ".venv/bin/python"), "-B", "-m", "pytest", *task.fail_to_pass)
    command = Command(pytest, Tree(repo, repo), Limits(120), readable=(Path(sys.base_prefix),))
    outcome = await Bubblewrap().run(command)
    return outcome.status == 0 and f"{len(task.fail_to_pass)} passed" in outcome.stdout
