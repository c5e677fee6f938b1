"""Puts one state of the code through the gates."""

import asyncio
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from ratchet.concurrency import cores, off_loop, together
from ratchet.contracts.card import Card
from ratchet.contracts.findings import BlindSpot, ChangedExpectation, Diagnostic, Gate, Stage
from ratchet.settings.load import agent_home
from ratchet_ecosystems.base.environment import Environment
from ratchet_ecosystems.base.executor import Executor
from ratchet_ecosystems.base.install import Installer
from ratchet_ecosystems.base.results import Result, SuiteRun, concerns, file_of
from ratchet_ecosystems.base.runner import Selection
from ratchet_ecosystems.registry import ecosystem_for
from ratchet_gates.baseline.blind_spots import as_spots, stopped
from ratchet_gates.baseline.compare import Expectations
from ratchet_gates.baseline.measure import Baseline
from ratchet_gates.baseline.sight import require_sight
from ratchet_gates.boundaries.imports import boundary_errors
from ratchet_gates.checkers import Checkers
from ratchet_gates.limits.card import refusals
from ratchet_gates.limits.tool_config import Setting, changed_settings
from ratchet_gates.schemas import check_contracts
from ratchet_gates.smoke import smoke_errors, untested_modules
from ratchet_gates.suite import Suite
from ratchet_gates.syntax import syntax_errors
from ratchet_gates.testing.flakes import Flakes
from ratchet_gates.testing.run import run_tests
from ratchet_gates.testing.split import inline_test_lines
from ratchet_gates.testing.volatile_ids import SteadyIds
from ratchet_repo.graph.index import Graph
from ratchet_repo.paths import folders_above, name_of
from ratchet_repo.projects.file_roles import matches
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.languages import family_of


@dataclass(frozen=True)
class Inspection:
    """What the gates found in one state."""

    errors: tuple[Diagnostic, ...]
    gates_run: tuple[Gate, ...] = ()
    bases_tests: SuiteRun = field(default_factory=SuiteRun)  # As the base wrote them.
    patchs_tests: SuiteRun = field(default_factory=SuiteRun)  # In the files that it changes.
    whole_suite: bool = False
    flaky: tuple[str, ...] = ()
    not_checked: tuple[str, ...] = ()
    changed_expectations: tuple[ChangedExpectation, ...] = ()
    unsettled: tuple[Diagnostic, ...] = ()  # Errors, unless the patch's own settings are right.
    mended: tuple[Diagnostic, ...] = ()  # What checkers find on the base alone.

    @property
    def tests(self) -> SuiteRun:
        gone = {*self.flaky, *(changed.test for changed in self.changed_expectations)}
        answered = self.bases_tests.keeping(lambda r: not (gone and r.is_red and concerns(gone, r)))
        return (answered | self.patchs_tests).keeping(lambda result: result.id not in self.flaky)

    @property
    def hang(self) -> bool:
        return any(error.rule == "hung" for error in self.errors)

    @property
    def stage(self) -> Stage:
        rules = {error.rule for error in self.errors if error.gate == "tests"}
        if any(error.gate == "syntax" for error in self.errors):
            return Stage.UNPARSED
        if rules & {"hung", "crashed"}:
            return Stage.HALTED
        return Stage.UNIMPORTED if "unimported" in rules else Stage.RAN


@dataclass(frozen=True)
class Gates:
    """Inspects states of the code against one baseline and one card."""

    executor: Executor
    baseline: Baseline
    card: Card
    excused: Collection[str] = field(default=(), kw_only=True)  # Tests that are taken not to exist.
    installer: Installer | None = field(default=None, kw_only=True)  # For a patch's dependencies.
    # With those, in the order of the baseline's.
    installed: Sequence[Environment] = field(default=(), kw_only=True)

    @cached_property
    def graph(self) -> Graph:
        return Graph(self.baseline.base, agent_home() / "cache")

    @cached_property
    def flakes(self) -> Flakes:
        return Flakes(self.run, self.executor.settings.reruns, self.baseline.reruns)

    @cached_property
    def room(self) -> int:
        """How many runs of tests may go on at once. With no sandbox they would share ports."""
        ecosystems = (ecosystem_for(package.language) for package in self.baseline.environments)
        is_shared = self.executor.sandbox.name == "none" or any(e.shares_builds for e in ecosystems)
        return 1 if is_shared else cores()

    @cached_property
    def _turns(self) -> asyncio.Semaphore:
        return asyncio.Semaphore(self.room)

    @cached_property
    def _ids(self) -> SteadyIds:
        ids = SteadyIds(self._run)
        ids.learn(self.baseline.base, self.baseline.tests)
        return ids

    def inspect_base(self) -> Inspection:
        """What stands between the unchanged code and the card."""
        tests = self.baseline.tests
        red = [result for result in tests.red if concerns(self.card.tests, result)]
        errors = _diagnostics([*red, *Expectations(tests, self.card.tests).unmet(tests)])
        return Inspection((*errors, *self.owed), bases_tests=tests)

    @cached_property
    def owed(self) -> list[Diagnostic]:
        """The base's findings that the card asks to have mended: those that it names, or all."""
        card, found = self.card, (d for r in self.baseline.readings for d in r.diagnostics)
        scope = card.allowed_paths or ["**"]
        ours = [d for d in found if d.gate in card.mend and matches(scope, d.path or ".")]
        words = set(re.findall(r"[\w./-]*\w", card.wording))
        places = [d for d in ours if words & {d.path, name_of(d.path), *folders_above(d.path)}]
        return [d for d in places or ours if d.rule in words] or places or ours

    def blind_spots(self, inspection: Inspection) -> list[BlindSpot]:
        """The base's that a patch has not mended, and its own tests that share their causes."""
        baseline, tests = self.baseline, inspection.tests
        if not inspection.whole_suite:
            return baseline.blind_spots
        blamed, ran = (
            {error.test for error in inspection.errors},
            {r.path for r in tests.results.values() if r.status != "skipped"},
        )
        still = stopped(tests.keeping(lambda result: result.id not in blamed), baseline.base)
        return [*as_spots(still), *(spot for spot in baseline.uncollected if spot.path not in ran)]

    def environments(self, state: Snapshot) -> Sequence[Environment]:
        return self.installed if self.installed and state.changes else self.baseline.environments

    def settings_in(self, state: Snapshot) -> list[Setting]:
        """The changes to the gates' configuration that the card does not allow."""
        found = changed_settings(self.baseline.environments, state)
        return [one for one in found if not matches(self.card.allow_test_changes, one.path)]

    async def inspect(
        self, state: Snapshot, on_start: Callable[[], object] = lambda: None
    ) -> Inspection:
        """`on_start` is called once the state's code may be run."""
        if problems := refusals(self.card, self.baseline.is_test, state):
            return Inspection(
                tuple(Diagnostic(gate="limits", rule="", message=p) for p in problems)
            )
        self.baseline.require_tools(state.changes)
        if unparsed := await syntax_errors(self.executor, self.baseline, state):
            return Inspection(tuple(unparsed), ("syntax",))
        settings = await off_loop(self.settings_in, state)
        testing = self._test(state, settings, on_start)
        read, tested = await together(self._read(state, settings), testing)
        if read.stage == Stage.UNPARSED:  # The rest is only its echo.
            return Inspection(tuple(e for e in read.errors if e.gate == "syntax"), ("syntax",))
        require_sight(self.baseline, self.card, tested.tests)
        return replace(
            tested,
            errors=(*tested.errors, *read.errors),
            gates_run=tuple(dict.fromkeys(("syntax", *read.gates_run, *tested.gates_run))),
            not_checked=read.not_checked,
            unsettled=(*tested.unsettled, *read.unsettled),
            mended=read.mended,
        )

    async def run(
        self,
        state: Snapshot,
        files: Collection[str] | None = None,
        only: Collection[str] | None = None,
        trace: Mapping[str, Sequence[int] | None] | None = None,
        explained: bool = True,
    ) -> SuiteRun:
        """A test has the same id in every run, even if its runner gives it another each time."""
        if only is not None and not self._ids.has_any(state, only):
            return await self._run(state, files, only, trace, explained)
        run = await self._ids.steadied(state, await self._run(state, files, None, trace, explained))
        return run if only is None else run.keeping(lambda result: concerns(only, result))

    async def _run(
        self,
        state: Snapshot,
        files: Collection[str] | None = None,
        only: Collection[str] | None = None,
        trace: Mapping[str, Sequence[int] | None] | None = None,
        explained: bool = True,
    ) -> SuiteRun:
        """With deadlines scaled from the tests' times on the base, so that a hang shows soon."""
        before, settings = self.baseline.tests, self.executor.settings
        slowdown = 5 if trace is None else 25
        slowest = max((result.seconds for result in before.having("passed")), default=0)
        per_test = min(settings.test_timeout, 10 + slowdown * slowest)
        in_all = min(settings.gate_timeout, 3 * per_test + slowdown * before.seconds)
        stop_at_hang = not before.having("hung")
        explained = explained and trace is None
        selection = Selection(per_test, in_all, files, only, trace, stop_at_hang, explained)
        async with self._turns:
            run = await run_tests(self.executor, self.environments(state), state, selection)
        return run.keeping(lambda result: result.id not in self.excused) if self.excused else run

    def test_files_in(self, state: Snapshot) -> list[str]:
        named = {file_of(selector) for selector in self.card.tests}
        return [
            path
            for path in state.edited
            if self.baseline.holds_tests(path)
            or (path in named and ecosystem_for(family_of(path)).runs_named_files)
            or inline_test_lines(state, path) != inline_test_lines(state.base, path)
        ]

    async def _read(self, state: Snapshot, changed: Sequence[Setting]) -> Inspection:
        """The gates that do not run the tests."""
        baseline, withheld = self.baseline, {setting.path for setting in changed}
        gates: list[Gate] = [reading.checker.gate for reading in baseline.readings]
        checkers = Checkers(self.executor, baseline, self.environments(state))
        found, mended, waived = await checkers.check(state.only(lambda path: path not in withheld))
        errors = list(found)
        if found and changed:  # Only what the patch's own settings find too is surely wrong.
            is_followed = not any(setting.gives_commands for setting in changed)
            again = (await checkers.check(state)).new if is_followed else []
            errors = [error for error in found if error in again]
        unsettled = tuple(error for error in found if error not in errors) if changed else ()
        if any(untested_modules(baseline, state)):
            gates.append("smoke")
            errors += await smoke_errors(self.executor, baseline, state)
        settings, trusted = self.executor.settings, self.executor.configured(state.base)
        if any(map(family_of, state.changes)):
            gates.append("boundaries")
            errors += await off_loop(
                boundary_errors, settings, trusted, baseline, self.graph, state
            )
        contracts = await off_loop(check_contracts, self.card, settings, baseline.is_test, state)
        gates += ["schema"] if contracts.has_checked else []
        return Inspection(
            (*errors, *(d for d in self.owed if d not in mended), *contracts.errors),
            tuple(gates),
            not_checked=(*waived, *contracts.not_checked),
            unsettled=unsettled,
            mended=tuple(mended),
        )

    async def _test(
        self, state: Snapshot, changed: Sequence[Setting], on_start: Callable[[], object]
    ) -> Inspection:
        is_installed = self.environments(state) != self.baseline.environments
        means = self.card, self.baseline, self.graph, self.flakes, self.run
        suite = Suite(*means, state, self.test_files_in(state), changed, is_installed)
        tested = await suite.test(on_start)
        return Inspection(
            errors=_diagnostics(tested.red),
            gates_run=("tests",) if (tested.bases | tested.patchs).results else (),
            bases_tests=tested.bases,
            patchs_tests=tested.patchs,
            whole_suite=tested.is_whole,
            flaky=tuple(tested.flaky),
            changed_expectations=tested.changed,
            unsettled=_diagnostics(tested.unsettled),
        )


def _diagnostics(red: Sequence[Result]) -> tuple[Diagnostic, ...]:
    return tuple({result.id: result.as_diagnostic() for result in red}.values())
