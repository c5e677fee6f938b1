"""Which files show how the team writes, and which were written by a tool or by others."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from ratchet_repo.graph.index import Graph
from ratchet_repo.paths import folders_above
from ratchet_repo.projects.file_roles import (
    is_configuration,
    is_named_as_generated,
    is_test,
    matches,
)
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.languages import syntax_of

_ASIDE = re.compile(r"(docs?|examples?|samples?|bench(es|marks?))/")
_TESTS = re.compile(r"\w+[_-]tests?/")
_ATTRIBUTE = re.compile(
    r"(?m)^([\w*/.][^\s\\]*)[ \t].*?(-)?linguist-(?:generated|vendored)(=false)?"
)


@dataclass(frozen=True)
class Teachers:
    """A repository's code files, sorted by how much they say about its conventions."""

    exemplary: list[str]  # Each is also among the next three.
    sources: list[str]
    tests: list[str]
    asides: list[str]  # Examples, benchmarks and documentation.
    generated: list[str]

    @classmethod
    def of(cls, graph: Graph, paths: Sequence[str], exemplary: Sequence[str]) -> Self:
        found, (marked, unmarked) = cls([], [], [], [], []), _attributes(graph.snapshot)
        for path in paths:
            facts = graph.files.get(path)
            seems_made = (facts and facts.is_generated) or is_named_as_generated(path)
            if (seems_made and not matches(unmarked, path)) or (marked and matches(marked, path)):
                found.generated.append(path)
            elif facts is None or is_configuration(path):
                continue
            elif is_test(graph.snapshot, path) or _TESTS.match(path):
                found.tests.append(path)
            else:
                (found.asides if _ASIDE.match(path) else found.sources).append(path)
        found.exemplary.extend(p for p in found.written if exemplary and matches(exemplary, p))
        return found

    @property
    def written(self) -> list[str]:
        return [*self.sources, *self.tests, *self.asides]

    @property
    def tiers(self) -> tuple[list[str], ...]:
        """The best teachers first."""
        return self.exemplary, self.sources, self.tests

    def generated_places(self, paths: Sequence[str]) -> list[str]:
        """The outermost folders with nothing else in them, each with a slash; then lone files."""
        others = (
            p for p in {*paths}.difference(self.generated) if not syntax_of(p).marks_package(p)
        )
        mixed = {"", *(folder for path in others for folder in folders_above(path))}
        places = {
            next(
                (f"{folder}/" for folder in folders_above(path)[::-1] if folder not in mixed), path
            )
            for path in self.generated
        }
        return sorted(places, key=lambda place: (not place.endswith("/"), place))


def _attributes(snapshot: Snapshot) -> tuple[list[str], list[str]]:
    """The globs that .gitattributes marks as generated or vendored, and those that it unmarks."""
    marked, unmarked = list[str](), list[str]()
    for glob, minus, false in _ATTRIBUTE.findall(snapshot.text(".gitattributes")):
        (unmarked if minus or false else marked).append(glob if "/" in glob else f"**/{glob}")
    return marked, unmarked
