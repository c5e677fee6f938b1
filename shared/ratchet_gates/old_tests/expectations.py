"""Tells the old tests that a patch breaks from those that it rewrites, removes or weakens."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from ratchet.contracts.card import ALL_TESTS, Card
from ratchet.contracts.findings import ChangedExpectation, Fate
from ratchet.text import clip
from ratchet_ecosystems.base.results import Result, SuiteRun, concerns, file_of
from ratchet_gates.baseline.measure import Baseline
from ratchet_gates.old_tests.assertions import Assertions
from ratchet_repo.file_names import is_prose
from ratchet_repo.graph.index import Graph
from ratchet_repo.projects.file_roles import matches
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.source import hunks
from ratchet_repo.syntax.languages import family_of, syntax_of
from ratchet_repo.syntax.structure import function_of_test

_LONGEST = 300


def may_edit_tests(card: Card, path: str) -> bool:
    return ALL_TESTS in card.allow_test_changes or matches(card.allow_test_changes, path)


@dataclass(frozen=True)
class OldTests:
    """The base's tests, as they come out with all of a patch."""

    card: Card
    baseline: Baseline
    graph: Graph
    state: Snapshot
    edits: Sequence[str]  # The changed files that the base's tests ran without.
    settings: Sequence[str]  # Those among them that configure a gate.
    shipped: SuiteRun

    def rewritten(self, result: Result) -> ChangedExpectation | None:
        """For a test that is red as the base wrote it. None if the patch has simply broken it."""
        now = self._results_for(result)
        passes = any(other.status == "passed" for other in now)
        causes = [p for p in self._edits_for(result.path) if passes or p not in self.settings]
        has_failed = self.baseline.tests.failed(result.id)
        causes = causes or [*self.edits] * has_failed  # A new test may rig it as it loads.
        is_owed = has_failed or not self._is_allowed(result.path, causes)
        # A file that no longer loads is not held to those of its tests that failed already.
        held = (o for o in now if o.id == result.id or not self.baseline.tests.failed(o.id))
        if not causes or any(other.is_red for other in held):
            return None
        if is_owed and concerns(self.card.tests, result):
            return None
        fate: Fate = "rewritten" if passes else "skipped" if now else "removed"
        return self._told(result, fate, causes)

    def is_edited(self, result: Result) -> bool:
        return bool(self._edits_for(result.path))

    def dropped(self, lost: Sequence[Result]) -> Iterator[ChangedExpectation]:
        """Of tests that still pass as the base wrote them, less those that have a new name."""
        before = self.baseline.tests
        new = [r.id for r in self.shipped.having("passed") if r.id not in before.results]
        cases, living = Counter(map(_function, new)), set(map(_function, self.shipped.results))
        old = set(map(_function, before.results))
        unclaimed = sum(count for function, count in cases.items() if function not in old)
        for result in lost:
            function, is_skipped = _function(result.id), result.id in self.shipped.results
            has_a_twin = not is_skipped and function in living and cases[function] > 0
            if has_a_twin and not self._assertions.has_lost_values(*self._place_of(result)):
                cases[function] -= 1
            elif not (is_skipped or function in living) and unclaimed and self._survives(result):
                unclaimed -= 1
            else:
                causes = self._edits_for(result.path)
                yield self._told(result, "skipped" if is_skipped else "removed", causes)

    def weakened(self) -> Iterator[ChangedExpectation]:
        for path, test, line, old, new in self._assertions.weakenings():
            yield ChangedExpectation(
                test=f"{path}::{test}" if test else path,
                change="weakened",
                path=path,
                line=line,
                old=clip(old, _LONGEST),
                new=clip(new, _LONGEST),
                is_allowed=may_edit_tests(self.card, path),
            )

    @cached_property
    def _assertions(self) -> Assertions:
        return Assertions(self.state, self.baseline.is_test)

    @cached_property
    def _users(self) -> dict[str, set[str] | None]:
        """For each edit, the test files that it bears on. None for a file that any may read."""
        return {
            path: set(self.graph.users_of([path]))
            if self.baseline.holds_tests(path) or not self._is_support(path)
            else None
            for path in self.edits
            if self.state.base.has(path) or not self.baseline.holds_tests(path)
        }

    def _is_support(self, path: str) -> bool:
        return path in self.settings or self.baseline.is_test(path)

    def _edits_for(self, path: str) -> list[str]:
        return [edit for edit, users in self._users.items() if users is None or path in users]

    def _results_for(self, result: Result) -> list[Result]:
        if result.id in self.shipped.results:
            return [self.shipped.results[result.id]]
        moved = {old: new for new, old in self.state.moves.items()}.get(result.path, result.path)
        selectors = [moved + _function(result.id)[len(result.path) :]]
        return [other for other in self.shipped.results.values() if concerns(selectors, other)]

    def _survives(self, result: Result) -> bool:
        path, function = self._place_of(result)
        return not (function and self._assertions.has_lost_any(path, function))

    def _place_of(self, result: Result) -> tuple[str, str]:
        unit = function_of_test(self.state.base, result.id) if family_of(result.path) else None
        return result.path, unit.qualified if unit else ""

    def _is_allowed(self, path: str, causes: Sequence[str]) -> bool:
        deciding = [path] if path in causes else causes
        return all(may_edit_tests(self.card, cause) for cause in deciding)

    def _told(self, result: Result, fate: Fate, causes: Sequence[str]) -> ChangedExpectation:
        places = [frame.path for frame in result.frames if frame.path in causes]
        path = result.path if result.path in causes else (*places, *causes)[0]
        line, old, new = self._edit_in(path, result)
        return ChangedExpectation(
            test=result.id or ".",
            change=fate,
            path=path,
            line=line,
            old=clip(old, _LONGEST),
            new=clip(new, _LONGEST) if fate == "rewritten" else "",
            failure="" if result.is_absent else clip(" ".join(result.message.split()), _LONGEST),
            is_allowed=self._is_allowed(result.path, causes),
        )

    def _edit_in(self, path: str, result: Result) -> tuple[int | None, str, str]:
        """The changed lines that are nearest to where the test fails, or else to the test."""
        old, new = self.state.base.lines(path), self.state.lines(path)
        is_own = path == result.path and family_of(path) and not is_prose(path)
        unit = function_of_test(self.state.base, result.id) if is_own else None
        failing = [frame.line - 1 for frame in result.frames if frame.path == path]
        aim = next(iter(failing[-1:] or (unit.lines if unit else ())), 0)
        found = sorted(
            hunks(old, new),
            key=lambda hunk: (
                bool(unit and hunk[0].start not in unit.lines),
                0 if aim in hunk[0] else abs(hunk[0].start - aim),
            ),
        )
        if not found:
            return None, "", ""
        removed, added = found[0]
        skipped = aim - removed.start if aim in removed else 0
        added = added[skipped:] if len(added) == len(removed) else added
        removed = removed[skipped:]
        before, after = (
            " ".join(" ".join(side[r.start : r.stop][:6]).split())
            for side, r in ((old, removed), (new, added))
        )
        return min(added.start + 1, len(new)) or None, before, after


def one_for_each_test(found: Sequence[ChangedExpectation]) -> tuple[ChangedExpectation, ...]:
    """The first stands for a test's other cases, and for its reading and its file's error too."""
    told = {file_of(item.test) for item in found if "::" in item.test}
    found = [item for item in found if not (item.failure and item.test in told)]

    def key(item: ChangedExpectation) -> str:
        return _function(item.test).replace("::", ".")

    return tuple({key(item): item for item in reversed(found)}.values())[::-1]


def _function(test: str) -> str:
    return syntax_of(file_of(test)).tests.without_case(test)
