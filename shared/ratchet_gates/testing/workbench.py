"""One copy of a state, in which variant after variant is tested."""

from collections.abc import AsyncIterator, Collection, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from ratchet.concurrency import off_loop
from ratchet_ecosystems.base.environment import Environment
from ratchet_ecosystems.base.executor import Executor
from ratchet_ecosystems.base.results import SuiteRun
from ratchet_ecosystems.base.runner import Selection
from ratchet_ecosystems.base.warm import WarmProcess
from ratchet_ecosystems.registry import ecosystem_for
from ratchet_gates.testing.run import run_environment
from ratchet_repo.snapshot import Snapshot
from ratchet_sandbox.protocol import Tree


@dataclass
class Workbench:
    """Only the files in which a variant differs from the last are written."""

    executor: Executor
    environments: Sequence[Environment]
    built: Sequence[Environment]  # Those whose tests it is for.
    warm: Sequence[WarmProcess]  # One for each of those.
    tree: Tree
    state: Snapshot  # What the copy holds now.
    rebuilds: bool = True  # Tests that load the source itself have no need of that.
    _is_stale: bool = False

    @property
    def root(self) -> Path:
        """Where the tests see the copy."""
        return self.executor.sandbox.root(self.tree)

    @property
    def has_a_build(self) -> bool:
        return any(not step.title for environment in self.built for step in environment.build)

    async def run(self, variant: Snapshot, selection: Selection) -> SuiteRun:
        paths = variant.changes.keys() | self.state.changes.keys()
        if others := {p: variant.read(p) for p in paths if variant.read(p) != self.state.read(p)}:
            await off_loop(variant.write_changes, self.tree.copy, others)
            for environment in self.built:
                await off_loop(environment.furnish, self.tree.copy)
            self._is_stale = True
        if self._is_stale and self.rebuilds:
            await self.executor.rebuild(self.tree, variant, self.built)
            self._is_stale = False
        self.state, run = variant, SuiteRun()
        selection = replace(selection, explained=False, checks_types=False)
        for environment, warm in zip(self.built, self.warm, strict=True):
            means = self.executor, environment, self.environments
            run |= await run_environment(*means, variant, selection, self.tree, warm)
        return run

    async def load(self, path: str, seconds: float) -> None:
        """One file of the last variant, with no test runner, if it can be loaded so."""
        for environment in (e for e in self.built if e.owns(path)):
            if (ecosystem := ecosystem_for(environment.language)).can_load(path):
                argv, env = ecosystem.load_command(environment, self.state, self.root, path)
                await self.executor.run(self.tree, environment, argv, seconds=seconds, env=env)


@asynccontextmanager
async def workbench(
    executor: Executor, environments: Sequence[Environment], state: Snapshot, tests: Collection[str]
) -> AsyncIterator[Workbench]:
    """For the test files that are named."""
    built = [e for e in environments if any(map(e.holds, tests))]
    async with executor.copy(state, built, for_tests=True) as tree, AsyncExitStack() as stack:
        warm = [WarmProcess(await stack.enter_async_context(executor.folder())) for _ in built]
        for process in warm:
            stack.push_async_callback(process.aclose)
        yield Workbench(executor, environments, built, warm, tree, state)
