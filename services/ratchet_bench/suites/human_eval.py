"""HumanEval (MIT, by OpenAI). A run gets the docstring, and never the tests."""

import gzip
from pathlib import Path

from pydantic import BaseModel

from ratchet.contracts.card import Card
from ratchet_bench.suites.releases import release
from ratchet_bench.task import Case, Exam, small_repository

_HIDDEN = "test_unseen.py"


class Problem(BaseModel, frozen=True):
    """One row of HumanEval."""

    task_id: str
    prompt: str
    entry_point: str
    canonical_solution: str
    test: str

    @property
    def id(self) -> str:
        return self.task_id.replace("/", "-")

    def case(self) -> Case:
        name = self.entry_point
        repo = small_repository(
            self.id, {"solution.py": f"{self.prompt.strip()}\n    raise NotImplementedError\n"}
        )
        card = Card(goals=(f"Implement {name} in solution.py, as its docstring says.",))
        # Some checks call the prompt's helpers, which must be the prompt's own.
        call = f"from solution import {name}\n\n\ndef test_it():\n    check({name})\n"
        test = f"{self.prompt}\n{self.test}\n\n{call}"
        return Case(self.id, repo, card, Exam((_HIDDEN,), {_HIDDEN: test.encode()}))


def problems(cache: Path | None = None) -> list[Problem]:
    file = next(release("human-eval", "1.0.3", ".whl", cache).rglob("*.jsonl.gz"))
    return list(map(Problem.model_validate_json, gzip.decompress(file.read_bytes()).splitlines()))
