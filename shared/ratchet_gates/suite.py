"""The tests' gate: the suite as the base wrote it, and then as the patch ships it."""

from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from ratchet.concurrency import off_loop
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

    async def test(self) -> Tested:
        """First without the patch's tests, which could otherwise rig the others as they load."""
        bases, is_whole, red = await self._run_bases_tests()
        tested = Tested(red, bases, SuiteRun(), is_whole)
        if (self._edits or self.test_files) and (self._may_rewrite or not _halted(red)):
            tested = await self._as_shipped(tested)
        red = tested.red
        if not _halted(red):
            red = [*red, *self._expected.unmet(bases | tested.patchs)]
        if self.has_own_dependencies and is_whole:  # With their scripts off: these are blind spots.
            red = [result for result in red if not lacks_an_install_script(result)]
        red, flaky = await self._sifted(red) if is_whole else (red, [])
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

    async def _run_bases_tests(self) -> tuple[SuiteRun, bool, list[Result]]:
        before, code = self.baseline.tests, self._code
        first = await off_loop(first_tests, before, self.card.tests, self.graph, code.changes)
        if first and not (before.having("unimported") or self._may_rewrite):
            run = await self.run(code, {r.path for r in first}, sorted(r.id for r in first))
            if red := (await self._sifted(self._expected.regressions(run, lambda _: False)))[0]:
                return run, False, red
        if code.changes or self.has_own_dependencies or self.card.tests:
            run = await self.run(code, None, None)
        else:
            return before, True, []
        if self.baseline.outside_suite:
            run |= await self.run(code, self.baseline.outside_suite, None)
        return run, True, self._expected.regressions(run, lambda _: True)

    async def _as_shipped(self, tested: Tested) -> Tested:
        is_whole = self._may_rewrite or not tested.red
        shipped = await self._run_as_shipped(is_whole)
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


def _halted(red: Sequence[Result]) -> bool:
    return any(result.status in ("hung", "crashed") for result in red)
