"""Asks the project's own interpreter, in the sandbox, what a class, module or function has."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

from ratchet_builder.repairs.scene import Scene
from ratchet_ecosystems.python.environment import PythonEnvironment
from ratchet_repo.paths import folders_above
from ratchet_repo.snapshot import Snapshot

_SECONDS = 30


def import_root(state: Snapshot, path: str) -> str:
    return next((f for f in folders_above(path) if not state.has(f"{f}/__init__.py")), "")


def module_name(state: Snapshot, path: str) -> str:
    inner = path[len(import_root(state, path)) :].strip("/")
    return inner.rpartition(".")[0].removesuffix("/__init__").replace("/", ".")


async def ask(
    scene: Scene,
    path: str,
    question: Literal["contents", "members", "parameters", "fitting"],
    *arguments: object,
    load: Sequence[str] = (),
) -> list[Any]:
    """In the environment of `path`, with the files in `load` imported. Empty if it cannot say."""
    executor, state, environment = (
        scene.gates.executor,
        scene.state,
        scene.gates.baseline.environment_of(path),
    )
    if not isinstance(environment, PythonEnvironment):
        return []
    modules = [module_name(state, file) for file in load]
    request = json.dumps({"load": modules, "question": question, "arguments": arguments})
    script = Path(__file__).with_name("introspection.py").read_text()
    async with executor.copy(state) as tree:
        roots = (*environment.import_roots, *(import_root(state, file) for file in load))
        env = {"PYTHONPATH": os.pathsep.join(str(executor.sandbox.root(tree) / r) for r in roots)}
        argv = [str(environment.interpreter.program), "-c", script, request]
        outcome = await executor.run(tree, environment, argv, seconds=_SECONDS, env=env)
    try:
        answer = json.loads(outcome.stdout)
    except ValueError:
        return []
    kind = int if question == "fitting" else str
    return [item for item in answer if type(item) is kind] if isinstance(answer, list) else []
