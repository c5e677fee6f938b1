"""Works out the Project Brief, or recalls it if no file and no setting has changed."""

import hashlib
import json
from typing import Any

from ratchet.settings.load import Settings
from ratchet.text import printable
from ratchet_repo.conventions.capabilities import languages_in, tools_by_gate
from ratchet_repo.conventions.exemplary_files import Teachers
from ratchet_repo.conventions.glossary import glossary_of
from ratchet_repo.conventions.idioms import idioms_in
from ratchet_repo.conventions.layers import declared_layers, inferred_layers
from ratchet_repo.conventions.model import Brief
from ratchet_repo.conventions.naming import casing_in
from ratchet_repo.conventions.rule_files import rule_files
from ratchet_repo.conventions.schemas import schemas_in
from ratchet_repo.file_names import INSTALLED
from ratchet_repo.graph.cache import Cache
from ratchet_repo.graph.facts import digests
from ratchet_repo.graph.index import Graph
from ratchet_repo.projects.file_roles import is_test

__all__ = ["Brief", "project_brief"]

_CACHE_FILE = "briefs-1.db"  # A new number whenever the brief of the same files would differ.
_SETTINGS = {"exemplary", "glossary", "layers", "packages"}


def project_brief(graph: Graph, settings: Settings) -> Brief:
    question = f"brief {settings.model_dump_json(include=_SETTINGS)}"
    return graph.snapshot.recalled(question, lambda: _brief(graph, settings))


def _brief(graph: Graph, settings: Settings) -> Brief:
    snapshot, cache = graph.snapshot, Cache(graph.cache_folder / _CACHE_FILE)
    paths = [path for path in snapshot.paths if INSTALLED.isdisjoint(path.split("/"))]
    instructions = rule_files(snapshot, paths)  # Read first: no digest follows a link.
    inputs = (
        paths,
        [*digests(snapshot, paths)],
        settings.model_dump(include=_SETTINGS),
        instructions,
    )
    key = hashlib.sha256(json.dumps(inputs).encode()).hexdigest()
    if stored := cache.get([key]).get(key):
        return Brief.model_validate_json(stored)
    learnt = _learn(graph, settings, paths) | {
        "instructions": {file.path: file.text for file in instructions},
        "instruction_scopes": {
            file.path: {"tool": file.tool, "globs": file.globs, "occasion": file.occasion}
            for file in instructions
        },
    }
    brief = Brief.model_validate(_printable(learnt))
    cache.put({key: brief.model_dump_json()})
    return brief


def _learn(graph: Graph, settings: Settings, paths: list[str]) -> dict[str, Any]:
    teachers = Teachers.of(graph, paths, settings.exemplary)
    written, languages = teachers.written, languages_in(graph, teachers)
    casing = {language: casing_in(graph, teachers, language) for language in languages}
    idioms = {language: idioms_in(graph, written, language) for language in languages}
    glossary, aliases = glossary_of(graph, teachers, settings.glossary)
    layers = declared_layers(settings.layers) or inferred_layers(graph, teachers.sources)
    tools = tools_by_gate(graph.snapshot, settings, written)
    untaught = {*teachers.generated, *teachers.asides}
    ours = [path for path in paths if not (path in untaught or is_test(graph.snapshot, path))]
    schemas = schemas_in(graph, ours)
    return {
        "naming": {role: usual for role, (usual, *_) in next(iter(casing.values()), {}).items()},
        "casing": casing,
        "glossary": glossary,
        "aliases": aliases,
        "layers": list(layers),
        "layers_below": layers,
        "capabilities": {
            "langs": languages,
            "formatters": tools["format"],
            "linters": tools["lint"],
            "typecheckers": tools["types"],
            "tests": tools["tests"],
            "schemas": list(schemas),
        },
        "test_idioms": {language: found for language, found in idioms.items() if found},
        "schema_names": schemas,
        "generated": teachers.generated_places(paths),
        "exemplary": teachers.exemplary,
    }


def _printable(value: Any) -> Any:
    """A file's name need not be UTF-8, and its text may hold a terminal's commands."""
    if isinstance(value, dict):
        return {printable(key): _printable(item) for key, item in value.items()}
    return printable(value) if isinstance(value, str) else list(map(_printable, value))
