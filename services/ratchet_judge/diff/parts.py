"""A file as the statements at its top, each with all that is inside it."""

import re
from typing import NamedTuple

from ratchet_gates.testing.split import code_text
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.source import split_lines
from ratchet_repo.syntax.base.running import Binding
from ratchet_repo.syntax.languages import syntax_of
from ratchet_repo.syntax.statements import Statement, running_statements
from ratchet_repo.syntax.structure import units_in

_ACTS = re.compile(r"@$| (call|new|await)")
_INHERITS = re.compile(r" (argument_list|class_heritage)")


class Part(NamedTuple):
    """One such statement."""

    statements: tuple[Statement, ...]
    name: str = ""  # Of the one thing that it defines.
    is_private: bool = False

    @property
    def key(self) -> str:
        return "\n".join(statement.key for statement in self.statements)

    @property
    def words(self) -> set[str]:
        return {word.lstrip('"') for statement in self.statements for word in statement.words}

    @property
    def bindings(self) -> tuple[Binding, ...]:
        return self.statements[0].bindings

    @property
    def has_effects(self) -> bool:
        """A decorator, a call or a base class may do anything as the file loads."""
        loaded = [word for s in self.statements if not s.function for word in s.words]
        is_chained = not self.statements[0].blocks and self.statements[0].words.count("=") > 1
        return is_chained or any(_ACTS.match(word) or _INHERITS.match(word) for word in loaded)


def parts_of(snapshot: Snapshot, path: str) -> list[Part]:
    text, syntax = code_text(snapshot, path), syntax_of(path)
    units = {n + 1: unit for unit in units_in(path, text, False) for n in unit.lines}
    groups, lines = list[list[Statement]](), split_lines(text)
    for statement in running_statements(path, text):
        if not statement.depth:
            groups.append([])
        groups[-1].append(statement)
    parts = []
    for group in groups:
        part, unit = Part(tuple(group)), units.get(group[0].line)
        if unit and unit.kind != "import" and re.fullmatch(r"[\w$]+", " ".join(unit.names)):
            is_used = part.has_effects or re.fullmatch(syntax.running.run_unasked, unit.names[0])
            is_private = not (is_used or syntax.is_public(unit, lines[group[0].line - 1]))
            part = Part(part.statements, unit.names[0], is_private)
        parts.append(part)
    return parts
