"""The code that a change to one function must agree with: its types, callers and neighbours."""

from collections.abc import Callable, Iterator
from itertools import islice

from ratchet_builder.context.rank import Suspect, stems_in
from ratchet_repo.graph.index import Graph
from ratchet_repo.paths import folder_of
from ratchet_repo.source import words_in
from ratchet_repo.syntax.base.outline import Unit, walk
from ratchet_repo.syntax.languages import syntax_of
from ratchet_repo.syntax.structure import functions_in, units_in

_OF_EACH_KIND = 2
_LEAST_LIKENESS = 0.3


def relatives(graph: Graph, suspect: Suspect, is_test: Callable[[str], bool]) -> list[Suspect]:
    units = functions_in(graph.snapshot, suspect.path)
    unit = next((unit for unit in units if unit.qualified == suspect.name), None)
    if unit is None:
        return []
    kinds = (
        _types(graph, suspect.path, unit),
        (caller for caller in _callers(graph, suspect.path, unit) if not is_test(caller.path)),
        _neighbours(graph, suspect.path, unit),
    )
    return [relative for kind in kinds for relative in islice(kind, _OF_EACH_KIND)]


def _types(graph: Graph, path: str, unit: Unit) -> Iterator[Suspect]:
    snapshot = graph.snapshot
    named = words_in([unit.owner, *unit.of(snapshot.lines(path))])
    for home in dict.fromkeys(
        [path, *sorted(graph.imported.get(path, ())), *_package(graph, path)]
    ):
        if home in graph.files and not named.isdisjoint(graph.files[home].definitions):
            for other in walk(units_in(home, snapshot.text(home))):
                if other.kind == "class" and other.qualified in named:
                    yield Suspect(home, other.qualified, other.lines.start + 1)


def _callers(graph: Graph, path: str, unit: Unit) -> Iterator[Suspect]:
    name = unit.names[0]
    importers = (other for other, targets in graph.imported.items() if path in targets)
    for home in dict.fromkeys([path, *_package(graph, path), *importers]):
        if home in graph.files and name in graph.files[home].references:
            lines = graph.snapshot.lines(home)
            for other in functions_in(graph.snapshot, home):
                calls = [n for n in other.lines if name in words_in([lines[n]])]
                if calls and other.names[0] != name and not other.is_test:
                    yield Suspect(home, other.qualified, calls[0] + 1)


def _neighbours(graph: Graph, path: str, unit: Unit) -> Iterator[Suspect]:
    """The functions in its file that share the most words with it."""
    lines = graph.snapshot.lines(path)
    ours = stems_in(" ".join(unit.of(lines)))

    def likeness(other: Unit) -> float:
        theirs = stems_in(" ".join(other.of(lines)))
        return len(ours & theirs) / (len(ours | theirs) or 1)

    others = [u for u in functions_in(graph.snapshot, path) if u != unit and not u.is_test]
    for other in sorted(others, key=likeness, reverse=True):
        if likeness(other) >= _LEAST_LIKENESS:
            yield Suspect(path, other.qualified, other.lines.start + 1)


def _package(graph: Graph, path: str) -> list[str]:
    """The files that share its names with no import."""
    if not syntax_of(path).folder_is_scope:
        return []
    return [other for other in graph.files if folder_of(other) == folder_of(path)]
