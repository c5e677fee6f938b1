"""Takes each clone in a folder to a baseline with no settings, and has a planted break judged.

Usage: python -m benchmarks.environments CLONES ROWS.jsonl [--only NAME ...]
NAME.passed, beside a clone, may hold the number of tests that pass under its own command.
It resumes.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.rows import add_row, remaining_folders
from ratchet.contracts.runs import Report
from ratchet.git.command import head_commit
from ratchet_repo.graph.index import Graph
from ratchet_repo.projects.file_roles import is_configuration, is_test
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.base.trees import descendants
from ratchet_repo.syntax.languages import family_of, syntax_of
from ratchet_workspace.checkout import open_workspace

_ENOUGH = 0.95
# Under a condition, so that no checker takes the rest for dead code.
_BREAKS = {
    "python": "if __name__:\n{indent}    raise RuntimeError\n{indent}",
    "javascript": "if (Date.now()) throw new Error('planted');\n{indent}",
}
_FUNCTIONS = ("function", "method_definition")


def broken(base: Snapshot, path: str) -> tuple[bytes, int]:
    """The file with every function made to fail at its start, and how many there are."""
    text, template = base.text(path), _BREAKS[family_of(path) or ""]
    data, starts = text.encode(), sorted(_first_statements(path, text), reverse=True)
    for start, column in starts:
        data = data[:start] + template.format(indent=" " * column).encode() + data[start:]
    return data, len(starts)


def _first_statements(path: str, text: str) -> Iterator[tuple[int, int]]:
    lines = text.encode().split(b"\n")
    for node in descendants(syntax_of(path).parse(path, text)):
        body = node.child_by_field_name("body")
        is_function = any(word in node.type for word in _FUNCTIONS)
        if is_function and body and body.type in ("block", "statement_block"):
            first = next((child for child in body.named_children if child.type != "comment"), None)
            if first and not lines[first.start_point.row][: first.start_point.column].strip():
                yield first.start_byte, first.start_point.column


def most_tested(base: Snapshot, cache: Path) -> str | None:
    """The source file with the most functions, weighted by any test files that import it."""
    graph = Graph(base, cache)
    sources = (
        path
        for path, facts in graph.files.items()
        if family_of(path) in _BREAKS
        and not (facts.is_generated or is_test(base, path) or is_configuration(path))
    )
    sizes = {path: size for path in sources if (size := broken(base, path)[1])}
    weights = {p: (size * len(graph.impacted_tests([p])), size) for p, size in sizes.items()}
    return max(weights, key=weights.__getitem__, default=None)


def _agent(repo: Path, *arguments: str, stdin: bytes = b"") -> Any:
    command = [str(Path(sys.executable).with_name("agent")), *arguments, "--json"]
    return json.loads(subprocess.run(command, cwd=repo, input=stdin, capture_output=True).stdout)


def baseline_of(repo: Path) -> dict[str, object]:
    packages = _agent(repo, "doctor")["packages"]
    passed, own = sum(p["passed"] for p in packages), repo.with_name(f"{repo.name}.passed")
    expected = int(own.read_text()) if own.exists() else None
    return {
        "passed": passed,
        "passedByItsOwnCommand": expected,
        "isEnough": None if expected is None else passed >= _ENOUGH * expected,
        "failed": sum(package["failed"] for package in packages),
        "blindSpots": sum(len(package["blindSpots"]) for package in packages),
        "faults": sum(bool(package["fault"]) for package in packages),
    }


def verdict_on_a_break(repo: Path, work: Path) -> dict[str, object]:
    workspace = open_workspace(repo, head_commit(repo), work, is_checkout=False)
    if (path := most_tested(workspace.base, work)) is None:
        return {"brokenFile": None}
    patch = workspace.diff(workspace.base.updated({path: broken(workspace.base, path)[0]}))
    (card := work / "break.yaml").write_text("goals: Keep the behaviour\nkind: refactor\n")
    told = _agent(repo, "verify", f"--task={card}", "--patch=-", stdin=patch)
    report = Report.model_validate(told)
    return {"brokenFile": path, "verdict": report.verdict, "testsThatNoticed": report.test.failed}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", type=Path)
    parser.add_argument("rows", type=Path)
    parser.add_argument("--only", nargs="+")
    args = parser.parse_args()
    for repo in remaining_folders(args.rows, "repository", args.clones, ".git", args.only):
        with tempfile.TemporaryDirectory() as work:
            found = baseline_of(repo) | verdict_on_a_break(repo, Path(work))
        add_row(args.rows, {"repository": repo.name, **found})


if __name__ == "__main__":
    main()
