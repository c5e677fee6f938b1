"""Times the hooks of `agent connect` where they have no new code to judge, beside `git status`.

Usage: python -m benchmarks.hook_speed CLONES ROWS.jsonl [--rounds N] [--only NAME ...]
It resumes. CLONES is a folder of clones. Each is copied, and left as it is.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks.rows import add_row, remaining_folders
from ratchet.git.command import Git
from ratchet_cli.hooks.turns import Turns


def measure(clone: Path, rounds: int, work: Path) -> dict[str, object]:
    Git(work).raw("clone", "--quiet", str(clone), "repo")
    repo, env = work / "repo", {**os.environ, "AGENT_HOME": str(work / "home")}
    event = json.dumps({"session_id": "benchmark", "cwd": str(repo), "prompt": "Explain this."})
    hook = sys.executable, "-P", "-m", "ratchet_cli.hooks", "claude"

    def seconds(*command: str) -> float:
        taken = []
        for _ in range(1 + rounds):  # The first does any slow work.
            started = time.monotonic()
            subprocess.run(command, cwd=repo, env=env, input=event.encode(), capture_output=True)
            taken.append(time.monotonic() - started)
        return round(median(taken[1:]), 3)

    seconds(*hook, "prompt")
    time.sleep(5)  # Until the baseline's process has its lock.
    with Turns.at(repo).lock():
        row = {"gitStatus": seconds("git", "status"), "prompt": seconds(*hook, "prompt")}
    row["unchangedStop"] = seconds(*hook, "stop")
    (repo / "benchmark.json").write_text("{")
    row["judgedStop"] = seconds(*hook, "stop")
    return {"clone": clone.name, "files": len(Git(repo).records("ls-files")), **row}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", type=Path)
    parser.add_argument("rows", type=Path)
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--only", nargs="+")
    args = parser.parse_args()
    for clone in remaining_folders(args.rows, "clone", args.clones, ".git", args.only):
        with tempfile.TemporaryDirectory() as work:
            add_row(args.rows, measure(clone, args.rounds, Path(work)))


if __name__ == "__main__":
    main()
