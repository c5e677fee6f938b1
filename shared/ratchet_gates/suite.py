"""The tests' gate: the suite as the base wrote it, and then as the patch ships it."""

from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from ratchet.concurrency import beside, off_loop, together
from ratchet.contracts.card import Card
from ratchet.contracts.findings import ChangedExpectation
from ratchet_ecosystems.base.causes import lacks_an_install_script
from ratchet_ecosystems.base.results import Result, SuiteRun, concerns, selects
from ratchet_gates.baseline.compare import Expectations
from ratchet_gates.baseline.measure import Baseline
from ratchet_gates.baseline.sight import unshared
from ratchet_gates.limits.tool_config import Setting
from ratchet_gates.old_tests.expectations import OldTests, one_for_each_test
from ratchet_gates.testing.flakes import Flakes
from ratchet_gates.testing.impact import first_tests
from ratchet_gates.testing.split import code_half
from ratchet_repo.graph.index import Graph
from ratchet_repo.projects.file_roles import matches
from ratchet_repo.snapshot import Snapshot

Run = Callable[[Snapshot, Collection[str] | None, Collection[str] | None], Awaitable[SuiteRun]]


class Tested(NamedTuple):
    """What the tests say of one state."""

    red: list[Result]
    bases: SuiteRun
    patchs: SuiteRun
    is_whole: bool
    flaky: Sequence[str] = ()
    changed: tuple[ChangedExpectation, ...] = ()
    unsettled: Sequence[Result] = ()  # Red, perhaps only under the base's commands.


@dataclass(frozen=True)
class Suite:
    """One state's tests."""

    card: Card
    baseline: Baseline
    graph: Graph
    flakes: Flakes
    run: Run
    state: Snapshot
    test_files: Sequence[str]  # Those that the patch changes.
    settings: Sequence[Setting] = field(default=())
    has_own_dependencies: bool = False

    async def test(self, on_start: Callable[[], object]) -> Tested:
        """Also without the patch's tests, which could otherwise rig the others as they load.

        The runs take the cores in the order in which they are started here.
        """
        has_own_tests, first = bool(self._edits or self.test_files), await off_loop(self._first)
        async with (
            beside(self._broken_among(first)) as early,
            beside(self._run_bases_tests()) as of_the_base,
            beside(self._run_as_shipped(True) if has_own_tests else _nothing()) as in_whole,
        ):
            on_start()
            if found := await early:
                return found
            bases, red = await of_the_base
            tested, is_whole = Tested(red, bases, SuiteRun(), True), self._may_rewrite or not red
            if has_own_tests and (self._may_rewrite or not _halted(red)):
                if not is_whole:
                    in_whole.cancel()
                shipped = await (in_whole if is_whole else self._run_as_shipped(False))
                tested = await self._as_shipped(tested, shipped, is_whole)
        red = tested.red
        if not _halted(red):
            red = [*red, *self._expected.unmet(bases | tested.patchs)]
        if self.has_own_dependencies:  # With their scripts off: these are blind spots.
            red = [result for result in red if not lacks_an_install_script(result)]
        red, flaky = await self._sifted(red)
        return tested._replace(red=red, flaky=flaky)

    @cached_property
    def _expected(self) -> Expectations:
        return Expectations(self.baseline.tests, self.card.tests)

    @cached_property
    def _code(self) -> Snapshot:
        return code_half(self.state, self._is_withheld)

    @cached_property
    def _edits(self) -> list[str]:
        changes = self.state.changes
        return [
            path for path, data in changes.items() if self._code.changes.get(path, b"?") != data
        ]

    @property
    def _may_rewrite(self) -> bool:
        """Whether a test that fails as the base wrote it could be the patch's to answer for."""
        return any(self.state.base.has(p) or not self.baseline.holds_tests(p) for p in self._edits)

    def _is_withheld(self, path: str) -> bool:
        """What the card's own tests are allowed to lean on stays in."""
        is_named = matches(self.card.allow_test_changes, path) and bool(self.card.tests)
        is_released = is_named and not self.baseline.holds_tests(path)
        is_setting = any(setting.path == path for setting in self.settings)
        return is_setting or (self.baseline.is_test(path) and not is_released)

    def _first(self) -> list[Result]:
        before = self.baseline.tests
        if before.having("unimported") or (self._may_rewrite and self.settings):
            return []
        return first_tests(before, self.card.tests, self.graph, self._code)

    async def _broken_among(self, first: Sequence[Result]) -> Tested | None:
        """Where the patch may rewrite old tests, only one that fails as it ships them is sure."""
        if not first:
            return None
        state = self.state if self._may_rewrite else self._code
        files = {result.path for result in first if state.has(result.path)}
        run = await self.run(state, files, sorted(result.id for result in first))
        red = self._expected.regressions(run, lambda _: False)
        if self._may_rewrite:
            red = [result for result in red if self.baseline.tests.passed(result.id)]
        # A test may lean on another that was left out, and then fails on the base too.
        suspects = {result.id for result in red if self._may_be_flaky(result)}
        sound, (red, _) = await together(
            self.flakes.rerun(state.base, suspects, 0), self._sifted(red)
        )
        red = [result for result in red if result.id in sound or result.id not in suspects]
        return Tested(red, run, SuiteRun(), False) if red else None

    async def _run_bases_tests(self) -> tuple[SuiteRun, list[Result]]:
        code = self._code
        if not (code.changes or self.has_own_dependencies or self.card.tests):
            return self.baseline.tests, []
        run = await self.run(code, None, None)
        if self.baseline.outside_suite:
            run |= await self.run(code, self.baseline.outside_suite, None)
        return run, self._expected.regressions(run, lambda _: True)

    async def _as_shipped(self, tested: Tested, shipped: SuiteRun, is_whole: bool) -> Tested:
        settings = [setting.path for setting in self.settings]
        old = OldTests(
            self.card, self.baseline, self.graph, self.state, self._edits, settings, shipped
        )
        patchs = self._patchs_own(shipped)
        # One that failed already may still be made to pass, or be removed, by the tests alone.
        bent = [
            result
            for result in tested.bases.having("failed")
            if is_whole and self.baseline.tests.failed(result.id) and not shipped.failed(result.id)
        ]
        fates = {r.id: (r, old.rewritten(r)) for r in (*bent, *tested.red)}
        is_halted = _halted(shipped.red)
        red = [r for r, fate in fates.values() if (is_halted or not fate) and r in tested.red]
        changed = [fate for _, fate in fates.values() if fate and not is_halted]
        # A new test can break or switch off the old ones.
        now = (
            self._expected.regressions(shipped, lambda r: self._is_in_suite(r.path))
            if is_whole
            else []
        )
        lost = [r for r in now if r.is_absent and old.is_edited(r)]
        new = [r for r in now if not (r.is_absent and (old.is_edited(r) or r.id in fates))]
        new = unshared([*new, *self._expected.of_the_patchs_tests(patchs)], self.baseline)
        new = [result for result in new if not self._failed_before_its_move(result)]
        changed += await off_loop(
            lambda: [*old.dropped([r for r in lost if r.id not in fates]), *old.weakened()]
        )
        is_followed = not any(setting.gives_commands for setting in self.settings)
        unsettled = [r for r in new if not (is_followed or concerns(self.card.tests, r))]
        return tested._replace(
            red=[*red, *(result for result in new if is_followed or result not in unsettled)],
            patchs=patchs,
            changed=one_for_each_test(changed),
            unsettled=unsettled,
        )

    def _failed_before_its_move(self, result: Result) -> bool:
        old = self.state.moves.get(result.path)
        return bool(old) and self.baseline.tests.failed(f"{old}{result.id[len(result.path) :]}")

    def _patchs_own(self, shipped: SuiteRun) -> SuiteRun:
        """Any test may read a changed fixture, and one file may inherit another's tests."""
        support = [p for p in self._edits if self.baseline.is_test(p) and p not in self.test_files]
        if any(map(self.state.has, support)):
            return shipped
        ours = {*self.test_files, *self.graph.users_of(self.test_files)}
        return shipped.keeping(lambda r: r.path in ours or concerns(ours, r) or _halted([r]))

    async def _run_as_shipped(self, everything: bool) -> SuiteRun:
        run = await self.run(self.state, None, None) if everything else SuiteRun()
        results = run.results.values()
        left = [f for f in self.test_files if not any(concerns([f], r) for r in results)]
        if left and not _halted(run.red):
            run |= await self.run(self.state, left, None)
        return run

    async def _sifted(self, red: list[Result]) -> tuple[list[Result], list[str]]:
        """Reruns are not worth their time while something else is certainly wrong."""
        red = list({result.id: result for result in red}.values())
        if red and all(map(self._may_be_flaky, red)):
            return await self.flakes.sift(self.state, red)
        return red, []

    def _may_be_flaky(self, result: Result) -> bool:
        is_new = result.status == "failed" and self.baseline.tests.passed(result.id)
        return is_new and not result.is_absent and result.id not in self.card.tests

    def _is_in_suite(self, path: str) -> bool:
        return not any(selects(outside, path) for outside in self.baseline.outside_suite)


async def _nothing() -> SuiteRun:
    return SuiteRun()


def _halted(red: Sequence[Result]) -> bool:
    return any(result.status in ("hung", "crashed") for result in red)
