"""The casing of each role in each language, as a repository's own names show it."""

from collections import defaultdict

from ratchet_repo.conventions.casing import file_name, prevailing
from ratchet_repo.conventions.exemplary_files import Teachers
from ratchet_repo.graph.index import Graph
from ratchet_repo.syntax.base.style import Casing
from ratchet_repo.syntax.languages import language_of, syntax_named


def casing_in(graph: Graph, teachers: Teachers, language: str) -> dict[str, tuple[Casing, ...]]:
    tiers = [_by_role(graph, paths, language) for paths in teachers.tiers]
    style = syntax_named(language).style
    customs = style.casings
    found = {role: prevailing([t[role] for t in tiers], usual) for role, usual in customs.items()}
    if any(tier["test"] for tier in tiers):
        found["test"] = prevailing([tier["test"] for tier in tiers], found["function"])
    if style.capital_exports:
        for role in ("function", "type", "const"):
            if found[role][0] in customs[role]:
                found[role] = customs[role]
    return found


def _by_role(graph: Graph, paths: list[str], language: str) -> defaultdict[str, list[str]]:
    """A name counts once in each file."""
    found = defaultdict[str, list[str]](list)
    for path in paths:
        if language_of(path) == language:
            for text, role in {name[:2] for name in graph.files[path].names}:
                found[role].append(text)
            found["file"] += filter(None, [file_name(path)])
    return found
