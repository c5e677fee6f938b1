"""Tells a flaky test from a failure that the patch brought, by running both sides again."""

import time
from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import dataclass, field, replace

from ratchet_ecosystems.base.results import Result, SuiteRun, file_of
from ratchet_repo.snapshot import Snapshot

Run = Callable[[Snapshot, Collection[str], Collection[str]], Awaitable[SuiteRun]]

_MOST_SUSPECTS = 10  # More than this many at once is no accident.
_PATIENCE = 4  # Times the usual rounds, for a test that has been seen to vary.
_SECONDS = 120


@dataclass
class Flakes:
    """Tells flaky tests from real failures by running them again."""

    run: Run
    rounds: int
    _on_base: dict[str, list[bool]] = field(default_factory=dict)  # Whether each rerun passed.

    async def sift(self, state: Snapshot, red: Sequence[Result]) -> tuple[list[Result], list[str]]:
        """The failures that stand, and the tests that are quarantined.

        A test is flaky only if the base both passes and fails it, and the patch can pass it.
        """
        if len(red) > _MOST_SUSPECTS:
            return list(red), []
        tests, can_pass, end = {r.id for r in red}, set[str](), time.monotonic() + _SECONDS
        for number in range(_PATIENCE * self.rounds):
            varying = {t for t in tests if t in can_pass or self._varies_on_base(t)}
            undecided = varying if number >= self.rounds else tests
            undecided = {t for t in undecided if not (t in can_pass and self._varies_on_base(t))}
            if not undecided or time.monotonic() > end:
                break
            can_pass |= await self._passing(state, undecided - can_pass)
            steady = {t for t in undecided if not self._varies_on_base(t)}
            await self.rerun_on_base(state, steady, number)
        flaky = sorted(filter(self._varies_on_base, can_pass))
        return [_remarked(r) if r.id in can_pass else r for r in red if r.id not in flaky], flaky

    async def steady(self, before: Snapshot, after: Snapshot, tests: Collection[str]) -> set[str]:
        """Those that go on failing without the patch, and pass once more with it."""
        left = set(tests)
        for number in range(self.rounds):
            if before.changes:
                left -= await self._passing(before, left)
            else:
                await self.rerun_on_base(before, left, number)
                left = {test for test in left if not any(self._on_base[test])}
        return await self._passing(after, left)

    async def rerun_on_base(self, state: Snapshot, tests: Collection[str], number: int) -> None:
        """That round, for those that have not had it. No patch changes what it shows."""
        due = {test for test in tests if len(self._on_base.get(test, ())) <= number}
        passing = await self._passing(state.base, due)
        for test in due:
            self._on_base.setdefault(test, []).append(test in passing)

    def _varies_on_base(self, test: str) -> bool:
        return len(set(self._on_base.get(test, ()))) == 2

    async def _passing(self, state: Snapshot, tests: set[str]) -> set[str]:
        if not tests:
            return set()
        run = await self.run(state, set(map(file_of, tests)), sorted(tests))
        return set(filter(run.passed, tests))


def _remarked(result: Result) -> Result:
    remark = "It passed on a rerun, but it is not flaky on the base."
    return replace(result, message=f"{result.message}\n{remark}")
