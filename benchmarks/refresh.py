"""Runs `agent learn` once on a real model, and records its trial against the base.

Usage: OLLAMA_API_BASE=URL python -m benchmarks.refresh ROWS.jsonl FOLDER --model M --weights W

The tasks are HumanEval's shortest solutions (MIT, by OpenAI), each with one operator changed. A
scripted teacher, standing for a stronger model, first solves them through `agent run`. FOLDER keeps
the repositories and AGENT_HOME, so that it resumes.
"""

import argparse
import ast
import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from unittest.mock import patch

from benchmarks.rows import add_row
from ratchet_bench.suites.human_eval import problems
from ratchet_bench.task import commit_all
from tests.support.places import CACHE
from tests.support.repository import AGENT, agent
from tests.support.scripted_model import ScriptedModel

_SWAPS = {" == ": " != ", " + ": " - ", " - ": " + ", " < ": " > ", " > ": " < ", " * ": " + "}
_SWAPS |= {" != ": " == ", " <= ": " >= ", " >= ": " <= ", " and ": " or ", " % ": " // "}


@dataclass(frozen=True)
class Bug:
    name: str
    goal: str
    right: str
    wrong: str
    test: str

    def check_out(self, repo: Path) -> None:
        (repo / ".agent/tasks").mkdir(parents=True, exist_ok=True)
        (repo / "solution.py").write_text(self.wrong)
        (repo / "test_solution.py").write_text(self.test)
        card = {"goals": self.goal, "tests": "test_solution.py"}
        (repo / ".agent/tasks/bug.json").write_text(json.dumps(card))
        commit_all(repo)

    def lesson(self, prompt: str) -> str:
        function = ast.unparse(ast.parse(self.right).body[-1])
        pairs = zip(self.wrong.splitlines(), self.right.splitlines(), strict=True)
        cause = next(f"`{a.strip()}` must be `{b.strip()}`.\n\n" for a, b in pairs if a != b)
        return f"{cause * ('First say' in prompt)}```python\n{function}\n```"


def bugs() -> Iterator[Bug]:
    for problem in sorted(problems(CACHE / "releases"), key=lambda p: len(p.canonical_solution)):
        tree, name = ast.parse(problem.prompt + problem.canonical_solution), problem.entry_point
        functions = [node for node in tree.body if isinstance(node, ast.FunctionDef)]
        if len(functions) != 1 or not (about := ast.get_docstring(functions[0])):
            continue
        del functions[0].body[0]
        right, goal = ast.unparse(tree) + "\n", " ".join(about.partition(">>>")[0].split())[:240]
        checks = problem.test + f"\n\ndef test_it():\n    check({name})\n"
        for old, new in _SWAPS.items():
            wrong = right.replace(old, new, 1)
            if wrong != right and _fails_an_assertion(wrong + checks + "test_it()"):
                yield Bug(name, goal, right, wrong, f"from solution import {name}\n{checks}")
                break


def _fails_an_assertion(program: str) -> bool:
    try:
        done = subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=2)
    except subprocess.TimeoutExpired:
        return False
    return b"AssertionError" in done.stderr


def teach(folder: Path, count: int) -> None:
    with ScriptedModel() as teacher, patch.dict(os.environ, OLLAMA_API_BASE=teacher.url):
        for number, bug in enumerate(islice(bugs(), count)):
            if (repo := folder / f"{number}-{bug.name}").exists():
                continue
            bug.check_out(repo)
            teacher.answer = lambda request, bug=bug: bug.lesson(json.dumps(request["messages"]))
            flags = "--task=bug", "--models=ollama/tiny-coder:1b", "--json", f"--repo={repo}"
            print(repo.name, agent("run", *flags).verdict, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", required=True)
    parser.add_argument("--weights", required=True)
    parser.add_argument("--tasks", type=int, default=48)
    args = parser.parse_args()
    settings = {"HOME": args.folder.resolve() / "home", "PYTHON": sys.executable, "BUDGET": 1}
    settings |= {"LEARN_MODEL": args.model, "LEARN_WEIGHTS": args.weights}
    os.environ |= {f"AGENT_{name}": str(value) for name, value in settings.items()}
    teach(args.folder.resolve(), args.tasks)
    start = time.monotonic()
    done = subprocess.run([AGENT, "learn", "--json"], stdout=subprocess.PIPE, check=True)
    news = [line.partition(" The adapter is in")[0] for line in json.loads(done.stdout)["news"]]
    seconds = round(time.monotonic() - start)
    add_row(args.rows, {"weights": args.weights, "seconds": seconds, "news": news})


if __name__ == "__main__":
    main()
