"""Practice on a real repository, then one weekly refresh through real n8n and real Ollama.

Usage: python -m benchmarks.refresh ROWS.jsonl CLONE FOLDER --weights W --kind K [--tasks N]

The tasks are planted faults of one kind. A scripted teacher, standing for a stronger model, puts
each one right. FOLDER keeps AGENT_HOME and Ollama's models, so that it resumes.
The AGENT_* variables apply.
"""

import argparse
import base64
import os
import sqlite3
import subprocess
import time
from contextlib import ExitStack, closing
from pathlib import Path

import httpx
from huggingface_hub import snapshot_download
from unidiff.patch import PatchSet

from benchmarks.rows import add_row
from ratchet.contracts.practice import Exercise
from ratchet.models.embedded.conversion import convert
from tests.support import slack
from tests.support.real import components
from tests.support.real.workflows import standing
from tests.support.repository import AGENT
from tests.support.scripted_model import ScriptedModel
from tests.support.waiting import eventually

_PARAMETERS = ("num_thread 1", 'stop "<|im_end|>"')
_PATIENCE_SECONDS = 36_000


def _rows(query: str) -> list[str]:
    if not (file := Path(os.environ["AGENT_HOME"], "experience.db")).exists():
        return []
    with closing(sqlite3.connect(file)) as database:
        return [value for (value,) in database.execute(query)]


def _answer(_: object) -> str:
    """Takes back the fault of the task that has waited longest."""
    waiting = "NOT is_held_out AND id NOT IN (SELECT exercise FROM runs)"
    for body in _rows(f"SELECT body FROM exercises WHERE {waiting} ORDER BY time"):
        (file,) = PatchSet(
            base64.b64decode(Exercise.model_validate_json(body).patch_base64).decode()
        )
        right, wrong = (
            "".join(line.value for line in lines)
            for lines in (file[0].source_lines(), file[0].target_lines())
        )
        return f"{file.path}\n<<<<<<< SEARCH\n{wrong}=======\n{right}>>>>>>> REPLACE\n"
    return "GIVE UP: there is no task."


def practise(clone: Path, kind: str, count: int) -> None:
    if (left := count - len(_rows("SELECT id FROM exercises"))) > 0:
        flags = f"--tasks={left}", f"--kinds={kind}", "--minutes=600", f"--repo={clone}"
        subprocess.run([AGENT, "learn", "practice", *flags], check=True)


def refresh(folder: Path, weights: str, exits: ExitStack) -> list[str]:
    """What Slack is told."""
    if not (gguf := folder / "student.gguf").exists():
        convert(Path(snapshot_download(weights, ignore_patterns="*/*")), gguf)
    ollama = exits.enter_context(components.ollama(folder, "student", gguf, _PARAMETERS))
    chat = exits.enter_context(slack.Slack())
    settings = {"OLLAMA_API_BASE": ollama, "AGENT_LEARN_WEIGHTS": weights}
    http: httpx.Client = exits.enter_context(standing(["ratchetLearning"], folder, chat, settings))
    http.post("/ratchet-learn").raise_for_status()
    eventually(lambda: chat.about("held-out tasks, against"), _PATIENCE_SECONDS, 10)
    return _rows("SELECT state || ': ' || figures FROM versions ORDER BY time")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("rows", "clone", "folder"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--weights", required=True)
    parser.add_argument("--kind", required=True, choices=["operators", "conditions", "statements"])
    parser.add_argument("--tasks", type=int, default=56)
    args = parser.parse_args()
    settings = {"HOME": args.folder.resolve() / "home", "MODELS": "ollama/student,openai/teacher"}
    settings |= {"LEARN_MODEL": "ollama/student", "AUTHOR": "one-shot", "BUDGET": 1}
    os.environ |= {f"AGENT_{name}": str(value) for name, value in settings.items()}
    with ExitStack() as exits:
        teacher = exits.enter_context(ScriptedModel())
        teacher.answer = _answer
        os.environ |= {"OPENAI_API_BASE": f"{teacher.url}/v1", "OPENAI_API_KEY": "none"}
        practise(args.clone, args.kind, args.tasks)
        began = time.monotonic()
        versions = refresh(args.folder.resolve(), args.weights, exits)
    row = {"repository": args.clone.name, "weights": args.weights, "kind": args.kind}
    row |= {"tasks": args.tasks}
    add_row(args.rows, row | {"seconds": round(time.monotonic() - began), "versions": versions})


if __name__ == "__main__":
    main()
