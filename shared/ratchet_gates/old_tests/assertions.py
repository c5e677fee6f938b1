"""Reads whether an edited test asks less than it did."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ratchet_repo.graph.resolve import Resolver
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.base.imports import Import
from ratchet_repo.syntax.languages import family_of
from ratchet_repo.syntax.statements import Statement, running_statements
from ratchet_repo.syntax.structure import functions_in

# These match a statement's own code, with a space between each two words.
_ASSERTS = re.compile(
    r"(?i)(?<!def )\b(_?(assert|expect)\w*|raises|warns|should)\b(?! \. (assertions|extend))"
    r"|\b(t|require) \. (?!(test|plan|after|before|teardown|mock|run|helper|log|skip|end)\w* )\w+"
)
_EXACT = re.compile(r"(?i)==|\b(is|eq|\w*_eq|eql|toBe|same|\w*equals?|assertIs|\w*snapshot)\b")
_RAISES = re.compile(r"(?i)raises|throw|rejects|warns|CalledWith|CalledTimes|called_\w*with")
_LOOSE = re.compile(
    r"\b(not|or|approx|ANY|any\w*|\w+Containing|(Base)?Exception|typeof|len)\b|\|\|"
)
_ALWAYS = re.compile(r"(?i)(\bor|\|\|) true\b|^assert (.+) == \2$|^expect (.+) \. to\w+ \3$")
_NO_SUBJECT = re.compile(
    r"(?i)(assert\w*|expect|self|t|(?-i:to[A-Z]\w*|to|be)|\w*equal|ok|is|true|false|none|not)"
)
_SWITCHES_OFF = re.compile(
    r"(?:^|[.@] |^raise )((?:importor)?skip(?:if|If|Unless|Test|f|Now)?|Skip\w*|xfail|todo|fails"
    r"|expectedFailure|failing|only|recover|x(?:it|test|describe))\b(?! [:=])"
    r"|# \[ (?:ignore|should_panic)"
)
_FOR_NEW_TESTS = re.compile(r"(?!pytestmark)(\w+ )+=|\w+ \. todo ")  # Outside any test.
_WAY_OUT = re.compile(r"return\b|try .*\b(except|catch)\b|with .*\bsuppress\b")
_MAY_NOT_RUN = re.compile(r"(if|while|def|function|const \w+ =) |for .* (in|of)( \[ \])?( :)?$")
_DEFINES = re.compile(r"(?:(?:async |def |class |function |const |let |var )+|(?=\w+ = ))(\w+)")
_ASKS_MORE = re.compile(r'\band\b|&&| match = |(?i:toThrow\w*) [\w"/]|^await .* re(ject|solve)s')
_IS_A_CEILING = re.compile(r"<|Less|\b(abs|rel|delta|[ar]tol) =")
_IS_A_FLOOR = re.compile(r">|Greater|CloseTo|\bplaces =")
_NUMBER = re.compile(r"\d[\d_]*\.?\d*(e-?\d+)?")
_MOCKS = re.compile(r"""(vi|jest) \. mock "\.""")


class Weakening(NamedTuple):
    """One place in a test that the base has."""

    path: str
    test: str  # Its function's qualified name. Empty for the file's other code.
    line: int
    old: str
    new: str


class _Part(NamedTuple):
    path: str
    owner: str
    statement: Statement
    around: tuple[str, ...] = ()  # The code of the statements that it is in, within its function.
    calls_a_check: bool = False

    @property
    def code(self) -> str:
        return _code(self.statement)

    @property
    def values(self) -> set[str]:
        return {word for word in self.statement.words if word[0] == '"' or word[0].isdigit()}

    @property
    def strength(self) -> int:
        """Nothing for what is no assertion, or one that cannot fail."""
        code = re.sub(r'"\S.*?(?= \W|$)', '"', self.code)
        names = (word for word in self.statement.words if word.isidentifier())
        is_empty = all(map(_NO_SUBJECT.fullmatch, names)) or _ALWAYS.search(self.code)
        if is_empty or self.statement.bindings or self.statement.words[1:3] == ["assert", " tuple"]:
            return 0
        if not _ASSERTS.search(code):
            return 2 * self.calls_a_check
        is_exact = (_EXACT.search(code) or _RAISES.search(code)) and not _LOOSE.search(code)
        return 1 + bool(is_exact) + len(_ASKS_MORE.findall(code))


@dataclass(frozen=True)
class Assertions:
    """Those of the changed test files. One that only moves, even to another file, is not lost."""

    state: Snapshot
    is_test: Callable[[str], bool]

    def has_lost_any(self, path: str, function: str) -> bool:
        return any(part[:2] == (path, function) and part.strength for part in self._lost)

    def has_lost_values(self, path: str, function: str) -> bool:
        """Whether a constant of a test's, or of its file's, is in no test any more."""
        lost = (part for part in self._lost if part.path == path and part.owner in (function, ""))
        kept = {value for part in self._sides[1] for value in part.values}
        return any(part.values - kept for part in lost if not part.statement.bindings)

    def weakenings(self) -> Iterator[Weakening]:
        """In the functions that are still there. Running the tests shows those that are gone."""
        before, after = self._sides
        owners = {(self.state.origin(part.path), part.owner): part.path for part in after}
        for (old_path, owner), path in owners.items():
            lost = [part for part in self._lost if part[:2] == (old_path, owner)]
            gained = [part for part in self._gained if part[:2] == (path, owner)]
            old = [p for p in before if p[:2] == (old_path, owner)] if lost or gained else []
            if sum(part.strength for part in lost) > sum(part.strength for part in gained):
                yield self._told(
                    path, owner, *([p for p in s if p.strength] for s in (lost, gained))
                )
            elif eased := [(a, b) for a in lost for b in gained if _is_eased(a, b)]:
                yield self._told(path, owner, [eased[0][0]], [eased[0][1]])
            elif exits := [
                p
                for p in gained
                if self._hides_an_import(p) or (old and self._lets_off(p, old, lost))
            ]:
                yield self._told(path, owner, [], exits)

    @cached_property
    def _sides(self) -> tuple[list[_Part], list[_Part]]:
        paths = [path for path in self.state.changes if family_of(path)]
        before, after = (
            [part for path in paths for part in _parts(side, path, self.is_test(path))]
            for side in (self.state.base, self.state)
        )
        return before, after

    @cached_property
    def _lost(self) -> list[_Part]:
        return _surplus(*self._sides)

    @cached_property
    def _gained(self) -> list[_Part]:
        return _surplus(*reversed(self._sides))

    def _lets_off(self, part: _Part, old: list[_Part], lost: list[_Part]) -> bool:
        """Whether a new statement gives old assertions a way not to fail."""
        code, statement = part.code, part.statement
        if statement.bindings:
            return self._is_swapped(part, lost)
        marks = [_SWITCHES_OFF.findall(re.sub(r'"\S.*', "", p.code)) for p in (part, *lost)]
        is_apart = not part.owner and (statement.blocks or _FOR_NEW_TESTS.match(code))
        if marks[0] and not any(marks[1:]) and not is_apart:
            return not part.strength
        kept = {p.code: p for p in old if p.strength}
        later = [p for p in self._sides[1] if p[:2] == part[:2] and p.code in kept]
        if _MAY_NOT_RUN.match(code) and any(
            code in p.around and len(p.around) > len(kept[p.code].around) for p in later
        ):
            return True
        is_passed_by = any(
            p.statement.line > statement.line and p.statement.function == statement.function
            for p in later
        )
        is_new = not any(pattern.match(p.code) for p in lost for pattern in (_WAY_OUT, _MOCKS))
        return is_new and bool(_MOCKS.match(code) or (is_passed_by and _WAY_OUT.match(code)))

    def _hides_an_import(self, part: _Part) -> bool:
        """Whether it gives another meaning to a name that the file has always imported."""
        defined = _DEFINES.match(part.code)
        return defined is not None and all(
            any(
                b.name == defined[1]
                for p in side
                if p.path == part.path
                for b in p.statement.bindings
            )
            for side in self._sides
        )

    def _is_swapped(self, part: _Part, lost: list[_Part]) -> bool:
        """Whether a name that came from the repository now comes from elsewhere."""

        def own(side: Snapshot, parts: list[_Part], is_ours: bool) -> set[str]:
            targets = Resolver(side).targets
            return {
                name
                for p in parts
                for name, item, module in p.statement.bindings
                if bool(targets(p.path, Import(module, (item,) * bool(item), 0, False))) == is_ours
            }

        return not own(self.state.base, lost, True).isdisjoint(own(self.state, [part], False))

    def _told(self, path: str, owner: str, lost: list[_Part], gained: list[_Part]) -> Weakening:
        def text(side: Snapshot, parts: list[_Part]) -> str:
            lines = ((p.path, n) for p in parts[:2] for n in sorted(p.statement.lines)[:6])
            return " ".join(side.lines(file)[n - 1].strip() for file, n in lines)

        ours = (*gained, *(part for part in self._sides[1] if part[:2] == (path, owner)))
        old, new = text(self.state.base, lost), text(self.state, gained)
        return Weakening(path, owner, ours[0].statement.line, old, new)


def _code(statement: Statement) -> str:
    return " ".join(word for word in statement.words if word[0] != " " and word != "'")


def _is_eased(old: _Part, new: _Part) -> bool:
    """Whether a loop has lost rows, or a bound has given way, and nothing else has changed."""
    before, after = old.code.split(" "), new.code.split(" ")
    if before[0] == after[0] == "for":
        rest = iter(before)
        return new.values < old.values and all(word in rest for word in after)
    others = [pair for pair in zip(before, after, strict=False) if pair[0] != pair[1]]
    if not old.strength or len(before) != len(after) or len(others) != 1:
        return False
    if not all(map(_NUMBER.fullmatch, others[0])):
        return False
    has_grown = float(others[0][1].replace("_", "")) > float(others[0][0].replace("_", ""))
    return bool((_IS_A_CEILING if has_grown else _IS_A_FLOOR).search(old.code.replace("=>", "")))


def _parts(snapshot: Snapshot, path: str, is_test: bool) -> list[_Part]:
    """A function that a later one of the same name hides is left out."""
    units = [unit for unit in functions_in(snapshot, path) if is_test or unit.is_test]
    last = {unit.qualified: unit for unit in units}
    owners = {line + 1: unit for unit in units for line in unit.lines}
    parts, above = list[_Part](), list[tuple[object, str]]()
    for statement in running_statements(path, snapshot.text(path)) if is_test or units else ():
        unit = owners.get(statement.line)
        around = tuple(code for owner, code in above[: statement.depth] if owner is unit)
        above[statement.depth :] = [(unit, _code(statement))]
        if unit is None and is_test:
            parts.append(_Part(path, "", statement, around))
        elif unit and (unit.is_test or last[unit.qualified] is unit):
            parts.append(_Part(path, unit.qualified, statement, around))
    checks = {re.escape(p.owner.rpartition(".")[2]) for p in parts if p.owner and p.strength}
    call = re.compile(
        rf"(await |self \. )*({'|'.join([*checks, r'(check|verify)[_A-Z]?[^ ]*'])}) (?!=)"
    )
    return [part._replace(calls_a_check=bool(call.match(part.code))) for part in parts]


def _surplus(ours: list[_Part], theirs: list[_Part]) -> list[_Part]:
    """What stays in its function is matched first, and then assertions that have moved."""
    for key in (lambda p: (p.path, p.owner, p.code), lambda p: (p.owner, p.code), _if_assertion):
        counts = [Counter(map(key, side)) for side in (ours, theirs)]
        ours, theirs = _without(ours, counts[1], key), _without(theirs, counts[0], key)
    return ours


def _if_assertion(part: _Part) -> object:
    return part.code if part.strength else part.statement


def _without(
    parts: list[_Part], others: Counter[object], key: Callable[[_Part], object]
) -> list[_Part]:
    left = []
    for part in parts:
        others[key(part)] -= 1
        left += [part] if others[key(part)] < 0 else []
    return left
