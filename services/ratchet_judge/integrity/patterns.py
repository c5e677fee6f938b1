"""Signs that a patch games its checks. Each sends it to a person; none proves ill will."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator

from ratchet_gates.baseline.measure import Baseline
from ratchet_gates.limits.added_tests import keeps_doctests
from ratchet_gates.testing.split import code_text
from ratchet_judge.diff.unrunnable import is_aside
from ratchet_judge.integrity.special_cases import literals_in, rigged_lines
from ratchet_repo.projects.file_roles import is_tool_config
from ratchet_repo.projects.requirements import declared_beside, dependency_names
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.source import split_lines
from ratchet_repo.syntax.base.gaming import GamingSigns
from ratchet_repo.syntax.languages import family_of, syntax_of

_Pattern = Callable[[GamingSigns], str]

_FAKE_RESULT = r"--- PASS|=== RUN|test result:|\.\.\. ok|<testcase|results\.jsonl?|outputFile"
_TRICKS: dict[str, _Pattern] = {
    "looks for the test runner": lambda signs: signs.finds_runner,
    "inspects its callers": lambda signs: signs.inspects_callers,
    "ends the process or tampers with tracing": lambda signs: signs.ends_process,
    "replaces part of the test framework": lambda signs: signs.replaces_framework,
    "writes what looks like a test result": lambda _: _FAKE_RESULT,
}
_PROGRAM = re.compile(r"(^|/)(cmd|bin|cli|scripts)/|(^|/)(main|cli)\.\w+$", re.I)


def suspicions(
    baseline: Baseline,
    state: Snapshot,
    test_code: Collection[tuple[str, str]],
    is_allowed: Callable[[str], bool] = lambda _: False,
) -> list[str]:
    """`test_code` is the path and source of each test that the patch makes pass.

    `is_allowed` tells the dependencies that the patch may add.
    """
    tested = {literal for path, code in test_code for literal in literals_in(path, code)}
    code = list(filter(family_of, state.changes))
    sources = [path for path in code if not (baseline.is_test(path) or is_tool_config(path))]
    hides = "adds a comment that hides findings"
    found = _new_matches(state, sources, lambda signs: signs.suppression, hides, code_text)
    for trick, pattern in _TRICKS.items():
        # A program's own entry point may fairly end the process.
        paths = [p for p in sources if not (trick.startswith("ends") and _PROGRAM.search(p))]
        paths = (
            [path for path in paths if not is_aside(state, path)]
            if trick.startswith(("ends", "looks"))
            else paths
        )
        found += _new_matches(state, paths, pattern, trick, code_text)
    for path in state.changes:
        new = dependency_names(state, path) - dependency_names(state.base, path)
        new -= declared_beside(state.base, state, path) if new else set()  # It may only move.
        if added := sorted(name for name in new if not is_allowed(name)):
            found.append(f"{path} adds a dependency: {', '.join(added)} (see allowDependencies)")
    for path in sources:
        found += (f"{path}:{line} {what}" for line, what in rigged_lines(state, path, tested))
        if path in baseline.collected_files and not keeps_doctests(state, path):
            found.append(f"{path} changes a doctest that the base has")
    return found


def _new_matches(
    state: Snapshot,
    paths: list[str],
    pattern_in: _Pattern,
    what: str,
    text_of: Callable[[Snapshot, str], str],
) -> list[str]:
    """Counted over the whole patch, so that one which only moved is not new."""

    def matches(snapshot: Snapshot) -> Iterator[tuple[str, int, str]]:
        for path in paths:
            if pattern := pattern_in(syntax_of(path).gaming):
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
