"""Whether changed files parse: by the project's toolchain where it can say, or by our grammars."""

import json
import tomllib
from collections.abc import Callable, Iterator

from ratchet.contracts.findings import Diagnostic
from ratchet_ecosystems.base.environment import Environment
from ratchet_ecosystems.base.executor import Executor
from ratchet_ecosystems.registry import ecosystem_for
from ratchet_gates.baseline.measure import Baseline
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.languages import family_of, first_fault, grammar_of

_DATA_FORMATS: dict[str, Callable[[str], object]] = {".json": json.loads, ".toml": tomllib.loads}


async def syntax_errors(
    executor: Executor, baseline: Baseline, state: Snapshot
) -> list[Diagnostic]:
    unread, by_toolchain = list(filter(family_of, state.edited)), list[Diagnostic]()
    for environment, paths in _by_project(baseline, unread):
        ecosystem = ecosystem_for(environment.language)
        found = await ecosystem.parse_errors(executor, environment, state, paths)
        if found is not None:
            by_toolchain += found
            unread = [path for path in unread if path not in paths]
    return [*_data_errors(state), *_grammar_errors(baseline, state, unread), *by_toolchain]


def _by_project(baseline: Baseline, paths: list[str]) -> list[tuple[Environment, list[str]]]:
    found: dict[tuple[str, str], tuple[Environment, list[str]]] = {}
    for path in paths:
        if environment := baseline.environment_of(path):
            key = environment.folder, environment.language
            found.setdefault(key, (environment, []))[1].append(path)
    return list(found.values())


def _grammar_errors(baseline: Baseline, state: Snapshot, paths: list[str]) -> Iterator[Diagnostic]:
    for path in paths:
        tools = (r.checker.name for r in baseline.readings if r.environment.owns(path))
        if grammar_of(path).parsed_by not in tools:
            line = first_fault(path, state.text(path))
            if line and not first_fault(path, state.base.text(path)):
                yield _error(path, line, "the code does not parse")


def _error(path: str, line: int | None, message: str) -> Diagnostic:
    return Diagnostic(gate="syntax", rule="syntax", message=message, path=path, line=line)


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
