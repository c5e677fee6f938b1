"""Splits a patch into its code and its tests, which in some languages share a file."""

from collections.abc import Callable

from ratchet_repo.snapshot import Snapshot
from ratchet_repo.source import join_lines, split_lines
from ratchet_repo.syntax.base.outline import Unit
from ratchet_repo.syntax.languages import syntax_of
from ratchet_repo.syntax.structure import units_in

IsTest = Callable[[str], bool]


def code_half(state: Snapshot, is_test: IsTest) -> Snapshot:
    """The patch's code, with the tests as the base has them."""
    half = state.only(lambda path: not is_test(path))
    return half.updated(_blends(half.edited, code=state, tests=state.base))


def tests_half(state: Snapshot, is_test: IsTest) -> Snapshot:
    """The base's code, with the tests as the patch has them."""
    shared = [path for path in state.edited if state.base.has(path) and not is_test(path)]
    blends = _blends(shared, code=state.base, tests=state)
    return state.only(is_test).updated(blends)


def is_only_tests(state: Snapshot, is_test: IsTest) -> bool:
    def has_the_same_code(path: str) -> bool:
        return code_text(state, path).split() == code_text(state.base, path).split()

    others = (path for path in state.changes if not is_test(path))
    return all(syntax_of(path).tests.are_inline and has_the_same_code(path) for path in others)


def inline_tests(snapshot: Snapshot, path: str) -> list[Unit]:
    units = units_in(path, snapshot.text(path)) if syntax_of(path).tests.are_inline else ()
    return [unit for unit in units if unit.is_test]


def inline_test_lines(snapshot: Snapshot, path: str) -> list[str]:
    return [line for unit in inline_tests(snapshot, path) for line in unit.of(snapshot.lines(path))]


def changed_code_lines(state: Snapshot, path: str) -> set[int]:
    tests = {line + 1 for unit in inline_tests(state, path) for line in unit.lines}
    return state.changed_lines(path) - tests


def code_text(snapshot: Snapshot, path: str) -> str:
    """The file with its inline tests blanked out."""
    tests = {line for unit in inline_tests(snapshot, path) for line in unit.lines}
    lines = split_lines(snapshot.text(path))
    return join_lines(["" if number in tests else line for number, line in enumerate(lines)])


def _blends(paths: list[str], code: Snapshot, tests: Snapshot) -> dict[str, bytes | None]:
    return {
        path: join_lines([code_text(code, path).rstrip(), "", *wanted]).encode()
        for path in paths
        if (wanted := inline_test_lines(tests, path)) != inline_test_lines(code, path)
    }
