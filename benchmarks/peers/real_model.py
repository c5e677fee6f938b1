"""Gives each tool a real model in Ollama, and adds a row for each bug. It resumes.

A turn ends when the model's server has used its minutes of processor time, so a busy machine
makes the benchmark take longer, but gives no tool less.

Usage: python -m benchmarks.peers.real_model ROWS.jsonl GGUF [--minutes N] [--only ID ...]
"""

import asyncio
import os
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import httpx
import psutil
from tokenizers import Tokenizer

from benchmarks.peers import ground
from benchmarks.peers.meter import metered
from benchmarks.peers.tools import TOOLS, Match
from benchmarks.rows import add_row, remaining
from ratchet.git.command import head_commit
from tests.support.real.bugs import Task
from tests.support.real.components import ollama

_CONTEXT_TOKENS = 8192


def _clock_of_the_model() -> Callable[[], float]:
    """Processor seconds of the Ollama that we started, and of its runners, ended or not."""
    used: dict[int, float] = {}

    def read() -> float:
        for process in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                if process.name() == "ollama":
                    used[process.pid] = sum(process.cpu_times()[:2])
        return sum(used.values())

    before = read()
    return lambda: read() - before


async def _play(tool: str, match: Match, minutes: float) -> dict[str, object]:
    clock, base = _clock_of_the_model(), head_commit(match.repo)
    turn = asyncio.ensure_future(TOOLS[tool](match))
    while not turn.done() and clock() < minutes * 60:
        await asyncio.wait([turn], timeout=1)
    seconds, is_out_of_time, claims_success = clock(), turn.cancel(), False
    with suppress(asyncio.CancelledError):
        claims_success = await turn
    is_solved = await ground.is_solved(match.task, match.repo, base)
    ground.reset(match.repo, base)
    return {
        "solved": is_solved,
        "exitedWithZero": claims_success,
        "outOfTime": is_out_of_time,
        "modelSeconds": round(seconds),
    }


def turn(tool: str, task: Task, folder: Path, url: str, minutes: float) -> dict[str, object]:
    home = Path(tempfile.mkdtemp(prefix=f"{tool}-{task.id}-", dir=folder))
    with metered(url) as meter:
        model = "ollama_chat/small", meter.url, _CONTEXT_TOKENS
        match = Match(task, folder / task.id, home, *model, task.fail_to_pass)
        result = asyncio.run(_play(tool, match, minutes))
    tokens = meter.prompt_tokens(Tokenizer.from_file(str(folder / "tokenizer.json")))
    return {**result, "calls": len(meter.prompts), "promptTokens": tokens}


def _wait_for_the_model() -> None:
    """To load, or to finish what it was last reading, on nobody's time."""
    while True:
        clock = _clock_of_the_model()
        time.sleep(3)
        if clock() < 0.02:
            return


def main() -> None:
    parser = ground.parser(__doc__)
    parser.add_argument("gguf", type=Path)
    parser.add_argument("--minutes", type=float, default=4)
    args = parser.parse_args()
    os.environ["AGENT_LEARNING"] = "off"
    same = {"model": args.gguf.stem, "minutes": args.minutes}
    left = {tool: remaining(args.rows, args.only, tool=tool, **same) for tool in args.tools}
    folder = ground.enter(list({task: None for tasks in left.values() for task in tasks}))
    options = ["num_thread 1", f"num_ctx {_CONTEXT_TOKENS}"]
    # One server for all turns: as in daily use, it has a tool's standing instructions cached.
    with ollama(folder, "small", args.gguf.resolve(), options) as url:
        for tool, tasks in left.items():
            for task in tasks:
                httpx.post(f"{url}/api/generate", json={"model": "small"}, timeout=None)
                _wait_for_the_model()
                result = turn(tool, task, folder, url, args.minutes)
                add_row(args.rows, {"task": task.id, "tool": tool, **same, **result})


if __name__ == "__main__":
    main()
