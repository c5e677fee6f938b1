"""A repository's languages and tools."""

from collections import Counter
from collections.abc import Sequence

from ratchet.settings.load import Settings
from ratchet_repo.conventions.exemplary_files import Teachers
from ratchet_repo.graph.index import Graph
from ratchet_repo.projects.probe import probe
from ratchet_repo.projects.tool_signs import CHECKERS, TOOLS
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.languages import LANGUAGES, family_of, language_of


def languages_in(graph: Graph, teachers: Teachers) -> list[str]:
    """The one with the most source first."""
    source, whole = Counter[str](), Counter[str]()
    for sizes, paths in ((source, teachers.sources), (whole, teachers.written)):
        for path in paths:
            sizes[language_of(path)] += 1 + len(graph.files[path].names)
    return sorted(whole, key=lambda name: (-source[name], -whole[name], name))


def tools_by_gate(
    snapshot: Snapshot, settings: Settings, code: Sequence[str]
) -> dict[str, list[str]]:
    found: dict[str, dict[str, None]] = {gate: {} for gate in (*CHECKERS, "tests")}
    families = {"", *map(family_of, code)}
    for project in probe(snapshot, settings.packages):
        for tool in project.tools if project.language in families else ():
            own = project.overrides.commands.get(tool)
            found[own.gate if own else TOOLS[tool].gate][tool] = None
    for builds in (syntax.packaging.builds for syntax in LANGUAGES if syntax.family in families):
        found["tests"] |= {tool: None for name, tool in builds.items() if snapshot.has(name)}
    return {gate: list(tools) for gate, tools in found.items()}
