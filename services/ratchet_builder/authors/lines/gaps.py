"""The places in a function where one line, or one guard, could mend it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from ratchet_builder.context.rank import Suspect
from ratchet_builder.edits.indentation import step_of
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.source import indent_of
from ratchet_repo.syntax.base.outline import Unit
from ratchet_repo.syntax.languages import syntax_of
from ratchet_repo.syntax.structure import functions_in, statements_in

_KEYWORD = re.compile(r"[\s}]*(?:(?:else +)?(?:if|elif|while|for|except|return|with|switch)\b *)?")
_NOTHING_TO_WRITE = re.compile(
    r"\s*(try *:|do *\{|loop *\{|break;?|continue;?|(@|(async +)?def |class ).*)\s*"
)
_CONTINUATION = re.compile(r"\s*(\}|else\b|except\b|case\b)")


@dataclass(frozen=True)
class Gap:
    """A place in a function for one new line, or for a guard."""

    path: str
    unit: Unit
    lines: range  # What gives way, counted from 0. Empty for a guard, which is put before it.
    start: str  # How the new line begins.
    weight: float
    body: str = ""  # A guard's: the indentation of its one statement.
    end: tuple[str, ...] = ()  # And the line that closes it.

    def code(self, lines: list[str], stop: int) -> list[str]:
        """The function up to a line, without its docstring and blank lines."""
        docstring = self.unit.docstring.lines if self.unit.docstring else ()
        numbers = range(self.unit.lines.start, stop)
        return [lines[n] for n in numbers if n not in docstring and lines[n].strip()]


def gaps_in(state: Snapshot, suspect: Suspect) -> Iterator[Gap]:
    """Among the statements that failing tests ran. Each weighs less than the one before."""
    path, lines = suspect.path, state.lines(suspect.path)
    units = [unit for unit in functions_in(state, path) if suspect.line - 1 in unit.lines]
    statements = statements_in(state, path)
    ran = dict.fromkeys(s for line in suspect.executed for s in statements if line in s)
    if not (units and ran):
        return
    unit, step = units[0], step_of(lines) or "    "
    for rank, statement in enumerate(ran, start=1):
        at, weight = statement.start - 1, 1 / rank
        line, indent = lines[at], indent_of(lines[at])
        if not _NOTHING_TO_WRITE.fullmatch(line):
            keyword = _KEYWORD.match(line)
            yield Gap(
                path, unit, range(at, statement.stop - 1), keyword[0] if keyword else "", weight
            )
        if not _CONTINUATION.match(line):
            start = indent + ("elif " if line.lstrip().startswith("elif") else "if ")
            end = tuple(indent + closing for closing in syntax_of(path).block_end)
            yield Gap(path, unit, range(at, at), start, weight, indent + step, end)
