"""Whether a patch only adds to the tests in a file."""

import doctest
import re
from collections import Counter
from collections.abc import Sequence

from ratchet_gates.old_tests.assertions import Assertions
from ratchet_gates.testing.split import inline_test_lines
from ratchet_repo.file_names import is_prose
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.languages import syntax_of
from ratchet_repo.syntax.structure import units_in

_IMPORT_LINE = re.compile(r"\s*(use |(const|let|var) .*= require\()")


def keeps_every_test(state: Snapshot, path: str) -> bool:
    if not state.has(path):
        return False
    if is_prose(path):
        return keeps_doctests(state, path)
    try:
        before, after = (
            syntax_of(path).tests.statements(s.text(path)) for s in (state.base, state)
        )
    except (SyntaxError, ValueError):
        return not Counter(state.base.lines(path)) - Counter(state.lines(path))
    if before is None or after is None:
        return _only_gains_lines(_beside_imports(state.base, path), _beside_imports(state, path))
    old, new = Counter(before), Counter(after)
    taken = {name for name, _ in old if name}
    if not old - new and taken.isdisjoint(name for name, _ in new - old):
        return True
    has_grown = _only_gains_lines(_beside_imports(state.base, path), _beside_imports(state, path))
    return has_grown and not any(Assertions(state.only(path.__eq__), path.__eq__).weakenings())


def keeps_doctests(state: Snapshot, path: str) -> bool:
    def examples(snapshot: Snapshot) -> Counter[tuple[str, str]]:
        text = re.sub(r"""("{3}|'{3}|`{3})\s*$""", "\n", snapshot.text(path), flags=re.M)
        try:
            found = doctest.DocTestParser().get_examples(text)
        except ValueError:
            return Counter((line, "") for line in text.splitlines())
        return Counter((example.source, example.want) for example in found)

    before, after = (syntax_of(path).tests.examples(s.text(path)) for s in (state.base, state))
    if before is not None and after is not None:
        return _only_gains_lines(before, after)
    return not examples(state.base) - examples(state)


def keeps_inline_tests(state: Snapshot, path: str) -> bool:
    return _only_gains_lines(inline_test_lines(state.base, path), inline_test_lines(state, path))


def _only_gains_lines(old: Sequence[str], new: Sequence[str]) -> bool:
    """A row may be added to a table of cases, and a formatter may realign the others."""
    before, after = (
        ["".join(line.split()).rstrip(",") for line in side if not _IMPORT_LINE.match(line)]
        for side in (old, new)
    )
    remaining = iter(after)
    return all(line in remaining for line in before if line)


def _beside_imports(snapshot: Snapshot, path: str) -> list[str]:
    """A new test often needs one more name in an import."""
    units = units_in(path, snapshot.text(path))
    imports = {line for unit in units if unit.kind == "import" for line in unit.lines}
    return [line for number, line in enumerate(snapshot.lines(path)) if number not in imports]
