"""Grafts the definitions in a reply onto a Python file, which keeps everything else."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import takewhile

from ratchet_builder.edits.forms import BadReply
from ratchet_builder.edits.indentation import reindent, step_of
from ratchet_builder.edits.placeholders import fill_in, is_placeholder
from ratchet_repo.source import indent_of, join_lines, split_lines
from ratchet_repo.syntax.base.outline import Unit, walk
from ratchet_repo.syntax.python.outline import lines_inside_strings, outline


@dataclass
class Graft:
    """Collects splices of a donor's units into a host, by the host's line numbers."""

    host_text: str
    donor_text: str
    shown: Collection[str] = ()  # The qualified names that the model was shown.
    _splices: list[tuple[range, list[str]]] = field(default_factory=list)
    _imports: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._host, self._donor = split_lines(self.host_text), split_lines(self.donor_text)
        self._units = outline(self.host_text)
        self._steps = step_of(self._donor), step_of(self._host)
        self._verbatim = lines_inside_strings(self.donor_text)

    def text(self) -> str:
        lines = list(self._host)
        splices = [*self._import_lines(), *self._splices]
        ordered = sorted(splices, key=lambda splice: (splice[0].start, splice[0].stop))
        limit = len(lines)
        for span, new in reversed(ordered):
            if span.stop > limit:
                raise BadReply("The reply defines the same thing twice. Send each function once.")
            lines[span.start : span.stop], limit = new, span.start
        return join_lines(lines)

    def merge(self, units: Sequence[Unit], owner: Unit | None = None) -> None:
        """Replace each unit's namesake in the host, or insert it beside its neighbours."""
        targets = [self._target(unit, owner) for unit in units]
        for index, (unit, target) in enumerate(zip(units, targets, strict=True)):
            if unit.kind == "import" and owner is None:
                self.add_import(unit)
            elif target is None:
                self.insert(
                    unit, self._home(unit, owner, targets), targets[:index], targets[index:]
                )
            elif unit.kind == "class":
                self._merge_class(unit, target)
            else:
                self._splices.append((target.lines, self._replacement(unit, target)))

    def add_import(self, unit: Unit) -> None:
        imports = [old for old in walk(self._units) if old.kind == "import" and not old.owner]
        for old in imports:
            is_wider = old.module == unit.module != "" and set(old.items) < set(unit.items)
            if is_wider or (old.names == unit.names and not old.indent):
                if (old.module, old.items) != (unit.module, unit.items):
                    self._splices.append((old.lines, self._moved(unit, old.indent)))
                return
        bound = {name for old in walk(self._units) if not old.owner for name in old.names}
        items = [
            item for item, name in zip(unit.items, unit.names, strict=True) if name not in bound
        ]
        if items:
            line = f"from {unit.module} " * bool(unit.module) + f"import {', '.join(items)}"
            self._imports.append(line)

    def insert(
        self,
        unit: Unit,
        owner: Unit | None,
        earlier: Sequence[Unit | None],
        later: Sequence[Unit | None],
    ) -> None:
        """Put a unit among the owner's members: after an earlier one, else before a later one."""
        siblings = owner.members if owner else self._units

        def holding(targets: Sequence[Unit | None]) -> list[Unit]:
            starts = [
                target.lines.start for target in targets if target and target.kind != "import"
            ]
            return [old for old in siblings if any(start in old.lines for start in starts)]

        margin = siblings[0].indent if owner and siblings else ""
        remarks = self._donor[with_comments(self._donor, unit) : unit.lines.start]
        new = [margin + line.strip() for line in remarks if not is_placeholder(line, ())]
        new += self._moved(unit, margin)
        after, before = holding(earlier), holding(later)
        if unit.kind == "docstring":
            after, before = [], list(siblings)
        before += [old for old in siblings if "__name__ ==" in self._host[old.lines.start]]
        if before and not after:
            at = with_comments(self._host, before[0])
            new += _gap(unit, before[0], nested=bool(owner))
        elif neighbours := after or siblings:
            at = neighbours[-1].lines.stop
            new = _gap(neighbours[-1], unit, nested=bool(owner)) + new
        else:
            at = len(self._host)
            new = [""] * 2 + new if self._splices else new
        self._splices.append((range(at, at), new))

    def _target(self, unit: Unit, owner: Unit | None) -> Unit | None:
        scope = owner.members if owner else self._units
        level = [old for old in walk(scope) if old.owner == (owner.qualified if owner else "")]
        if not unit.is_definition:
            return next((old for old in scope if self._corresponds(unit, old)), None)
        found = [old for old in level if self._corresponds(unit, old)]
        if owner is None and (not found or found[0].takes_self != unit.takes_self):
            found = [
                old
                for old in walk(self._units, into_functions=True)
                if self._corresponds(unit, old) and old.takes_self == unit.takes_self
            ]
        return self._only(unit, found)

    def _corresponds(self, unit: Unit, old: Unit) -> bool:
        if unit.kind == "other":
            return self._host[old.lines.start].strip() == self._donor[unit.lines.start].strip()
        return (old.kind, old.names) == (unit.kind, unit.names)

    def _only(self, unit: Unit, found: list[Unit]) -> Unit | None:
        if unit.variant or len(found) > 1:
            found = [old for old in found if old.variant == unit.variant]
        if len(found) > 1:
            header = _squeezed(self._donor[unit.lines.start : unit.body])
            same = [o for o in found if _squeezed(self._host[o.lines.start : o.body]) == header]
            if unit.variant == "overload":
                return same[0] if same else None
            found = [old for old in found if old.qualified in self.shown] or found
        if len(found) > 1:
            names = ", ".join(f"{old.qualified} (line {old.lines.start + 1})" for old in found)
            raise BadReply(f"Ambiguous function: send it in its class, or use SEARCH. {names}")
        return found[0] if found else None

    def _home(self, unit: Unit, owner: Unit | None, targets: list[Unit | None]) -> Unit | None:
        """Where a new unit belongs: a method sent without its class goes to the evident one."""
        if owner or not unit.takes_self:
            return owner
        classes = {old.qualified: old for old in walk(self._units) if old.kind == "class"}
        neighbours = {target.owner for target in targets if target}
        for names in (neighbours, {name.rpartition(".")[0] for name in self.shown}, set(classes)):
            if len(evident := names & classes.keys()) == 1:
                return classes[evident.pop()]
        raise BadReply(f"Send the new method {unit.names[0]} inside its class.")

    def _merge_class(self, unit: Unit, target: Unit) -> None:
        if unit.body == unit.lines.stop or target.body == target.lines.stop:  # On one line.
            self._splices.append((target.lines, self._replacement(unit, target)))
            return
        header = self._moved(unit, target.indent)[: unit.body - unit.lines.start]
        old_header = self._host[target.lines.start : target.body]
        # `class Name:` may be only a wrapper around a method, so it drops no base or decorator.
        is_decorated = header[0].lstrip().startswith("@")
        if is_decorated or ("(" in header[-1] and not old_header[0].lstrip().startswith("@")):
            self._splices.append((range(target.lines.start, target.body), header))
        fillers = ("...", "pass")
        self.merge([m for m in unit.members if _squeezed(m.of(self._donor)) not in fillers], target)

    def _replacement(self, unit: Unit, target: Unit) -> list[str]:
        new, old = self._moved(unit, target.indent), target.of(self._host)
        if unit.is_definition:
            code = [member for member in unit.members if member != unit.docstring]
            if not code or [_squeezed(m.of(self._donor)) for m in code] == ["..."]:
                is_stub = _squeezed(old).endswith("...")
                return new if is_stub and not any(is_placeholder(n, old) for n in new) else old
            header = unit.body - unit.lines.start
            if target.docstring and not unit.docstring and header < len(new):
                new[header:header] = target.docstring.of(self._host)
            decorators = next(n for n, line in enumerate(old) if _opens_definition(line))
            if _opens_definition(new[0]):
                new[:0] = old[:decorators]
        return fill_in(new, old, dots_too=True)

    def _moved(self, unit: Unit, margin: str) -> list[str]:
        verbatim = {line - unit.lines.start for line in self._verbatim}
        return reindent(unit.of(self._donor), (unit.indent, margin), self._steps, verbatim)

    def _import_lines(self) -> list[tuple[range, list[str]]]:
        """Splices for the new imports: `__future__` ones first, the others after the old ones."""
        head = list(takewhile(lambda old: not old.is_definition, self._units))
        splices = []
        for is_future in (True, False):
            new = [line for line in self._imports if ("__future__" in line) == is_future]
            kinds = ("docstring",) if is_future else ("docstring", "import")
            if lead := [old for old in head if old.kind in kinds]:
                at, new = (
                    lead[-1].lines.stop,
                    [""] * (lead[-1].kind == "docstring" and bool(new)) + new,
                )
            elif self._units:
                at = with_comments(self._host, self._units[0])
                new += [""] * (1 + self._units[0].is_definition) if new else []
            else:
                at = len(self._host)
            splices.append((range(at, at), new))
        return splices


def with_comments(lines: Sequence[str], unit: Unit) -> int:
    """Where a unit starts, counting the comments just above it."""
    at = unit.lines.start
    while at and lines[at - 1].startswith(unit.indent + "#"):
        at -= 1
    return at or unit.lines.start  # Comments at the very top belong to the file.


def _gap(above: Unit, below: Unit, nested: bool) -> list[str]:
    if above.is_definition or below.is_definition:
        return [""] if nested else ["", ""]
    return [] if above.kind == below.kind else [""]


def _squeezed(lines: Sequence[str]) -> str:
    return "".join(re.sub(r"#.*", "", line).strip() for line in lines)


def _opens_definition(line: str) -> bool:
    return line.removeprefix(indent_of(line)).startswith(("def ", "async ", "class "))
