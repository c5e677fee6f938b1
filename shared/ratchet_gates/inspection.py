"""Puts one state of the code through the gates."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property

from ratchet.concurrency import off_loop, together
from ratchet.contracts.card import Card
from ratchet.contracts.findings import BlindSpot, Diagnostic, Gate, Stage
from ratchet.settings.load import agent_home
from ratchet_ecosystems.base.causes import lacks_an_install_script
from ratchet_ecosystems.base.checker import ToolFailed
from ratchet_ecosystems.base.environment import Environment
from ratchet_ecosystems.base.executor import Executor
from ratchet_ecosystems.base.install import Installer
from ratchet_ecosystems.base.results import Result, SuiteRun, concerns, file_of, selects
from ratchet_ecosystems.base.runner import Selection
from ratchet_ecosystems.registry import ecosystem_for
from ratchet_gates.baseline.blind_spots import as_spots, stopped
from ratchet_gates.baseline.compare import Expectations, new_diagnostics
from ratchet_gates.baseline.measure import Baseline, Reading
from ratchet_gates.baseline.sight import require_sight, unshared
from ratchet_gates.boundaries.imports import boundary_errors
from ratchet_gates.limits.card import breaches
from ratchet_gates.schemas import check_contracts
from ratchet_gates.smoke import smoke_errors, untested_modules
from ratchet_gates.syntax import syntax_errors
from ratchet_gates.testing.flakes import Flakes
from ratchet_gates.testing.impact import first_tests
from ratchet_gates.testing.run import run_tests
from ratchet_gates.testing.split import code_half, inline_test_lines
from ratchet_repo.graph.index import Graph
from ratchet_repo.projects.file_roles import matches
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.languages import family_of
from ratchet_sandbox.protocol import Tree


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

    @property
    def tests(self) -> SuiteRun:
        return (self.bases_tests | self.patchs_tests).keeping(lambda r: r.id not in self.flaky)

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
        return Flakes(self.run, self.executor.settings.reruns)

    @property
    def _expectations(self) -> Expectations:
        return Expectations(self.baseline.tests, self.card.tests)

    def inspect_base(self) -> Inspection:
        """What stands between the unchanged code and the card."""
        tests = self.baseline.tests
        red = [result for result in tests.red if concerns(self.card.tests, result)]
        errors = _diagnostics([*red, *self._expectations.unmet(tests)])
        return Inspection(errors, bases_tests=tests)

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

    async def inspect(self, state: Snapshot) -> Inspection:
        if problems := breaches(self.card, self.baseline, state):
            return Inspection(
                tuple(Diagnostic(gate="limits", rule="", message=p) for p in problems)
            )
        self.baseline.require_tools(state.changes)
        if unparsed := await syntax_errors(self.executor, self.baseline, state):
            return Inspection(tuple(unparsed), ("syntax",))
        read, tested = await together(self._read(state), self._test(state))
        if read.stage == Stage.UNPARSED:  # The rest is only its echo.
            return Inspection(tuple(e for e in read.errors if e.gate == "syntax"), ("syntax",))
        require_sight(self.baseline, self.card, tested.tests)
        return replace(
            tested,
            errors=(*tested.errors, *read.errors),
            gates_run=tuple(dict.fromkeys(("syntax", *read.gates_run, *tested.gates_run))),
            not_checked=read.not_checked,
        )

    async def run(
        self,
        state: Snapshot,
        files: Collection[str] | None = None,
        only: Collection[str] | None = None,
        trace: Mapping[str, Sequence[int] | None] | None = None,
        explained: bool = True,
    ) -> SuiteRun:
        """Run tests with deadlines scaled from their times on the base, so a hang shows soon."""
        before, settings = self.baseline.tests, self.executor.settings
        slowdown = 5 if trace is None else 25
        slowest = max((result.seconds for result in before.having("passed")), default=0)
        per_test = min(settings.test_timeout, 10 + slowdown * slowest)
        in_all = min(settings.gate_timeout, 3 * per_test + slowdown * before.seconds)
        stop_at_hang = not before.having("hung")
        explained = explained and trace is None
        selection = Selection(per_test, in_all, files, only, trace, stop_at_hang, explained)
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

    async def _read(self, state: Snapshot) -> Inspection:
        """The gates that do not run the tests."""
        baseline, errors = self.baseline, list[Diagnostic]()
        gates: list[Gate] = [reading.checker.gate for reading in baseline.readings]
        errors += await self._build(state)
        if baseline.readings:
            async with self.executor.copy(state, self.environments(state)) as tree:
                for reading in baseline.readings:
                    found = await self._recheck(reading, tree, state)
                    errors += [error for error in found if error not in errors] if errors else found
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
            (*errors, *contracts.errors), tuple(gates), not_checked=tuple(contracts.not_checked)
        )

    async def _build(self, state: Snapshot) -> list[Diagnostic]:
        steps = await self.executor.build(state, self.environments(state))
        tried = {str(step) for before in self.baseline.environments for step in before.build}
        working = tried.difference(self.baseline.broken_steps)
        return [
            Diagnostic(
                gate="types",
                rule="compile",
                message=f"{step} works on the base, but now fails: {built.failure}",
            )
            for step, built in steps.items()
            if built.failure and str(step) in working
        ]

    async def _recheck(self, reading: Reading, tree: Tree, state: Snapshot) -> list[Diagnostic]:
        checker = reading.checker
        environment = self.environments(state)[
            self.baseline.environments.index(reading.environment)
        ]
        try:
            found = await checker.check(self.executor, tree, environment, state.base)
        except ToolFailed as failure:
            message = f"{checker.name} works on the base, but now fails: {failure}"
            return [Diagnostic(gate=checker.gate, rule="tool", message=message)]
        # What a build has made is not held to a style.
        found = [d for d in found if d.gate == "types" or not d.path or state.has(d.path)]
        return new_diagnostics(reading.diagnostics, found, cache(state.changed_lines))

    async def _test(self, state: Snapshot) -> Inspection:
        """First without the patch's tests, which could otherwise rig the others as they load."""
        code, expected = code_half(state, self._is_withheld), self._expectations
        bases, whole_suite, red = await self._run_bases_tests(state, code)
        patchs = SuiteRun()
        test_files = self.test_files_in(state)
        if not _halted(red) and (code != state or test_files):
            shipped = await self._run_as_shipped(state, test_files, everything=not red)
            ours = [*test_files, *filter(self.baseline.is_test, state.edited)]
            patchs = shipped.keeping(lambda result: concerns(ours, result) or _halted([result]))
            if not red:  # A new test can break or switch off the old ones.
                red = self._regressions(shipped, state, lambda r: self._is_in_suite(r.path))
                red = unshared(red, self.baseline)
            red += unshared(expected.of_the_patchs_tests(patchs), self.baseline)
            red += expected.bent(bases, patchs, self._may_change)
        if not _halted(red):
            red += expected.unmet(bases | patchs)
        if self.installed and whole_suite:  # With their scripts off, so these are blind spots.
            red = [result for result in red if not lacks_an_install_script(result)]
        red, flaky = await self._sifted(state, red) if whole_suite else (red, [])
        gates: tuple[Gate, ...] = ("tests",) if (bases | patchs).results else ()
        return Inspection(_diagnostics(red), gates, bases, patchs, whole_suite, tuple(flaky))

    async def _run_bases_tests(
        self, state: Snapshot, code: Snapshot
    ) -> tuple[SuiteRun, bool, list[Result]]:
        before = self.baseline.tests
        first = await off_loop(first_tests, before, self.card.tests, self.graph, code.changes)
        if first and not before.having("unimported"):
            ids = {result.id for result in first}
            run = await self.run(code, {result.path for result in first}, sorted(ids))
            red = self._regressions(run, state, lambda result: result.id in ids)
            if red := (await self._sifted(state, red))[0]:
                return run, False, red
        run = await self.run(code)
        if self.baseline.outside_suite:
            run |= await self.run(code, self.baseline.outside_suite)
        return run, True, self._regressions(run, state, lambda _: True)

    async def _sifted(self, state: Snapshot, red: list[Result]) -> tuple[list[Result], list[str]]:
        """Reruns are not worth their time while something else is certainly wrong."""
        red = list({result.id: result for result in red}.values())
        if red and all(map(self._may_be_flaky, red)):
            return await self.flakes.sift(state, red)
        return red, []

    async def _run_as_shipped(
        self, state: Snapshot, files: list[str], everything: bool
    ) -> SuiteRun:
        run = await self.run(state) if everything else SuiteRun()
        results = run.results.values()
        left = [f for f in files if not any(concerns([f], r) for r in results)]
        if left and not _halted(run.red):
            run |= await self.run(state, left)
        return run

    def _is_withheld(self, path: str) -> bool:
        is_released = self._may_change(path) and not self.baseline.holds_tests(path)
        return self.baseline.is_test(path) and not is_released

    def _may_change(self, path: str) -> bool:
        return matches(self.card.allow_test_changes, path)

    def _may_be_flaky(self, result: Result) -> bool:
        is_new = result.status == "failed" and self.baseline.tests.passed(result.id)
        return is_new and not result.is_absent and result.id not in self.card.tests

    def _is_in_suite(self, path: str) -> bool:
        return not any(selects(outside, path) for outside in self.baseline.outside_suite)

    def _regressions(
        self, run: SuiteRun, state: Snapshot, ran: Callable[[Result], bool]
    ) -> list[Result]:
        def released(path: str) -> bool:
            return path in state.changes and self._may_change(path)

        return self._expectations.of_the_bases_tests(run, released, ran)


def _halted(red: Sequence[Result]) -> bool:
    return any(result.status in ("hung", "crashed") for result in red)


def _diagnostics(red: Sequence[Result]) -> tuple[Diagnostic, ...]:
    return tuple({result.id: result.as_diagnostic() for result in red}.values())
