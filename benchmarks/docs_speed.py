"""Times answers from a docs cache that holds 5,000 pages.

Usage: python -m benchmarks.docs_speed ROWS.jsonl
The pages are the real Python manual's, stored under eleven addresses.
"""

import argparse
import asyncio
import json
import os
import tempfile
import time
from functools import cache
from itertools import count, islice
from pathlib import Path
from statistics import median, quantiles

import httpx

from benchmarks.docs_manual import MANUAL, docs_service, look_up, pages, served_manual
from benchmarks.docs_questions import TUNING
from ratchet_docs.allowlist import Hop
from ratchet_docs.fetch import Receipt
from ratchet_docs.sections import Section, sections_of
from ratchet_docs.store import open_store

_PAGES = 5000
_ROUNDS = 10


@cache
def _sections(page: str) -> list[Section]:
    return sections_of((MANUAL / page).read_bytes(), "text/html", None)


async def fill(home: Path, origin: str) -> None:
    names = pages()
    copies = ((f"{origin}/{n}/" if n else f"{origin}/", page) for n in count() for page in names)
    async with open_store(home / "docs.db") as store:
        for root, page in islice(copies, _PAGES):
            receipt = Receipt((Hop(root + page, "127.0.0.1"),), {})
            await store.keep(root + page, receipt, _sections(page))


async def timed(service: httpx.AsyncClient, lookups: list[dict[str, str]]) -> dict[str, float]:
    cpu, wall = [], []
    for lookup in lookups * _ROUNDS:
        cpu_start, wall_start = time.process_time(), time.perf_counter()
        found = await look_up(service, **lookup)
        cpu.append(1000 * (time.process_time() - cpu_start))
        wall.append(1000 * (time.perf_counter() - wall_start))
        assert found.extracts and not found.notes, lookup
    times = {"cpuMedianMs": median(cpu), "cpuP95Ms": quantiles(cpu, n=20)[-1]}
    times |= {"wallMedianMs": median(wall), "wallP95Ms": quantiles(wall, n=20)[-1]}
    return {name: round(value, 1) for name, value in times.items()}


async def measure(home: Path) -> list[dict[str, object]]:
    kinds = {
        "symbol": [{"symbol": q.anchors[0]} for q in TUNING],
        "question with a symbol": [{"question": q.text} for q in TUNING if q.names == "symbol"],
        "question in words": [{"question": q.text} for q in TUNING if q.names != "symbol"],
    }
    with served_manual() as origin:
        await fill(home, origin)
        async with docs_service(home, origin) as service:
            first = {kind: [await look_up(service, **one) for one in kinds[kind]] for kind in kinds}
    kinds["url"] = [{"url": found.extracts[0].url} for found in first["symbol"]]
    rows: list[dict[str, object]] = []
    async with docs_service(home, origin) as service:  # The site is now gone.
        for kind, lookups in kinds.items():
            times = await timed(service, lookups)
            rows.append(
                {"kind": kind, "pages": _PAGES, **times, "load": round(os.getloadavg()[0], 1)}
            )
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=Path)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        rows = asyncio.run(measure(Path(home)))
        print(f"{Path(home, 'docs.db').stat().st_size // 2**20} MB on disk")
    with args.rows.open("a") as file:
        for row in map(json.dumps, rows):
            print(row)
            print(row, file=file)


if __name__ == "__main__":
    main()
