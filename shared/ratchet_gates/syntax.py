"""Whether changed files parse: by the project's toolchain where it can say, or by our grammars."""

import json
import re
import tomllib
from collections.abc import Iterator

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from ratchet.contracts.findings import Diagnostic
from ratchet_ecosystems.base.environment import Environment
from ratchet_ecosystems.base.executor import Executor
from ratchet_ecosystems.registry import ecosystem_for
from ratchet_gates.baseline.measure import Baseline
from ratchet_repo.manifests import without_comments
from ratchet_repo.projects.changes import is_lock
from ratchet_repo.projects.file_roles import is_fixture
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.languages import family_of, first_fault, grammar_of

_WITH_COMMENTS = re.compile(
    r"(^|/)(\..*|(devcontainer|[jt]sconfig|biome|turbo|nx|deno|knip|rush|typedoc|tslint|cspell"
    r"|wrangler|renovate|api-extractor|pyrightconfig)[^/]*)\.json"
)


async def syntax_errors(
    executor: Executor, baseline: Baseline, state: Snapshot
) -> list[Diagnostic]:
    unread = [path for path in state.edited if family_of(path) and not is_fixture(state, path)]
    by_toolchain: list[Diagnostic] = []
    for environment, paths in _by_project(baseline, unread):
        ecosystem = ecosystem_for(environment.language)
        found = await ecosystem.parse_errors(executor, environment, state, paths)
        if found is not None:
            by_toolchain += found
            unread = [path for path in unread if path not in paths]
    return [*data_errors(state), *_grammar_errors(baseline, state, unread), *by_toolchain]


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
            if line and not first_fault(path, state.base.text(state.origin(path))):
                yield _error(path, line, "the code does not parse")


def _error(path: str, line: int | None, message: str) -> Diagnostic:
    return Diagnostic(gate="syntax", rule="syntax", message=message, path=path, line=line)


def data_errors(state: Snapshot) -> Iterator[Diagnostic]:
    for path in (path for path in state.edited if not is_fixture(state, path)):
        # A file that did not parse before, such as a template, is its own dialect.
        if (message := _problem(state, path)) and not _problem(state.base, state.origin(path)):
            yield _error(path, None, message)


def _problem(snapshot: Snapshot, path: str) -> str | None:
    if not (path.endswith((".json", ".ipynb", ".toml", ".yaml", ".yml")) and snapshot.has(path)):
        return None
    text = snapshot.text(path)
    try:
        if path.endswith(".toml"):
            tomllib.loads(text)
        elif path.endswith((".json", ".ipynb")):
            json.loads(without_comments(text) if _WITH_COMMENTS.search(path) else text)
        elif snapshot.is_small(path) and not (
            is_lock(path) or re.search(r"(?<!\$)\{[{%]|<%", text)
        ):
            list(YAML(typ="base").parse(text))
    except (ValueError, RecursionError, YAMLError) as error:
        return " ".join(str(error).split())
    return None
