"""Whether changed files parse: Python by the project's interpreter, and the rest by our parsers."""

import json
import tomllib
from collections.abc import Callable, Iterator

from ratchet.contracts.findings import Diagnostic
from ratchet.errors import EnvironmentFault
from ratchet.text import tail
from ratchet_ecosystems.base.environment import Environment
from ratchet_ecosystems.base.executor import Executor
from ratchet_gates.baseline.measure import Baseline
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.languages import family_of, first_fault, language_of

_COMPILE = """
import json, sys
for number, path in enumerate(sys.argv[1:]):
    try:
        compile(open(str(number), "rb").read(), path, "exec")
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        print(json.dumps([path, getattr(error, "lineno", 1), getattr(error, "msg", repr(error))]))
"""
# These parse for themselves, and know newer syntax than our grammars may.
_PARSERS = {"typescript": "tsc", "go": "gofmt", "rust": "clippy"}
_DATA_FORMATS: dict[str, Callable[[str], object]] = {".json": json.loads, ".toml": tomllib.loads}


async def syntax_errors(
    executor: Executor, baseline: Baseline, state: Snapshot
) -> list[Diagnostic]:
    found, by_environment = list(_data_errors(state)), dict[str, tuple[Environment, list[str]]]()
    for path in filter(family_of, state.edited):
        environment = baseline.environment_of(path)
        tools = (
            reading.checker.name for reading in baseline.readings if reading.environment.owns(path)
        )
        if environment and environment.python:
            by_environment.setdefault(environment.folder, (environment, []))[1].append(path)
        elif _PARSERS.get(language_of(path), "") not in tools:
            line = first_fault(path, state.text(path))
            if line and not first_fault(path, state.base.text(path)):
                found.append(_error(path, line, "the code does not parse"))
    for environment, paths in by_environment.values():
        found += await _compile(executor, environment, state, paths)
    return found


def _error(path: str, line: int | None, message: str) -> Diagnostic:
    return Diagnostic(gate="syntax", rule="syntax", message=message, path=path, line=line)


async def _compile(
    executor: Executor, environment: Environment, state: Snapshot, paths: list[str]
) -> list[Diagnostic]:
    assert environment.python
    async with executor.empty(environment) as tree:
        for number, path in enumerate(paths):
            (tree.copy / environment.folder / str(number)).write_bytes(state.read(path) or b"")
        argv = (str(environment.python.program), "-I", "-S", "-c", _COMPILE, *paths)
        outcome = await executor.run(tree, environment, argv)
    if outcome.status:
        raise EnvironmentFault(f"Python does not run in the sandbox: {tail(outcome.stderr, 3)}")
    return [_error(*json.loads(line)) for line in outcome.stdout.splitlines()]


def _data_errors(state: Snapshot) -> Iterator[Diagnostic]:
    def problem(snapshot: Snapshot, path: str) -> str | None:
        try:
            for suffix, load in _DATA_FORMATS.items():
                if path.endswith(suffix) and snapshot.has(path):
                    load(snapshot.text(path))
        except (ValueError, RecursionError) as error:
            return str(error)
        return None

    for path in state.changes:
        # A file that did not parse before, such as JSON with comments, is its own dialect.
        if (message := problem(state, path)) and not problem(state.base, path):
            yield _error(path, None, message)
