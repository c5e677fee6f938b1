"""A file's definitions, statements and tests, whatever its language."""

from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.braces import outline_of_braces, statements_of_braces
from ratchet_repo.syntax.languages import family_of
from ratchet_repo.syntax.outline import Unit, outline, statements, walk


def units_in(path: str, text: str, into_functions: bool = True) -> tuple[Unit, ...]:
    family = family_of(path)
    if family is None:
        return ()
    return outline(text, into_functions) if family == "python" else outline_of_braces(path, text)


def functions_in(snapshot: Snapshot, path: str) -> list[Unit]:
    """Functions and methods, without those nested in another function."""
    units = units_in(path, snapshot.text(path)) if family_of(path) else ()
    return [unit for unit in walk(units) if unit.kind == "function"]


def statements_in(snapshot: Snapshot, path: str) -> list[range]:
    """Each executable statement's own lines, from 1."""
    family, text = family_of(path), snapshot.text(path)
    if family is None:
        return []
    return statements(text) if family == "python" else statements_of_braces(path, text)


def function_of_test(snapshot: Snapshot, test: str) -> Unit | None:
    """None for one that is inherited or generated."""
    path, *names = test.split("::")
    units = functions_in(snapshot, path)
    if family_of(path) == "python":
        name = ".".join(names).partition("[")[0]
        return next((unit for unit in units if unit.qualified == name), None)
    named = [unit for unit in units if unit.is_test and unit.names[0] in names]
    named.sort(key=lambda unit: not ".".join(names).endswith(unit.qualified))
    return named[0] if named else None
