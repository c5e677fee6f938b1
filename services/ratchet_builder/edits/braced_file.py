"""Merges a reply into a file whose blocks are in braces, and loses no code."""

import re
import textwrap
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass

from ratchet_builder.edits.forms import BadReply
from ratchet_builder.edits.indentation import reindent, step_of
from ratchet_builder.edits.placeholders import is_placeholder, unresolved
from ratchet_builder.edits.python_omissions import repeats_most_lines
from ratchet_repo.source import join_lines, split_lines, words_in
from ratchet_repo.syntax.base.outline import Unit, walk
from ratchet_repo.syntax.base.syntax import Syntax
from ratchet_repo.syntax.languages import first_fault, syntax_of
from ratchet_repo.syntax.structure import imports_in, units_in

_COMMENT = re.compile(r"\s*(//|/\*|\*)")
_NAMES = re.compile(r"\{([^}]*)\}")

Splice = tuple[range, list[str]]


def rewrite_braced(
    path: str, old: str, reply: str, shown: Collection[str], used_elsewhere: Callable[[str], bool]
) -> str:
    old_lines, reply = split_lines(old), textwrap.dedent(reply)
    elides = any(is_placeholder(line, old_lines) for line in split_lines(reply))
    ours, theirs = units_in(path, old), units_in(path, reply)
    if first_fault(path, reply) and not first_fault(path, wrapped := f"class _ {{\n{reply}}}\n"):
        reply, theirs = wrapped, units_in(path, wrapped)[0].members  # Methods without their class.
    elif not elides and _is_whole(path, old, reply, used_elsewhere):
        return reply
    elif line := first_fault(path, reply):
        if elides:
            raise unresolved()
        raise BadReply(
            f"The code does not parse, at: {''.join(split_lines(reply)[line - 1 : line])}"
        )
    merge = _Merge(path, old_lines, split_lines(reply), shown)
    splices = [*merge.imports(ours, theirs), *merge.definitions(ours, theirs, len(old_lines), "")]
    if not any(unit.names for unit in theirs):
        raise BadReply("The block holds no whole function. Send it from its first line to its end.")
    lines = list(old_lines)
    for span, new in sorted(splices, key=lambda splice: (splice[0].start, splice[0].stop))[::-1]:
        lines[span.start : span.stop] = new
    if any(is_placeholder(line, old_lines) for line in lines):
        raise unresolved()
    return join_lines(lines)


def _is_whole(path: str, old: str, reply: str, used_elsewhere: Callable[[str], bool]) -> bool:
    ours, theirs = (list(walk(units_in(path, text))) for text in (old, reply))
    sent = {unit.qualified for unit in theirs if unit.names}
    omitted = [unit for unit in ours if unit.names and unit.qualified not in sent]
    if first_fault(path, reply):  # The gates will say what is wrong with it.
        return repeats_most_lines(old, reply)
    has_the_rest = all(
        any(other.kind == unit.kind for other in theirs) for unit in ours if not unit.names
    )
    if not omitted:
        return has_the_rest or repeats_most_lines(old, reply)
    mentioned = words_in([reply])
    return repeats_most_lines(old, reply) and not any(
        unit.is_test or unit.names[0] in mentioned or used_elsewhere(unit.names[0])
        for unit in omitted
    )


@dataclass(frozen=True)
class _Merge:
    path: str
    old: list[str]
    new: list[str]
    shown: Collection[str]

    @property
    def syntax(self) -> Syntax:
        return syntax_of(self.path)

    def definitions(
        self, ours: Sequence[Unit], theirs: Sequence[Unit], end: int, indent: str
    ) -> Iterator[Splice]:
        """What is new goes in before line `end`."""
        for unit in (unit for unit in theirs if unit.names):
            match = self._namesake(ours, unit)
            ends_in_tests = self.syntax.tests.are_inline and ours and ours[-1].is_test
            if match is None and not unit.is_test and ends_in_tests:
                above = _start(self.old, ours[-1])  # The test module stays last.
                yield range(above, above), [*self._moved(unit, indent), ""]
            elif match is None:
                yield range(end, end), ["", *self._moved(unit, indent)]
            elif unit.members and len(match.lines) > 1 and not _has_all(unit, match):
                inner = match.members[0].indent
                yield from self.definitions(match.members, unit.members, match.lines[-1], inner)
            else:
                has_comment = _start(self.new, unit) < unit.lines.start
                start = _start(self.old, match) if has_comment else match.lines.start
                yield range(start, match.lines.stop), self._moved(unit, match.indent)

    def imports(self, ours: Sequence[Unit], theirs: Sequence[Unit]) -> Iterator[Splice]:
        present = {"\n".join(u.of(self.old)): u for u in ours if u.kind == "import"}
        heading = [
            u for u in ours if u.kind == "import" or u.of(self.old)[0].startswith("package ")
        ]
        end = heading[-1].lines.stop if heading else 0
        known = words_in(present)
        for text in ("\n".join(u.of(self.new)) for u in theirs if u.kind == "import"):
            modules = self._modules(text)
            twin = next((old for old in present if self._modules(old) == modules), "")
            names = [found for side in (twin, text) if (found := _NAMES.search(side))]
            if form := self.syntax.imports.line_form:
                have = self._modules("\n".join(present))
                yield from ((range(end, end), [form.format(m)]) for m in modules if m not in have)
            elif words_in([text]) <= known:
                continue
            elif len(names) == 2:
                items = (item.strip() for found in names for item in found[1].split(","))
                joined = f"{{ {', '.join(dict.fromkeys(filter(None, items)))} }}"
                yield present[twin].lines, split_lines(twin.replace(names[0][0], joined))
            else:
                yield range(end, end), split_lines(text)

    def _modules(self, text: str) -> list[str]:
        return [item.module for item in imports_in(self.path, text + "\n")]

    def _namesake(self, ours: Sequence[Unit], unit: Unit) -> Unit | None:
        def is_alike(other: Unit) -> bool:
            same_sort = other.is_definition == unit.is_definition or not self.syntax.has_impl_blocks
            return (other.names, other.variant) == (unit.names, unit.variant) and same_sort

        is_method = self.syntax.has_receivers  # The receiver says whose it is.
        found = [u for u in ours if is_alike(u) and (u.owner == unit.owner or not is_method)]
        if not found and unit.kind == "function" and not is_method and ours and not ours[0].owner:
            found = [u for u in walk(ours) if is_alike(u) and u.is_test == unit.is_test]
        if len(found) > 1:
            header = unit.of(self.new)[0].strip()
            same = [u for u in found if u.of(self.old)[0].strip() == header]
            found = [u for u in same or found if u.qualified in self.shown] or same or found
        if len(found) > 1:
            raise BadReply(f"{unit.names[0]} is defined more than once. Use SEARCH/REPLACE.")
        return found[0] if found else None

    def _moved(self, unit: Unit, indent: str) -> list[str]:
        lines = self.new[_start(self.new, unit) : unit.lines.stop]
        return reindent(lines, (unit.indent, indent), (step_of(lines), step_of(self.old)))


def _has_all(unit: Unit, match: Unit) -> bool:
    sent = [member.names for member in unit.members]
    return all(member.names in sent for member in match.members)


def _start(lines: list[str], unit: Unit) -> int:
    """With the comment above it."""
    start = unit.lines.start
    while start and _COMMENT.match(lines[start - 1]) and not is_placeholder(lines[start - 1], ()):
        start -= 1
    return start
