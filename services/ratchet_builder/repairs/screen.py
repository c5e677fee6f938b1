"""A quick look at many candidates: the failing tests, and their nearest neighbours."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from ratchet.contracts.findings import Diagnostic
from ratchet_ecosystems.base.results import SuiteRun, file_of
from ratchet_gates.inspection import Gates
from ratchet_repo.snapshot import Snapshot

_NEIGHBOURS_SECONDS = 1


def is_bug(errors: Sequence[Diagnostic]) -> bool:
    """Whether all that is wrong is that tests run and fail."""
    return bool(errors) and all(error.rule == "failed" for error in errors)


@dataclass(frozen=True)
class Screen:
    """What it lets through is worth the judge's time, and no more than that."""

    gates: Gates
    errors: Sequence[Diagnostic]

    @cached_property
    def failing(self) -> list[str]:
        return [error.test for error in self.errors if error.test]

    @cached_property
    def _tests(self) -> list[str]:
        """The failing tests, and as many from their files as take little time."""
        tests, room = list(self.failing), float(_NEIGHBOURS_SECONDS)
        files = set(map(file_of, tests))
        for result in self.gates.baseline.tests.having("passed"):
            if result.path in files and result.seconds <= room:
                tests, room = [*tests, result.id], room - result.seconds
        return tests

    async def run(self, state: Snapshot) -> SuiteRun:
        files = set(map(file_of, self._tests))
        return await self.gates.run(state, files, self._tests, explained=False)

    def unpassed(self, run: SuiteRun) -> set[str]:
        return {test for test in self._tests if not run.passed(test)}
