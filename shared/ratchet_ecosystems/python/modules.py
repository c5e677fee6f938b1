"""Compiles and loads single modules with the project's own interpreter."""

import json
import os
from collections.abc import Sequence
from pathlib import Path

from ratchet.contracts.findings import Diagnostic
from ratchet.errors import EnvironmentFault
from ratchet.text import tail
from ratchet_ecosystems.base.ecosystem import LoadCommand
from ratchet_ecosystems.base.environment import Environment
from ratchet_ecosystems.base.executor import Executor
from ratchet_ecosystems.python.environment import PythonEnvironment, python_of
from ratchet_repo.paths import folders_above
from ratchet_repo.snapshot import Snapshot

_COMPILE = """
import json, sys
for number, path in enumerate(sys.argv[1:]):
    try:
        compile(open(str(number), "rb").read(), path, "exec")
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        print(json.dumps([path, getattr(error, "lineno", 1), getattr(error, "msg", repr(error))]))
"""
_LOAD = """
import importlib, sys
try:
    importlib.import_module(sys.argv.pop())
except SystemExit:
    pass
"""


async def compile_errors(
    executor: Executor, environment: Environment, state: Snapshot, paths: Sequence[str]
) -> list[Diagnostic]:
    async with executor.empty(environment) as tree:
        for number, path in enumerate(paths):
            (tree.copy / environment.folder / str(number)).write_bytes(state.read(path) or b"")
        argv = (python_of(environment), "-I", "-S", "-c", _COMPILE, *paths)
        outcome = await executor.run(tree, environment, argv)
    if outcome.status:
        raise EnvironmentFault(f"Python does not run in the sandbox: {tail(outcome.stderr, 3)}")
    return [
        Diagnostic(gate="syntax", rule="syntax", message=message, path=path, line=line)
        for path, line, message in map(json.loads, outcome.stdout.splitlines())
    ]


def import_command(
    environment: PythonEnvironment, state: Snapshot, root: Path, path: str
) -> LoadCommand:
    home = next((f for f in folders_above(path) if not state.has(f"{f}/__init__.py")), "")
    module = path[len(home) :].strip("/").removesuffix(".py").removesuffix("/__init__")
    search = (str(root / folder) for folder in (home, *environment.import_roots))
    argv = [environment.python_in(root), "-c", _LOAD, module.replace("/", ".")]
    return LoadCommand(argv, {"PYTHONPATH": os.pathsep.join(search)})
