"""The functions that a patch changes, and the words in which it is asked for and tested."""

import re
from typing import NamedTuple

from ratchet.concurrency import off_loop
from ratchet_judge.evidence.protocol import Change
from ratchet_judge.evidence.roles import find_roles
from ratchet_repo.graph.index import Graph
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.base.functions import Function
from ratchet_repo.syntax.functions import functions_of


class Versions(NamedTuple):
    """One function, as the patch has it and as the base had it."""

    path: str
    new: Function
    old: Function | None

    @property
    def id(self) -> str:
        return f"{self.path}::{self.new.name}"


def versions_in(state: Snapshot, path: str) -> list[Versions]:
    before = functions_of(path, state.base.text(state.origin(path)))
    after = functions_of(path, state.text(path))
    return [Versions(path, function, before.get(name)) for name, function in after.items()]


async def find_changed(change: Change) -> list[Versions]:
    """With those around them, and those inside them that change too."""
    lines = (await change.once(find_roles)).code.lines
    return [
        one
        for path in lines
        for one in versions_in(change.state, path)
        if not lines[path].isdisjoint(one.new.lines)
        if not (one.old and one.old.node.text == one.new.node.text)
    ]


async def find_graph(change: Change) -> Graph:
    """Of the code with the patch."""
    graph = Graph(change.state, change.gates.graph.cache_folder)
    await off_loop(lambda: graph.imported)
    return graph


def added_text(change: Change, of_tests: bool) -> str:
    """The lines that the patch brings to its tests, or to all its other files."""
    state, is_test = change.state, change.gates.baseline.is_test
    return "\n".join(
        lines[number - 1]
        for path in state.edited
        if is_test(path) == of_tests and (lines := state.lines(path))
        for number in sorted(state.changed_lines(path))
    )


def names(text: str, name: str) -> bool:
    return bool(name and re.search(rf"(?<![\w$]){re.escape(name)}(?![\w$])", text))
