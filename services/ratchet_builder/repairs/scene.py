"""The state that is being repaired, and what patchers ask about it."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from tree_sitter import Node

from ratchet.concurrency import off_loop
from ratchet.contracts.findings import Diagnostic, Frame
from ratchet_gates.inspection import Gates
from ratchet_repo.graph.facts import Facts
from ratchet_repo.graph.resolve import Resolver
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.base.trees import descendants, text_of
from ratchet_repo.syntax.languages import family_of, parse

Splice = tuple[int, int, str]
"""Text for the place between two byte offsets, as tree-sitter counts them."""

# A card that reports a slip, or quotes the error, does not ask for the name in it.
_REPORTS_A_FAULT = re.compile(
    r"(?i)typo|misspel|\w+Error\b|not defined|undefined|no attribute|no module named|cannot find"
)
_CREATES = re.compile(r"(?i)\b(add|creat|implement|introduc|defin|writ|provid)(e|es|s|ing)?\b")


def places_of(error: Diagnostic) -> list[Frame]:
    """The innermost first."""
    own = [Frame(path=error.path, line=error.line or 1)] if error.path else []
    return list(reversed(error.frames)) or own


@dataclass(frozen=True)
class Uses:
    """Where one file has a name."""

    path: str
    nodes: tuple[Node, ...]

    def spelt(self, word: str) -> list[Splice]:
        return [(node.start_byte, node.end_byte, word) for node in self.nodes]

    def __str__(self) -> str:
        return f"{self.path}:{self.nodes[0].start_point.row + 1}"


@dataclass(frozen=True)
class Scene:
    """One state of the code, with the gates that it fails."""

    gates: Gates
    state: Snapshot

    @cached_property
    def resolver(self) -> Resolver:
        return Resolver(self.state)

    async def files(self) -> dict[str, Facts]:
        """The code graph, with the state's changes."""
        return await off_loop(lambda: self._files)

    @cached_property
    def _files(self) -> dict[str, Facts]:
        state, known = self.state, self.gates.graph.files
        edited = {p: Facts.read(p, state.text(p)) for p in state.edited if family_of(p)}
        return {path: facts for path, facts in {**known, **edited}.items() if state.has(path)}

    def is_test(self, path: str) -> bool:
        return self.gates.baseline.is_test(path)

    def is_asked_for(self, word: str) -> bool:
        """Whether the card has the name, which may then be one that is yet to be written."""
        card = self.gates.card
        prose = re.split(r"\n|(?<=[.;!?]) ", "\n".join((card.wording, *card.constraints)))
        wishes = [s for s in prose if _CREATES.search(s) or not _REPORTS_A_FAULT.search(s)]
        contracts = json.dumps([card.interfaces, card.data_model, card.feature_flag])
        return word in re.findall(r"\w+", " ".join((*wishes, contracts)))

    def tree(self, path: str) -> Node:
        return parse(path, self.state.text(path))

    def places(self, error: Diagnostic) -> list[Frame]:
        return [p for p in places_of(error) if family_of(p.path) and self.state.has(p.path)]

    def uses(
        self, error: Diagnostic, word: str, keep: Callable[[Node], bool] = lambda _: True
    ) -> Uses | None:
        """At the innermost of the error's places that has the name.

        Python may blame the first line of an expression that goes on over several.
        """
        for place in self.places(error):
            found = list(filter(keep, identifiers(self.tree(place.path), word)))
            here = [node for node in found if node.start_point.row + 1 == place.line]
            if here := here or [node for node in found if place.line in _statement_lines(node)]:
                return Uses(place.path, tuple(here))
        return None

    def spliced(self, path: str, splices: Iterable[Splice]) -> Snapshot:
        return self.written(path, with_splices(self.state.text(path), splices))

    def written(self, path: str, text: str) -> Snapshot:
        source = self.state.source(path)
        try:
            return self.state.updated({path: source.encode(text)}) if source else self.state
        except UnicodeEncodeError:
            return self.state


def identifiers(root: Node, word: str | None = None) -> Iterator[Node]:
    for node in descendants(root):
        is_name = node.type.endswith("identifier") and not node.child_count
        if is_name and word in (None, text_of(node)):
            yield node


def with_splices(text: str, splices: Iterable[Splice]) -> str:
    data = text.encode()
    for start, stop, new in sorted(set(splices), reverse=True):
        data = data[:start] + new.encode() + data[stop:]
    return data.decode()


def _statement_lines(node: Node) -> range:
    while node.parent and not re.search(r"block|module|program|body|_file", node.parent.type):
        node = node.parent
    return range(node.start_point.row + 1, node.end_point.row + 2)
