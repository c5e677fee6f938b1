"""Times learning's look-ups with many runs on record, each with its own patch and fix.

Usage: python -m benchmarks.learning_speed ROWS.jsonl [--runs N]
"""

import argparse
import asyncio
import os
import random
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.rows import add_row
from ratchet.contracts.learning import Experience
from ratchet.settings.load import load_settings
from ratchet_cli.host.services import hosted_learning, one_command
from ratchet_learning.experience import runs as experience
from ratchet_learning.models import registry
from ratchet_learning.store import open_store

_ROUNDS = 200
_WORDS = [f"word{number}" for number in range(30)]  # So few that many cards are alike.
_MODELS = ["ollama/base", "ollama/learned"]


def origin(number: int) -> dict[str, str]:
    return {"repository": f"{number % 5:040}", "name": f"team/{number % 5}"}


def made_up(number: int, draw: random.Random) -> Experience:
    signatures, patch = [f"error {number % 20_000}"], f"+line {number}\n" * 40
    card = {"goals": " ".join(draw.sample(_WORDS, 8))}
    shared = {"runId": f"run-{number}", "time": number, "patch": patch}
    fields = {
        "origin": origin(number),
        "case": {"repo": "/", "card": card},
        "kind": "python bug",
        "language": "python",
        "verdict": "accepted",
        "signals": {"compilation": 1, "tests": 1, "lintAndTypes": 1},
        "arm": {"model": _MODELS[0]},
        "servedBy": draw.choice(_MODELS),
        "attempts": 1,
        "symptoms": [{"signature": signatures[0], "text": "It failed."}],
        "fixes": [shared | {"id": f"fix-{number}", "signatures": signatures, "card": card}],
    }
    return Experience.model_validate(shared | fields)


async def fill(home: Path, runs: int) -> None:
    draw = random.Random(0)
    learned = {"base": _MODELS[0], "language": "python", "dataset": "", "state": "promoted"}
    async with open_store(home / "experience.db") as store, store.writing():
        await registry.add(store, registry.Version.model_validate(learned | {"name": _MODELS[1]}))
        for number in range(runs):
            await experience.record(store, made_up(number, draw))


async def measure(rows: Path, runs: int) -> None:
    draw, situation = random.Random(1), {"kind": "python bug", "language": "python"}
    numbers = [draw.randrange(runs) for _ in range(_ROUNDS)]
    questions: dict[tuple[str, str], list[dict[str, Any]]] = {
        ("recollections", "fixes"): [
            {"origin": origin(n), "signatures": [f"error {n % 20_000}"]} for n in numbers
        ],
        ("advice", "examples"): [
            situation
            | {"origin": origin(n), "models": _MODELS[:1]}
            | {"wording": " ".join(draw.sample(_WORDS, 8))}
            for n in numbers
        ],
    }
    async with hosted_learning(one_command(load_settings())) as http:
        for (route, found), bodies in questions.items():
            times = []
            for body in bodies:
                start = time.perf_counter()
                answer = await http.post(f"/v1/{route}", json=body)
                times.append(1000 * (time.perf_counter() - start))
                assert answer.json()[found], answer.text
            figures = {"medianMs": round(median(times), 1), "slowestMs": round(max(times), 1)}
            add_row(rows, {"route": route, "runs": runs, **figures})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=Path)
    parser.add_argument("--runs", type=int, default=100_000)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        os.environ["AGENT_HOME"] = home
        asyncio.run(fill(Path(home), args.runs))
        print(f"{Path(home, 'experience.db').stat().st_size // 2**20} MB on disk")
        asyncio.run(measure(args.rows, args.runs))


if __name__ == "__main__":
    main()
