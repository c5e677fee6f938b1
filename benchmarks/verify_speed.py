"""Times `agent verify --quick` on a right patch, beside the repository's own gates run by hand.

Where those are slow, it also times a patch in which every function of the fixed file raises.

Usage: python -m benchmarks.verify_speed ROWS.jsonl [--rounds N] [--only ID ...]
It resumes. Go, Rust and Node.js must be on PATH.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks.environments import broken
from ratchet.contracts.runs import Report
from ratchet.git.command import Git
from ratchet_repo.snapshot import Snapshot
from tests.support.real.bugs import TASKS, Task
from tests.support.real.packages import PACKAGES, Package

_SLOW_SECONDS = 10


def fix_in_place(subject: Task | Package, repo: Path) -> str:
    """Gives the command for the gates that the checkout has installed."""
    if isinstance(subject, Task):
        for path in subject.fix_files:
            shutil.copy(subject.release(subject.fixed_version) / path, repo / path)
        return ".venv/bin/python -m pytest"
    file = repo / subject.source
    file.write_text(file.read_text().replace(subject.planted, subject.right))
    (repo / ".agent/tasks").mkdir(parents=True)
    (repo / f".agent/tasks/{subject.id}.yaml").write_text("goals: Make the tests pass\n")
    if (repo / "package.json").exists():
        subprocess.run(["npm", "install", "--silent", "--no-package-lock"], cwd=repo, check=True)
    return subject.gates


def measure(subject: Task | Package, rounds: int, work: Path) -> dict[str, object]:
    repo = subject.check_out(work / subject.id)
    gates = fix_in_place(subject, repo)
    git, env = Git(repo), {**os.environ, "AGENT_HOME": str(work / "home")}
    env.pop("PYTHONDONTWRITEBYTECODE", None)  # The run by hand gets its caches too.
    git.raw(
        "add", "--intent-to-add", "--", *(subject.fix_files if isinstance(subject, Task) else ())
    )
    patch, changed = git.raw("diff"), git.records("diff", "--name-only")
    agent = str(Path(sys.executable).with_name("agent"))

    def verify(patch: bytes, *flags: str) -> tuple[float, Report]:
        command = [agent, "verify", f"--task={subject.id}", "--patch=-", "--json", *flags]
        started = time.monotonic()
        done = subprocess.run(command, cwd=repo, env=env, input=patch, capture_output=True)
        return time.monotonic() - started, Report.model_validate_json(done.stdout)

    by_hand, ours = [], []
    for _ in range(1 + rounds):  # The first round warms both sides' caches.
        for path in changed:  # As after an edit.
            (repo / path).touch()
        started = time.monotonic()
        subprocess.run(gates, shell=True, cwd=repo, env=env, capture_output=True)
        by_hand.append(time.monotonic() - started)
        git.raw("clean", "--force", "-dX", "--", "htmlcov", "coverage*", "junit.xml")
        seconds, report = verify(patch, "--quick")
        ours.append(seconds)
    hand, quick = median(by_hand[1:]), median(ours[1:])
    row: dict[str, object] = {
        "subject": subject.id,
        "verdict": report.verdict,
        "byHandSeconds": round(hand, 2),
        "quickSeconds": round(quick, 2),
        "shareOfAllowance": round(quick / (1.25 * hand + 1), 2),
    }
    if hand > _SLOW_SECONDS:
        files = Snapshot(repo, frozenset(changed))
        (repo / changed[0]).write_bytes(broken(files, changed[0])[0])
        seconds, report = verify(git.raw("diff"), "--quick")
        row |= {"brokenVerdict": report.verdict, "brokenSeconds": round(seconds, 2)}
    return row


def main() -> None:
    subjects: list[Task | Package] = [*TASKS, *PACKAGES]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", nargs="+", choices=[subject.id for subject in subjects])
    args = parser.parse_args()
    args.rows.touch()
    done = {json.loads(line)["subject"] for line in args.rows.read_text().splitlines()}
    for subject in subjects:
        if subject.id not in done and (not args.only or subject.id in args.only):
            with tempfile.TemporaryDirectory() as work, args.rows.open("a") as file:
                row = json.dumps(measure(subject, args.rounds, Path(work)))
                print(row, flush=True)
                print(row, file=file)


if __name__ == "__main__":
    main()
