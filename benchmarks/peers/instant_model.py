"""Times each tool on a bug with a scripted model that answers at once with upstream's fix.

Each runs the whole suite. The first round warms every tool's caches, and is not counted.

Usage: python -m benchmarks.peers.instant_model ROWS.jsonl [--rounds N] [--only ID ...]
"""

import asyncio
import difflib
import shlex
import time
from collections import defaultdict
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from statistics import median

from tokenizers import Tokenizer

from benchmarks.peers import ground
from benchmarks.peers.meter import metered
from benchmarks.peers.tools import TOOLS, Match, run_the_suite
from benchmarks.rows import add_row, remaining
from ratchet.git.command import head_commit
from tests.support.real.bugs import Task
from tests.support.scripted_model import ScriptedModel

_CONTEXT_LINES = 3


def _changes(task: Task) -> Iterator[tuple[str, list[str], list[str]]]:
    for path in task.fix_files:
        files = (task.release(v) / path for v in (task.broken_version, task.fixed_version))
        old, new = (file.read_text().splitlines(True) if file.exists() else [] for file in files)
        yield path, old, new


def _pairs(old: list[str], new: list[str], context: int) -> list[tuple[str, str]]:
    groups = difflib.SequenceMatcher(None, old, new).get_grouped_opcodes(context)
    return [("".join(old[g[0][1] : g[-1][2]]), "".join(new[g[0][3] : g[-1][4]])) for g in groups]


def _blocks(task: Task) -> Iterator[str]:
    """With lines of context enough for each search text to occur once."""
    for path, old, new in _changes(task):
        words = " ".join("".join(old).split())
        for context in count(_CONTEXT_LINES):
            pairs = _pairs(old, new, context)
            if all(words.count(" ".join(before.split())) == 1 for before, _ in pairs):
                break
        for before, after in pairs:
            yield f"{path}\n```\n<<<<<<< SEARCH\n{before}=======\n{after}>>>>>>> REPLACE\n```\n"


def script(tool: str, match: Match) -> list[str]:
    """mini's is the shortest there can be: it knows the place, and reads nothing."""
    if tool != "mini":
        return ["".join(_blocks(match.task))]
    diffs = (
        difflib.unified_diff(old, new, f"a/{path}" if old else "/dev/null", f"b/{path}")
        for path, old, new in _changes(match.task)
    )
    patch = "".join(line for diff in diffs for line in diff)
    commands = [f"printf %s {shlex.quote(patch)} | git apply", match.test_command]
    commands += ["echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"]
    return [f"THOUGHT: Next.\n\n```mswea_bash_command\n{command}\n```" for command in commands]


async def _round(tool: str, task: Task, folder: Path) -> dict[str, float]:
    (home := folder / f"{tool}-{task.id}").mkdir(exist_ok=True)
    repo = folder / task.id
    base = head_commit(repo)
    with ScriptedModel() as model, metered(model.url) as meter:
        match = Match(task, repo, home, "openai/scripted", meter.url, 128_000, (), "lines")
        model.says(*script(tool, match))
        started = time.monotonic()
        status = await TOOLS[tool](match)
        seconds = time.monotonic() - started
    started = time.monotonic()
    await run_the_suite(match)
    suite = time.monotonic() - started
    output = (home / "output.txt").read_text()
    has_ended_well = status == 0 or '"verdict": "needs_review"' in output  # As some fixes do.
    if not (await ground.is_solved(task, repo, base) and has_ended_well):
        raise SystemExit(f"{tool} failed on {task.id}:\n{output}")
    ground.reset(repo, base)
    tokens = meter.prompt_tokens(Tokenizer.from_file(str(folder / "tokenizer.json")))
    calls = len(meter.prompts)
    return {"seconds": seconds, "suiteSeconds": suite, "calls": calls, "promptTokens": tokens}


def main() -> None:
    parser = ground.parser(__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    tasks = remaining(args.rows, args.only)
    folder = ground.enter(tasks)
    for task in tasks:
        rounds = defaultdict(list)
        for _ in range(1 + args.rounds):
            for tool in args.tools:  # In turn, so that a busy spell falls on all of them.
                rounds[tool].append(asyncio.run(_round(tool, task, folder)))
        for tool, (_, *timed) in rounds.items():
            medians = {key: round(median(one[key] for one in timed), 2) for key in timed[0]}
            add_row(args.rows, {"task": task.id, "tool": tool, **medians})


if __name__ == "__main__":
    main()
