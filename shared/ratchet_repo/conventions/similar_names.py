"""For each name that a patch introduces, the existing one that it takes after."""

from collections.abc import Iterator, Mapping, Sequence

from ratchet.contracts import Contract
from ratchet.text import printable
from ratchet_repo.conventions.casing import casings_of, stems_of
from ratchet_repo.conventions.model import Brief
from ratchet_repo.conventions.new_names import new_names
from ratchet_repo.graph.index import Graph
from ratchet_repo.paths import shared_depth
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.languages import family_of
from ratchet_repo.syntax.names import Name, Role

_LEAST_OVERLAP = 1 / 3  # Of two names' words, for one to resemble the other.
_ROLE_WEIGHT = 0.4  # Beside 1 for the words.
_CASING_WEIGHT = 0.15


class Mirror(Contract):
    """Lines are counted from 1."""

    name: str
    role: Role
    path: str
    line: int
    existing: str
    existing_path: str
    existing_line: int  # In the base.
    was_shown: bool


def mirrors(
    graph: Graph, brief: Brief, state: Snapshot, shown: Mapping[str, Sequence[range]]
) -> list[Mirror]:
    """`shown` has the base's lines, from 0, that the prompt held."""
    introduced, exemplary = new_names(brief, state), set(brief.exemplary)
    wanted = {stem for _, name in introduced for stem in stems_of(name.text) if len(stem) > 1}
    by_stem: dict[str, list[tuple[str, Name]]] = {}
    for path, name in _existing(graph, brief) if wanted else ():
        for stem in wanted.intersection(stems_of(name.text)):
            by_stem.setdefault(stem, []).append((path, name))

    def is_shown(path: str, name: Name) -> bool:
        return any(name.line - 1 in lines for lines in shown.get(path, ()))

    found = []
    for path, name in introduced:
        ranked = [
            (
                (likeness, is_shown(home, old), home in exemplary, shared_depth(home, path)),
                home,
                old,
            )
            for stem in stems_of(name.text)
            for home, old in by_stem.get(stem, ())
            if family_of(home) == family_of(path) and (likeness := _likeness(name, old))
        ]
        if ranked:
            _, home, old = max(ranked, key=lambda entry: entry[0])
            found.append(
                Mirror(
                    name=name.text,
                    role=name.role,
                    path=printable(path),
                    line=name.line,
                    existing=old.text,
                    existing_path=printable(home),
                    existing_line=old.line,
                    was_shown=is_shown(home, old),
                )
            )
    return found


def _existing(graph: Graph, brief: Brief) -> Iterator[tuple[str, Name]]:
    for path, facts in graph.files.items():
        if not brief.is_generated(path):
            yield from ((path, name) for name in facts.names)


def _likeness(new: Name, old: Name) -> float:
    """0 if they have too few words in common. Only a test takes after a test."""
    ours, theirs = set(stems_of(new.text)), set(stems_of(old.text))
    if new.role == "test":  # Every test has this word.
        ours, theirs = ours - {"test"}, theirs - {"test"}
    overlap = 2 * len(ours & theirs) / (len(ours) + len(theirs) or 1)
    if overlap < _LEAST_OVERLAP or (old.role == "test" and new.role != "test"):
        return 0
    is_cased_alike = not casings_of(new.text).isdisjoint(casings_of(old.text))
    return overlap + _ROLE_WEIGHT * (new.role == old.role) + _CASING_WEIGHT * is_cased_alike
