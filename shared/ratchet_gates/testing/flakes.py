"""Tells a flaky test from a failure that the patch brought, by running both sides again."""

import time
from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import dataclass, field, replace

from ratchet.concurrency import each, together
from ratchet_ecosystems.base.results import Result, SuiteRun, file_of
from ratchet_repo.snapshot import Snapshot

Run = Callable[[Snapshot, Collection[str], Collection[str]], Awaitable[SuiteRun]]

_MOST_SUSPECTS = 10  # More than this many at once is no accident.
_PATIENCE = 4  # Times the usual rounds, for a test that has been seen to vary.
_SECONDS = 120


@dataclass(frozen=True)
class Reruns:
    """Those on one state: for each test and round, whether it passed."""

    passes: dict[str, dict[str, bool]] = field(default_factory=dict)
    keep: Callable[[], None] = lambda: None


@dataclass
class Flakes:
    """Tells flaky tests from real failures by running them again."""

    run: Run
    rounds: int
    on_base: Reruns
    _others: dict[str, Reruns] = field(default_factory=dict)  # By their state's checksum.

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
            steady = {t for t in undecided if not self._varies_on_base(t)}
            passing, _ = await together(
                self._passing(state, undecided - can_pass), self.rerun(state.base, steady, number)
            )
            can_pass |= passing
        flaky = sorted(filter(self._varies_on_base, can_pass))
        return [_remarked(r) if r.id in can_pass else r for r in red if r.id not in flaky], flaky

    async def steady(
        self,
        before: Snapshot,
        after: Snapshot,
        tests: Collection[str],
        again: SuiteRun | None = None,
    ) -> set[str]:
        """Those that go on failing without the patch, and pass once more with it, as in `again`."""
        done = set(filter(again.passed, tests)) if again else set()
        failing, passing = await together(
            self.failing_steadily(before, tests), self._passing(after, set(tests) - done)
        )
        return failing & (passing | done)

    async def failing_steadily(self, state: Snapshot, tests: Collection[str]) -> set[str]:
        await each(self.rerun(state, tests, number) for number in range(self.rounds))
        passes = self._reruns_on(state).passes
        return {test for test in tests if not any(passes.get(test, {}).values())}

    async def rerun(self, state: Snapshot, tests: Collection[str], number: int) -> set[str]:
        """That round, for those that have not had it on this state. Gives those that pass."""
        reruns, name = self._reruns_on(state), str(number)
        if due := {test for test in tests if name not in reruns.passes.get(test, ())}:
            passing = await self._passing(state, due)
            for test in due:
                reruns.passes.setdefault(test, {})[name] = test in passing
            reruns.keep()
        return {test for test in tests if reruns.passes[test][name]}

    def _reruns_on(self, state: Snapshot) -> Reruns:
        return self._others.setdefault(state.checksum, Reruns()) if state.changes else self.on_base

    def _varies_on_base(self, test: str) -> bool:
        return len(set(self.on_base.passes.get(test, {}).values())) == 2

    async def _passing(self, state: Snapshot, tests: set[str]) -> set[str]:
        if not tests:
            return set()
        run = await self.run(state, set(map(file_of, tests)), sorted(tests))
        return set(filter(run.passed, tests))


def _remarked(result: Result) -> Result:
    remark = "It passed on a rerun, but it is not flaky on the base."
    return replace(result, message=f"{result.message}\n{remark}")
