"""Gives mini-swe-agent the tasks of `agent bench --suite commits`, and grades it the same way.

It works in a copy like Ratchet's, with the same tools, and with any dependency that the task adds
already installed. The model is at OPENAI_API_BASE, over plain HTTP. It resumes.

Usage: python -m benchmarks.peers.commits ROWS.jsonl CLONES MODEL COMMIT...
"""

import argparse
import asyncio
import json
import os
import shutil
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from benchmarks.peers import bridge
from benchmarks.peers.tools import MINI, install_peers
from benchmarks.rows import add_row
from ratchet.contracts.benches import Plan
from ratchet.contracts.jobs import Event
from ratchet.contracts.runs import RunRequest
from ratchet.service.progress import Progress
from ratchet_bench.grade import gates_for, passes, with_its_dependencies
from ratchet_bench.suites.commits import commit_cases
from ratchet_bench.suites.history import heads_in
from ratchet_bench.task import Case
from ratchet_ecosystems.base.shell import as_one
from ratchet_ecosystems.registry import ecosystem_for
from ratchet_workspace.live_tree import LiveTree
from ratchet_workspace.work import committed_work
from tests.support.places import CACHE

_SECONDS = 7200
_SETTINGS = {
    "MSWEA_CONFIGURED": "true",
    "MSWEA_COST_TRACKING": "ignore_errors",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "OPENAI_API_KEY": "none",
    "CI": "1",
}


class _Printed(Progress):
    def __init__(self) -> None:
        self.job_id, self.notes = "peer", []

    async def emit(self, event: Event) -> None:
        print(event.text, file=sys.stderr)


async def _play(
    case: Case, request: RunRequest, model: str, box: Path, progress: Progress
) -> bytes:
    """Gives its patch."""
    async with gates_for(request, progress) as (workspace, gates):
        merged = workspace.patched(committed_work(case.repo, case.id.partition("@")[2]).patch)
        usable = (await with_its_dependencies(gates, merged)).environments(merged)
        usable, executor = [one for one in usable if not one.fault], gates.executor
        async with executor.copy(workspace.base, usable) as tree:
            live, root = LiveTree(tree.copy, workspace.base), executor.sandbox.root(tree)
            whole = as_one([ecosystem_for(e.language).for_a_shell(e, root) for e in usable], root)
            peer = CACHE / "peers" / MINI
            whole = replace(whole, readable=(*whole.readable, peer, Path(sys.base_prefix)))
            python = str(peer / "bin/python"), "-I"
            argv = (
                *(*python, shutil.copy(bridge.__file__, str(box)), str(box / "socket")),
                *(*python, str(peer / "bin/mini"), f"--model={model}", "--yolo"),
                f"--task={case.card.goals[0]}\n\n{case.card.context}",
                *(
                    "--exit-immediately",
                    f"--output={box / 'trajectory.json'}",
                    "--config=mini.yaml",
                ),
                "--config=environment.timeout=300",
                f"--config=model.model_kwargs.timeout={_SECONDS}",
            )
            means: dict[str, Any] = {"seconds": _SECONDS, "env": _SETTINGS, "writable": [box]}
            outcome = await executor.run(tree, whole, argv, is_test=True, **means)
            if not (box / "trajectory.json").exists():
                sys.exit(f"{case.id}: {outcome.stderr[-2000:]}")
            return workspace.diff(live.read())


async def _row(case: Case, model: str, progress: Progress) -> dict[str, object]:
    assert case.exam
    request = RunRequest(repo=str(case.repo), base=case.base, card=case.card)
    url = urlsplit(os.environ["OPENAI_API_BASE"])
    to_the_model = bridge.joined_to(lambda: asyncio.open_connection(url.hostname, url.port))
    with tempfile.TemporaryDirectory() as box:
        async with await asyncio.start_unix_server(to_the_model, f"{box}/socket"):
            patch = await _play(case, request, model, Path(box), progress)
        messages = json.loads(Path(box, "trajectory.json").read_bytes())["messages"]
    replies = [reply for m in messages if (reply := m.get("extra", {}).get("response"))]
    return {
        "task": case.id,
        "tool": "mini",
        "solved": bool(patch) and await passes(case.exam, patch, request, progress),
        "calls": len(replies),
        "promptTokens": sum(reply["usage"]["prompt_tokens"] for reply in replies),
    }


async def _main(args: argparse.Namespace) -> None:
    lines = args.rows.read_text().splitlines() if args.rows.exists() else ()
    done = {row["task"] for row in map(json.loads, lines) if row["tool"] == "mini"}
    source = {"repo": str(args.clones), "heads": heads_in(args.clones), "commits": args.commits}
    plan, progress = Plan.model_validate({"suites": ["commits"], **source}), _Printed()
    async for case in commit_cases(plan, done, progress):
        add_row(args.rows, await _row(case, args.model, progress))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=Path)
    parser.add_argument("clones", type=Path)
    parser.add_argument("model")
    parser.add_argument("commits", nargs="+")
    install_peers([MINI])
    asyncio.run(_main(parser.parse_args()))
