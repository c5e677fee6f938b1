"""The source code of tests."""

from collections.abc import Iterable

from ratchet_ecosystems.base.results import file_of
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.languages import syntax_of
from ratchet_repo.syntax.structure import function_of_test


def source_of_tests(snapshot: Snapshot, tests: Iterable[str]) -> str:
    """The tests' functions, dedented; the whole file where one is inherited or generated."""
    parts = set()
    for test in one_each(tests):
        lines, unit = snapshot.lines(file_of(test)), function_of_test(snapshot, test)
        own = [line.removeprefix(unit.indent) for line in unit.of(lines)] if unit else lines
        parts.add("\n".join(own))
    return "\n".join(sorted(parts))


def one_each(tests: Iterable[str]) -> set[str]:
    """The cases of a parametrised test count as that one test."""
    return {syntax_of(file_of(test)).tests.without_case(test) for test in tests}
