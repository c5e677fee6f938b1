"""Seeds faults in real packages and repairs them with no model, adding a row for each. It resumes.

Usage: python -m benchmarks.seeded_faults ROWS.jsonl [--seed S] [--each N] [--only ID ...]
"""

import argparse
import ast
import asyncio
import compileall
import json
import os
import tempfile
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from benchmarks.fault_seeding import KINDS, Fault, faults
from ratchet.contracts.card import Card
from ratchet.settings.load import Settings
from ratchet_builder.attempts.history import Candidate
from ratchet_builder.repairs.repair import repair
from ratchet_ecosystems.base.results import SuiteRun, file_of
from ratchet_gates.inspection import Gates
from ratchet_gates.testing.flakes import Reruns
from ratchet_repo.snapshot import Snapshot
from ratchet_workspace.kept.copies import Copies
from tests.support.direct.gates_only import GatesOnly, open_gates
from tests.support.real.bugs import TASKS, Task

# One release of each package with a short suite.
PACKAGES = (
    "parse-zero-precision",
    "cachetools-stacked-cached",
    "sqlparse-keep-hints",
    "humanize-one-byte",
)
_GOAL = ("Make the failing tests pass.",)
Row = dict[str, Any]


@dataclass(frozen=True)
class _SparingGates(Gates):
    """A state that is the published package again, byte for byte, has been tested already."""

    published: Mapping[str, bytes | None]
    published_tests: SuiteRun

    async def run(
        self,
        state: Snapshot,
        files: Collection[str] | None = None,
        only: Collection[str] | None = None,
        trace: Mapping[str, Sequence[int] | None] | None = None,
        explained: bool = True,
    ) -> SuiteRun:
        if state.changes == self.published and files is None and trace is None:
            return self.published_tests
        return await super().run(state, files, only, trace, explained)


async def trial(clean: Gates, fault: Fault) -> Row:
    """The fault is part of the base, so no patcher can see the text that it replaced."""
    original, published = clean.baseline.base, clean.baseline.tests
    source = original.source(fault.path)
    assert source
    async with clean.executor.folder() as folder:
        original.updated({fault.path: source.encode(fault.text)}).write_to(folder / "base")
        base = Snapshot(folder / "base", original.tracked)
        executor = replace(clean.executor, copies=Copies.of(base, folder / "spares"))
        clean = replace(clean, executor=executor)
        tests = await clean.run(base)
        broken = [r.id for r in published.having("passed") if tests.failed(r.id)]
        if not broken or tests.having("hung", "crashed"):
            return {"red": bool(tests.having("hung", "crashed")), "repaired": False}
        red_before = {result.path for result in published.red}
        named = (test if file_of(test) in red_before else file_of(test) for test in broken)
        gates = _SparingGates(
            clean.executor,
            replace(clean.baseline, base=base, tests=tests, reruns=Reruns()),
            Card(goals=_GOAL, tests=tuple(dict.fromkeys(named))),
            {fault.path: original.read(fault.path)},
            published,
        )
        start, judge = Candidate(base, gates.inspect_base()), GatesOnly(gates)
        best, edits = await repair(start, judge)  # type: ignore[arg-type]
        text, after = best.state.text(fault.path), best.inspection.tests
    is_repaired = not best.inspection.errors and all(
        after.passed(result.id) for result in published.having("passed")
    )
    has_lost = not all(after.passed(result.id) for result in tests.having("passed"))
    return {
        "red": True,
        "repaired": is_repaired,
        "sameText": text == source.text,
        "sameTree": is_repaired and ast.dump(ast.parse(text)) == ast.dump(ast.parse(source.text)),
        "worse": has_lost or best.mark.rank > start.mark.rank,
        "gateRuns": judge.runs,
        "edits": edits,
        "error": start.inspection.errors[0].message.splitlines()[-1][:120],
    }


async def _seed(task: Task, seed: str, wanted: int, done: list[Row], rows: Path) -> None:
    with tempfile.TemporaryDirectory() as work:
        os.environ["AGENT_HOME"] = f"{work}/home"
        repo = task.check_out(Path(work, "repo"))
        compileall.compile_dir(repo / ".venv", quiet=2)  # Else each run compiles pytest anew.
        clean = await open_gates(repo, Path(work, "run"), Settings(reruns=1), Card(goals=_GOAL))
        base, top = (
            clean.baseline.base,
            task.fix_files[0].rpartition(task.package)[0] + task.package,
        )
        paths = [p for p in base.paths if p.startswith(top) and p.endswith(".py")]
        for fault in faults({path: base.text(path) for path in paths}, f"{seed} {task.package}"):
            if sum(row["red"] for row in done) >= wanted:
                return
            if fault.number >= len(done):
                place = {"kind": fault.kind, "path": fault.path, "line": fault.line}
                row = {"seed": seed, "task": task.id, "number": fault.number, **place}
                done.append(row | await trial(clean, fault))
                print(json.dumps(done[-1]), flush=True)
                with rows.open("a") as file:
                    print(json.dumps(done[-1]), file=file)


def summary(rows: Sequence[Row]) -> str:
    columns = ("red", "repaired", "sameText", "sameTree", "worse")
    lines = ["| fault | seeded | " + " | ".join(columns) + " |"]
    for kind in (*KINDS, "all"):
        group = [row for row in rows if kind in ("all", row["kind"])]
        counts = Counter(column for row in group for column in columns if row.get(column))
        cells = (kind, len(group), *(counts[column] for column in columns))
        lines.append(f"| {' | '.join(map(str, cells))} |")
    return "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=Path)
    parser.add_argument("--seed", default="2")
    parser.add_argument("--each", type=int, default=25, help="red faults for each package")
    parser.add_argument("--only", nargs="+", choices=[t.id for t in TASKS], default=PACKAGES)
    args = parser.parse_args()
    args.rows.touch()

    def recorded() -> list[Row]:
        rows = map(json.loads, args.rows.read_text().splitlines())
        return [row for row in rows if row["seed"] == args.seed]

    for task in (task for task in TASKS if task.id in args.only):
        done = [row for row in recorded() if row["task"] == task.id]
        if sum(row["red"] for row in done) < args.each:
            asyncio.run(_seed(task, args.seed, args.each, done, args.rows))
    print(summary(recorded()))


if __name__ == "__main__":
    main()
