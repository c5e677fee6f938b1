"""Does the first prompt hold the code that upstream changed? Adds a row for each bug. It resumes.

Usage: python -m benchmarks.first_prompts ROWS.jsonl [--only ID ...]
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tokenizers import Tokenizer

from benchmarks.peers.meter import tokenizer_file
from benchmarks.rows import add_row, remaining
from ratchet_repo.source import hunks, split_lines
from tests.support.real.bugs import TASKS, Task
from tests.support.scripted_model import ScriptedModel


def changed_by_upstream(task: Task) -> set[tuple[str, int]]:
    """The old lines of code, from 1, that it replaced. For an insertion, those on either side."""
    places: set[tuple[str, int]] = set()
    for path in task.fix_files:
        files = (task.release(v) / path for v in (task.broken_version, task.fixed_version))
        old, new = (split_lines(f.read_text()) if f.exists() else [] for f in files)
        for removed, _ in hunks(old, new) if old else ():
            numbers = removed or range(max(removed.start - 2, 0), min(removed.start + 1, len(old)))
            places |= {(path, n + 1) for n in numbers if old[n].strip()}
    return places


def first_prompt(task: Task, tokenizer: Tokenizer) -> dict[str, object]:
    with tempfile.TemporaryDirectory() as work, ScriptedModel() as model:
        model.says("GIVE UP: only the prompt is wanted")
        repo = task.check_out(Path(work, task.id))
        agent = Path(sys.executable).with_name("agent")
        command = [str(agent), "run", "--task", task.id, "--models=openai/x", "--explain", "--json"]
        env = {"OPENAI_API_BASE": f"{model.url}/v1", "AGENT_HOME": str(Path(work, "home"))}
        done = subprocess.run(command, cwd=repo, env=os.environ | env, capture_output=True)
        anchors = json.loads(done.stdout)["explanation"]["anchors"]
        tokens = len(tokenizer.encode(model.prompt(0)).ids)
    shown = {
        (path, line)
        for path, _, span in (anchor.rpartition(":") for anchor in anchors)
        for line in range(int(span.split("-")[0]), int(span.split("-")[-1]) + 1)
    }
    changed = changed_by_upstream(task)
    return {
        "task": task.id,
        "tokens": tokens,
        "changedLines": len(changed),
        "shown": [f"{path}:{line}" for path, line in sorted(changed & shown)],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=Path)
    parser.add_argument("--only", nargs="+", choices=[task.id for task in TASKS])
    args = parser.parse_args()
    tokenizer = Tokenizer.from_file(tokenizer_file())
    for task in remaining(args.rows, args.only):
        add_row(args.rows, first_prompt(task, tokenizer))


if __name__ == "__main__":
    main()
