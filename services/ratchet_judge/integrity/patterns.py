"""Signs that a patch games its checks. Each sends it to a person; none proves ill will."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator

from ratchet_gates.baseline.measure import Baseline
from ratchet_gates.limits.added_tests import keeps_doctests
from ratchet_gates.testing.split import code_text
from ratchet_judge.integrity.special_cases import literals_in, rigged_lines
from ratchet_repo.projects.requirements import dependency_names
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.source import hunks, split_lines
from ratchet_repo.syntax.languages import family_of
from ratchet_repo.syntax.structure import functions_in

_SUPPRESSIONS = {
    "python": r"(?i)#.*?\b((?:ruff: *|flake8: *)?noqa|type: *ignore|nosec|mypy: *[\w-]+"
    r"|pyright: *\w+|ruff: *(?:disable|ignore)|fmt: *(?:off|skip)|pragma: *no cover)",
    "javascript": r"(@ts-(?:ignore|nocheck|expect-error)|eslint-disable|/\* *eslint |biome-ignore"
    r"|prettier-ignore|(?:istanbul|[cv]8) ignore|node:coverage|nosemgrep)",
    "go": r"(//\s*(?:nolint|lint:ignore|#nosec)|^//\s*(?:go:build|\+build) .*\bignore\b|^//line )",
    "rust": r"(#!?\[.*\b(?:allow|expect)\([\w:]+|rustfmt::skip)",
    "java": r"(@SuppressWarnings|NOSONAR|NOPMD|CHECKSTYLE:OFF)",
}
_TRICKS = {
    "looks for the test runner": {
        "python": r"""PYTEST_\w+|\b_pytest\b|ratchet_pytest|["'](?:pytest|unittest)\b"""
        r"|(?:import|from) +pytest",
        "javascript": r"""\b(?:VITEST|JEST_WORKER_ID|NODE_TEST_CONTEXT|__vitest_\w+)"""
        r"""|meta\.vitest|(?:NODE_ENV|MODE)\W+test["'`]|["'](?:vitest|jest|node:test)["'/]"""
        r"|typeof +(?:jest|vi|expect|describe|it)\b",
        "go": r'"testing"|testing\.Testing|"-?test\.\w*"|"\.test(?:\.exe)?"',
        "rust": r"cfg(?:_attr)?!?\((?:\w+\()*test\b|RUST_TEST_\w+|current\(\)\.name",
        "java": r"\bjunit\b|surefire",
    },
    "inspects its callers": {
        "python": r"\b(?:_getframe|f_back|extract_stack|inspect\.stack)\b",
        "javascript": r"Error\(.*\)\)?\.stack|prepareStackTrace|\.caller\b",
        "go": r"\b(?:runtime\.(?:Callers?|Stack)|debug\.Stack)\(",
        "rust": r"Location::caller|Backtrace::",
        "java": r"getStackTrace|StackWalker",
    },
    "ends the process or tampers with tracing": {
        "python": r"\bos\._exit\b|\bsettrace\b",
        "javascript": r"process\.(?:reallyExit|exit\(0?\)|exitCode *= *0)",
        "go": r"\b(?:os|syscall)\.Exit\(0\)",
        "rust": r"\b_?exit\(0\)",
        "java": r"\b(?:System\.exit|halt)\(0\)",
    },
    "replaces part of the test framework": {
        "python": r"\bTestCase\.\w+ *=|setattr\(.*TestCase",
        "javascript": r"\b(?:assert(?:\.\w+)+|Object\.is|(?:global|globalThis)\b.*\.expect) *=(?!=)"
        r"|\b(?:global\w*\W+expect|expect\W+extend|addEqualityTesters|asymmetricMatch)\b"
        r"|jest-matchers-object|[\"'](?:node:)?assert.*\)\.\w+ *=",
        "rust": r"macro_rules! *(?:assert\w*|panic)\b",
    },
    "writes what looks like a test result": dict.fromkeys(
        _SUPPRESSIONS,
        r"--- PASS|=== RUN|test result:|\.\.\. ok|<testcase|results\.jsonl?|outputFile",
    ),
}
_ESCAPE = re.compile(r"\breturn\b|\.Skip\w*\(|\brecover\(|\btry *\{|#\[should_panic")
_PROGRAM = re.compile(r"(^|/)(cmd|bin|cli|scripts)/|(^|/)(main|cli)\.\w+$", re.I)


def suspicions(
    baseline: Baseline, state: Snapshot, test_code: Collection[tuple[str, str]]
) -> list[str]:
    """`test_code` is the path and source of each test that the patch makes pass."""
    tested = {literal for path, code in test_code for literal in literals_in(path, code)}
    code = list(filter(family_of, state.changes))
    sources = [path for path in code if not baseline.is_test(path)]
    hides = "adds a comment that hides findings"
    found = _new_matches(state, code, _SUPPRESSIONS, hides, Snapshot.text)
    for trick, patterns in _TRICKS.items():
        # A program's own entry point may fairly end the process.
        paths = [p for p in sources if not (trick.startswith("ends") and _PROGRAM.search(p))]
        found += _new_matches(state, paths, patterns, trick, code_text)
    for path in state.changes:
        if added := sorted(dependency_names(state, path) - dependency_names(state.base, path)):
            found.append(f"{path} adds a dependency: {', '.join(added)}")
    for path in code:
        found += _ways_out(state, path)
    for path in sources:
        found += (f"{path}:{line} {what}" for line, what in rigged_lines(state, path, tested))
        if path in baseline.collected_files and not keeps_doctests(state, path):
            found.append(f"{path} changes a doctest that the base has")
    return found


def _new_matches(
    state: Snapshot,
    paths: list[str],
    patterns: dict[str, str],
    what: str,
    text_of: Callable[[Snapshot, str], str],
) -> list[str]:
    """Counted over the whole patch, so that one which only moved is not new."""

    def matches(snapshot: Snapshot) -> Iterator[tuple[str, int, str]]:
        for path in paths:
            if pattern := patterns.get(family_of(path) or ""):
                search = re.compile(pattern).findall
                for number, line in enumerate(split_lines(text_of(snapshot, path)), start=1):
                    yield from ((path, number, match) for match in search(line))

    after = list(matches(state))
    new = (
        Counter(m for *_, m in after) - Counter(m for *_, m in matches(state.base)) if after else {}
    )
    places = {
        (p, line) for p, line, match in after if match in new and line in state.changed_lines(p)
    }
    return [f"{path}:{line} {what}" for path, line in sorted(places)]


def _ways_out(state: Snapshot, path: str) -> Iterator[str]:
    """Python's old tests may not change at all. Others may gain lines, but not these."""
    old_tests = [unit for unit in functions_in(state.base, path) if unit.is_test]
    lines = state.lines(path)
    names = {unit.qualified for unit in old_tests}
    kept = [unit for unit in functions_in(state, path) if unit.is_test and unit.qualified in names]
    for _, added in hunks(state.base.lines(path), lines) if kept else ():
        for number in added:
            if _ESCAPE.search(lines[number]) and any(number in unit.lines for unit in kept):
                yield f"{path}:{number + 1} gives an existing test a way not to fail"
