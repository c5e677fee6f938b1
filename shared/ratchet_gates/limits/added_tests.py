"""Whether a patch only adds to the tests in a file."""

import ast
import doctest
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from ratchet_gates.testing.split import inline_test_lines
from ratchet_repo.projects.file_roles import is_prose, is_python
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.structure import units_in

_IMPORT_LINE = re.compile(r"\s*(use |(const|let|var) .*= require\()")


def keeps_every_test(state: Snapshot, path: str) -> bool:
    if not state.has(path):
        return False
    if is_prose(path):
        return keeps_doctests(state, path)
    if not is_python(path):
        return _only_gains_lines(_beside_imports(state.base, path), _beside_imports(state, path))
    try:
        before, after = (ast.parse(side.text(path)).body for side in (state.base, state))
    except (SyntaxError, ValueError):
        return not Counter(state.base.lines(path)) - Counter(state.lines(path))
    old, new = Counter(_statements(before)), Counter(_statements(after))
    taken = {name for name, _ in old if name}
    return not old - new and taken.isdisjoint(name for name, _ in new - old)


def _statements(body: list[ast.stmt], owner: str = "") -> Iterator[tuple[str, str]]:
    """Each one's text, with the name that it binds: binding that again would undo it."""
    for node in body:
        if isinstance(node, ast.ClassDef):
            header = [ast.dump(part) for part in (*node.decorator_list, *node.bases)]
            yield owner + node.name, str(header)
            yield from _statements(node.body, f"{owner}{node.name}.")
        elif isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                yield alias.asname or alias.name, f"{getattr(node, 'module', '')} {alias.name}"
        else:
            target = node.targets[0] if isinstance(node, ast.Assign) else node
            name = getattr(target, "name", None) or getattr(target, "id", None)
            yield owner + name if name else "", owner + ast.dump(node)


def keeps_doctests(state: Snapshot, path: str) -> bool:
    def examples(snapshot: Snapshot) -> Counter[tuple[str, str]]:
        text = re.sub(r"""("{3}|'{3}|`{3})\s*$""", "\n", snapshot.text(path), flags=re.M)
        try:
            found = doctest.DocTestParser().get_examples(text)
        except ValueError:
            return Counter((line, "") for line in text.splitlines())
        return Counter((example.source, example.want) for example in found)

    if path.endswith(".rs"):
        return _only_gains_lines(_rust_examples(state.base, path), _rust_examples(state, path))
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


def _rust_examples(snapshot: Snapshot, path: str) -> list[str]:
    comments = "\n".join(re.findall(r"(?m)^\s*//[/!](.*)", snapshot.text(path)))
    return "\n".join(re.findall(r"(?s)```.*?```", comments)).splitlines()
