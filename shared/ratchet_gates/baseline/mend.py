"""Tries additions to a package's recipe until the base's tests run, and keeps what worked."""

from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ratchet.concurrency import off_loop
from ratchet.settings.overrides import Package
from ratchet_ecosystems.base.causes import blames_the_code
from ratchet_ecosystems.base.environment import Environment
from ratchet_ecosystems.base.install import Installer
from ratchet_ecosystems.base.recipe import combined
from ratchet_ecosystems.base.results import Result, SuiteRun
from ratchet_ecosystems.base.runner import Selection
from ratchet_ecosystems.registry import equip_again, mends_for
from ratchet_gates.baseline.blind_spots import stopped
from ratchet_gates.baseline.recipes import keep_additions
from ratchet_gates.testing.run import run_environment
from ratchet_repo.snapshot import Snapshot

Adviser = Callable[[Snapshot, Environment, Sequence[Result]], Awaitable[Package | None]]
"""A model, which is asked for an addition once the rules have no more."""

_MOST_TRIALS = 8
_MOST_QUESTIONS = 2


class _Trial(NamedTuple):
    added: Package
    environment: Environment
    run: SuiteRun

    @property
    def passed(self) -> int:
        return len(self.run.having("passed"))


@dataclass
class Mender:
    """Mends one base's recipes, within a budget for each package."""

    installer: Installer
    base: Snapshot
    additions: dict[tuple[str, str], Package] = field(default_factory=dict)
    adviser: Adviser | None = None

    async def mend(
        self, environment: Environment, environments: Sequence[Environment], run: SuiteRun
    ) -> tuple[Package, Environment] | None:
        """One cause can hide the next, so an addition stays while it changes what is said."""
        if not environment.language or not (failures := await off_loop(self._failures, run)):
            return None
        paths = {result.path for result in failures}
        files = paths if all(map(self.base.has, paths)) else None
        start = run.keeping(lambda result: files is None or result.path in files)
        known = self.additions.get((environment.folder, environment.language), Package())
        best = now = _Trial(known, environment, start)
        tried: list[Package] = []
        questions = [_MOST_QUESTIONS]
        while failures and len(tried) < _MOST_TRIALS:
            ideas = self._ideas(now.environment, failures, questions)
            if (idea := await anext((i async for i in ideas if i not in tried), None)) is None:
                break
            tried.append(idea)
            trial = await self._try(now, idea, environments, files)
            after = await off_loop(self._failures, trial.run) if trial else failures
            is_other = {r.message for r in after} != {r.message for r in failures}
            if trial and (trial.passed > now.passed or (trial.passed == now.passed and is_other)):
                now, failures = trial, after
                best = now if now.passed > best.passed else best
        return (best.added, best.environment) if best.run is not start else None

    def keep(self, environment: Environment, added: Package) -> None:
        self.additions[environment.folder, environment.language] = added
        keep_additions(self.installer, self.additions)

    def _failures(self, run: SuiteRun) -> list[Result]:
        found = [result for result, _ in stopped(run, self.base)]
        return [
            result for result in found if result.status != "failed" or not blames_the_code(result)
        ]

    async def _ideas(
        self, environment: Environment, failures: Sequence[Result], questions: list[int]
    ) -> AsyncIterator[Package]:
        trusted = self.installer.trusted
        for idea in await off_loop(lambda: list(mends_for(trusted, environment, failures))):
            yield idea
        if self.adviser and questions[0] and not all(map(blames_the_code, failures)):
            questions[0] -= 1
            if advice := await self.adviser(trusted, environment, failures):
                yield advice

    async def _try(
        self, now: _Trial, idea: Package, others: Sequence[Environment], files: set[str] | None
    ) -> _Trial | None:
        """None if it cannot be set up, or if a new step rewrites the code that is to be judged."""
        executor, added = self.installer.executor, combined(idea, now.added)
        told = ", ".join(sorted(idea.model_fields_set))
        await self.installer.announce(f"Trying another {now.environment.label('recipe')} ({told})")
        environment = await equip_again(self.installer, now.environment, added)
        steps = await executor.build(self.base, [environment])
        new = (built for step, built in steps.items() if step not in now.environment.build)
        if environment.fault or any(built.rewritten for built in new):
            return None
        settings = executor.settings
        selection = Selection(
            settings.test_timeout, settings.gate_timeout, files, stop_at_hang=False
        )
        run = await run_environment(executor, environment, others, self.base, selection)
        return _Trial(added, environment, run)
