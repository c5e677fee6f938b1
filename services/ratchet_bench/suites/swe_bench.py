"""SWE-bench's instances in, and its predictions out. Its own harness does the grading."""

import json
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from ratchet.contracts.benches import Row
from ratchet.contracts.card import Card
from ratchet.contracts.runs import Commit, Slug
from ratchet.errors import InputError
from ratchet.text import read_saved
from ratchet_bench.task import Case


class _Instance(BaseModel):
    """Its tests, hints and patch are never read."""

    instance_id: Slug
    base_commit: Commit
    problem_statement: str = Field(min_length=1)


def instances(file: Path) -> list[Case]:
    """Each one's checkout is the folder of its name, beside the file."""
    cases: dict[str, Case] = {}
    for number, line in enumerate(read_saved(file, str(file)).split("\n"), start=1):
        if not line.strip():
            continue
        try:
            found = _Instance.model_validate_json(line)
        except ValidationError as error:
            problem = error.errors()[0]
            cause = " ".join([*map(str, problem["loc"]), problem["msg"]])
            raise InputError(f"{file}:{number}: not a SWE-bench instance: {cause}.") from None
        if not ((repo := file.parent / found.instance_id) / ".git").exists():
            raise InputError(f"{file}:{number}: {repo} is not a checkout. Clone its repository.")
        if (name := found.instance_id) in cases:
            raise InputError(f"{file}:{number}: {name} is there twice.")
        card = Card(name=name, goals=(found.problem_statement,))
        cases[name] = Case(name, repo, card, None, found.base_commit, is_graded=False)
    if not cases:
        raise InputError(f"{file} is empty.")
    return list(cases.values())


def prediction(row: Row, patch: bytes) -> str:
    return json.dumps(
        {
            "instance_id": row.task,
            "model_name_or_path": f"ratchet/{row.model}",
            "model_patch": patch.decode(errors="replace"),
        }
    )
