"""Gives each tool a real model in Ollama, and adds a row for each bug. It resumes.

A turn ends when the model's server has used its minutes of processor time, so a busy machine
makes the benchmark take longer, but gives no tool less.

A row holds only figures, and no tool's output is printed or kept, so that a bug can stay unseen.
SmolLM3's file must be named smollm3*.gguf, to get its template.

Usage: python -m benchmarks.peers.real_model ROWS.jsonl GGUF [--bugs LIST] [--minutes N]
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
from tests.support.real.bugs import LISTS, Task, tasks
from tests.support.real.components import ollama
from tests.support.real.smollm3 import SMOLLM3_TEMPLATE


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
    started = time.monotonic()
    turn = asyncio.ensure_future(TOOLS[tool](match))
    while not turn.done() and clock() < minutes * 60:
        await asyncio.wait([turn], timeout=1)
    seconds, is_out_of_time, status = clock(), turn.cancel(), None
    with suppress(asyncio.CancelledError):
        status = await turn
    elapsed = time.monotonic() - started
    is_solved = await ground.is_solved(match.task, match.repo, base)
    ground.reset(match.repo, base)
    return {
        "solved": is_solved,
        "status": status,
        "outOfTime": is_out_of_time,
        "modelSeconds": round(seconds),
        "seconds": round(elapsed),
    }


def turn(
    tool: str, task: Task, folder: Path, url: str, minutes: float, context: int
) -> dict[str, object]:
    home = Path(tempfile.mkdtemp(prefix=f"{tool}-{task.id}-", dir=folder))
    with metered(url) as meter:
        model = "ollama_chat/small", meter.url, context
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
    parser = ground.parser(__doc__, [task for name in LISTS for task in tasks(name)])
    parser.add_argument("gguf", type=Path)
    parser.add_argument("--bugs", choices=LISTS, default="real")
    parser.add_argument("--minutes", type=float, default=4)
    parser.add_argument("--context", type=int, default=8192, help="In tokens, for every tool.")
    args = parser.parse_args()
    bugs = tasks(args.bugs)
    if strays := set(args.only or ()) - {task.id for task in bugs}:
        parser.error(f"--bugs {args.bugs} does not have {', '.join(sorted(strays))}")
    if not args.gguf.is_file():
        parser.error(f"there is no file {args.gguf}")
    os.environ["AGENT_LEARNING"] = "off"
    same = {"model": args.gguf.stem, "minutes": args.minutes, "contextTokens": args.context}
    left = {tool: remaining(args.rows, args.only, bugs, tool=tool, **same) for tool in args.tools}
    folder = ground.enter(list({task: None for some in left.values() for task in some}))
    options, template = ["num_thread 1", f"num_ctx {args.context}"], ""
    if args.gguf.name.lower().startswith("smollm3"):
        options, template = [*options, 'stop "<|im_end|>"'], SMOLLM3_TEMPLATE
    # One server for all turns: as in daily use, it has a tool's standing instructions cached.
    with ollama(folder, "small", args.gguf.resolve(), options, template) as url:
        for tool, some in left.items():
            for task in some:
                httpx.post(f"{url}/api/generate", json={"model": "small"}, timeout=None)
                _wait_for_the_model()
                result = turn(tool, task, folder, url, args.minutes, args.context)
                add_row(args.rows, {"task": task.id, "tool": tool, **same, **result})


if __name__ == "__main__":
    main()
