"""Fills a prompt's room with code, in order of suspicion, and says what was left out."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from ratchet.contracts.docs import Extract
from ratchet.models.backend import estimate_tokens
from ratchet_builder.context.rank import Suspect
from ratchet_builder.context.shown_lines import spans, written
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.source import join_lines
from ratchet_repo.syntax.base.outline import Unit, walk
from ratchet_repo.syntax.languages import family_of, language_of, syntax_of
from ratchet_repo.syntax.structure import functions_in, units_in

_MOST_IMPORT_LINES = 30
_WINDOW = 20
_LARGEST_SHARE = 0.6
_MAKERS = ("__init__", "constructor", "new")


@dataclass(frozen=True)
class Excerpt:
    """Code from one file, as a prompt shows it."""

    path: str
    code: str
    anchor: str  # Which lines these are. Empty for a whole file.

    @property
    def language(self) -> str:
        return language_of(self.path)


@dataclass
class Packing:
    """Chooses the code for a prompt, within a budget of tokens."""

    state: Snapshot
    room: int  # In tokens.
    terse: bool  # For a small model: functions alone, without docstrings or imports.
    names: dict[str, list[str]] = field(default_factory=dict)  # What is shown, by path.
    left_out: list[str] = field(default_factory=list)
    extracts: list[Extract] = field(default_factory=list)
    has_fragment: bool = False
    lines: dict[str, set[int]] = field(default_factory=dict)  # Counted from 0.
    _considered: set[tuple[str, str]] = field(default_factory=set)

    def fill(self, suspects: Iterable[Suspect], most: int) -> None:
        for suspect in dict.fromkeys(suspects):
            if most <= 0:
                break
            if self.state.has(suspect.path) and not self._shows(suspect):
                most -= 1
                self._considered.add((suspect.path, suspect.name))
                if not self._add(suspect):
                    self.left_out.append(" ".join(filter(None, (suspect.path, suspect.name))))

    def quote(self, extracts: Iterable[Extract]) -> None:
        """Documentation gets at most a third of the room."""
        left = self.room // 3
        for extract in extracts:
            if (size := estimate_tokens(extract.url + extract.text)) <= left:
                self.extracts.append(extract)
                left, self.room = left - size, self.room - size

    @property
    def excerpts(self) -> list[Excerpt]:
        return [self._excerpt(path, shown) for path, shown in self.lines.items()]

    def _shows(self, suspect: Suspect) -> bool:
        if suspect.name:
            is_shown = suspect.name in self.names.get(suspect.path, ())
            return is_shown or (suspect.path, suspect.name) in self._considered
        is_listed = suspect.path in self.left_out
        return is_listed or suspect.line - 1 in self.lines.get(suspect.path, ())

    def _add(self, suspect: Suspect) -> bool:
        path, source = suspect.path, self.state.source(suspect.path)
        if source is None:
            return False
        units = functions_in(self.state, path)
        wanted = [unit for unit in units if unit.qualified == suspect.name]
        size = estimate_tokens(source.text)
        if size <= self.room // 3 and not (self.terse and wanted):
            return self._take(path, range(len(source.lines)), units)
        if wanted and self._add_function(suspect, wanted):
            return True
        if suspect.name and not wanted and self._add_type(suspect):
            return True
        if (self.lines and suspect.name) or not (family_of(path) or suspect.line > 1):
            return size <= self.room // 2 and self._take(path, range(len(source.lines)), units)
        window = range(
            max(0, suspect.line - _WINDOW), min(len(source.lines), suspect.line + _WINDOW)
        )
        is_taken = self._take(path, window, [])
        self.has_fragment |= is_taken and len(window) < len(source.lines)
        return is_taken

    def _add_function(self, suspect: Suspect, wanted: Sequence[Unit]) -> bool:
        """Of one that would crowd out the others, the part around its most suspect line."""
        path, lines = suspect.path, self._with_surroundings(suspect.path, wanted)
        if self.terse or self._cost(path, lines) <= self.room * _LARGEST_SHARE:
            return self._take(path, lines, wanted)
        far = {
            line
            for unit in wanted
            for line in range(unit.body, unit.lines.stop)
            if abs(line + 1 - suspect.line) > _WINDOW
        }
        is_taken = self._take(path, lines - far, [] if far else wanted)
        self.has_fragment |= is_taken and bool(far)
        return is_taken

    def _add_type(self, suspect: Suspect) -> bool:
        """Its fields and its constructor."""
        units = walk(units_in(suspect.path, self.state.text(suspect.path)))
        lines: set[int] = set()
        for unit in (unit for unit in units if unit.qualified == suspect.name):
            methods = (m for m in unit.members if m.is_definition and m.names[0] not in _MAKERS)
            lines |= set(unit.lines).difference(*(method.lines for method in methods))
        text = self.state.lines(suspect.path)
        return bool(lines) and self._take(suspect.path, (n for n in lines if text[n].strip()), [])

    def _with_surroundings(self, path: str, wanted: Sequence[Unit]) -> set[int]:
        lines = {line for unit in wanted for line in unit.lines}
        units = units_in(path, self.state.text(path))
        for unit in walk(units):
            if unit.kind == "class" and wanted[0].lines.start in unit.lines:
                lines.update(range(unit.lines.start, unit.body))
                lines.update(unit.lines[-1:] if syntax_of(path).block_end else ())
        if self.terse:
            return lines.difference(*(unit.docstring.lines for unit in wanted if unit.docstring))
        imports = [line for unit in units if unit.kind == "import" for line in unit.lines]
        return lines.union(imports if len(imports) <= _MOST_IMPORT_LINES else ())

    def _cost(self, path: str, numbers: set[int]) -> int:
        lines, new = self.state.lines(path), numbers - self.lines.get(path, set())
        return estimate_tokens(join_lines([lines[n] for n in new])) + 25

    def _take(self, path: str, numbers: Iterable[int], units: Sequence[Unit]) -> bool:
        new = set(numbers)
        if (cost := self._cost(path, new)) > self.room:
            return False
        self.room -= cost
        self.lines.setdefault(path, set()).update(new)
        self.names.setdefault(path, []).extend(unit.qualified for unit in units)
        return True

    def _excerpt(self, path: str, shown: set[int]) -> Excerpt:
        lines, parts, previous = self.state.lines(path), [], None
        for number in sorted(shown):
            if previous is not None and number > previous + 1:
                opens_block = lines[previous].rstrip().endswith((":", "{"))
                parts += [] if opens_block else [""]
            parts.append(lines[number])
            previous = number
        anchor = ", ".join(map(written, spans(shown))) if len(shown) < len(lines) else ""
        return Excerpt(path, join_lines(parts), anchor)
