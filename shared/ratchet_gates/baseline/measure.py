"""What the repository's tools say about the base, before anything is changed."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from ratchet.concurrency import off_loop, together
from ratchet.contracts.card import Card
from ratchet.contracts.findings import BlindSpot, Diagnostic
from ratchet.errors import EnvironmentFault
from ratchet.storage import remove_tree
from ratchet_ecosystems.base.causes import cure_for
from ratchet_ecosystems.base.checker import Checker, ToolFailed
from ratchet_ecosystems.base.environment import Environment
from ratchet_ecosystems.base.executor import Executor
from ratchet_ecosystems.base.results import Result, SuiteRun, concerns, file_of
from ratchet_ecosystems.base.runner import Selection
from ratchet_ecosystems.registry import (
    Additions,
    checkers_of,
    ecosystem_for,
    missing_modules,
    missing_runner,
    runners_of,
)
from ratchet_gates.baseline.blind_spots import as_spots, stopped, uncollected
from ratchet_gates.baseline.mend import Mender
from ratchet_gates.baseline.store import BaselineStore, Measurement
from ratchet_gates.testing.flakes import Reruns
from ratchet_gates.testing.run import run_environment, run_tests
from ratchet_repo.file_names import is_prose
from ratchet_repo.projects.file_roles import is_test, is_test_module
from ratchet_repo.projects.requirements import declared_names, providers_of
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.languages import family_of, syntax_of


@dataclass(frozen=True)
class Reading:
    """One checker's diagnostics for one project."""

    checker: Checker
    environment: Environment
    diagnostics: Sequence[Diagnostic]


@dataclass(frozen=True)
class Baseline:
    """The base, with its projects and what their tools say of it."""

    base: Snapshot
    environments: Sequence[Environment]
    readings: Sequence[Reading]
    tests: SuiteRun
    outside_suite: frozenset[str]  # The card's test files that the runner does not collect.
    not_checked: Sequence[str]
    broken_steps: Collection[str] = ()  # The build steps that fail.
    additions: Additions = field(default_factory=dict)
    reruns: Reruns = field(default_factory=Reruns, compare=False)

    @cached_property
    def stopped(self) -> list[tuple[Result, str]]:
        return stopped(self.tests, self.base)

    @cached_property
    def uncollected(self) -> list[BlindSpot]:
        return list(uncollected(self.tests, self.base, self.environments))

    @property
    def blind_spots(self) -> list[BlindSpot]:
        return [*as_spots(self.stopped), *self.uncollected]

    @cached_property
    def collected_files(self) -> frozenset[str]:
        return frozenset(result.path for result in self.tests.results.values())

    @cached_property
    def _test_files(self) -> frozenset[str]:
        return frozenset(file_of(test) for test in self.tests.results if _has_own_file(test))

    def holds_tests(self, path: str) -> bool:
        """Whether the runner collects it for its own sake: doctests do not make source a test."""
        return is_test_module(path) or path in self._test_files

    def is_test(self, path: str) -> bool:
        is_ours = path in self._for_tests if self.base.has(path) else is_test(self.base, path)
        return is_ours or path in self._test_files

    @cached_property
    def _for_tests(self) -> set[str]:
        base = self.base
        return base.recalled("for tests", lambda: {p for p in base.paths if is_test(base, p)})

    def environment_of(self, path: str) -> Environment | None:
        """The innermost project of the file's language."""
        owners = (
            environment
            for environment in self.environments
            if environment.language and environment.owns(path)
        )
        return max(owners, key=lambda environment: len(environment.folder), default=None)

    def require_tools(self, paths: Iterable[str]) -> None:
        """A project that cannot run matters once one of its files does."""
        for path in filter(family_of, paths):
            own = (
                environment
                for environment in self.environments
                if not environment.language and environment.holds(path)
            )
            for environment in filter(None, (self.environment_of(path), *own)):
                fault = environment.fault or (
                    missing_runner(environment) if self.holds_tests(path) else ""
                )
                if fault:
                    raise EnvironmentFault(fault)


def _has_own_file(test: str) -> bool:
    path = file_of(test)
    return is_prose(path) or syntax_of(path).tests.makes_a_test_file(test)


async def measure_baseline(
    executor: Executor,
    environments: Sequence[Environment],
    base: Snapshot,
    card: Card,
    mender: Mender | None = None,
    is_needed: bool = True,
) -> Baseline:
    """Unless `is_needed` is off, it is a fault if no package's tests can be run."""
    store = await off_loop(BaselineStore.open, executor, environments, base)
    measured = await off_loop(store.restore)
    if measured is None:
        measured, tried = await _measure(executor, environments, base, mender)
        if tried != environments:
            environments, store = tried, await off_loop(BaselineStore.open, executor, tried, base)
        await off_loop(store.keep, measured)
    environments = [
        replace(
            environment,
            fault=environment.fault
            or fault
            or _missing_dependency(environment, measured, card, base),
        )
        for environment, fault in zip(environments, measured.faults, strict=True)
    ]
    readings = [
        Reading(checker, environment, found)
        for environment, by_tool in zip(environments, measured.diagnostics, strict=True)
        for checker in checkers_of(environment)
        if (found := by_tool.get(checker.name)) is not None
    ]
    gaps = [
        *measured.not_checked,
        *dict.fromkeys(lapse for environment in environments for lapse in environment.not_checked),
        *(f"{s.label(s.language or 'commands')}: {s.fault}" for s in environments if s.fault),
    ]
    # Then a patch could sway the reruns on the base, so they must not reach a later run.
    is_exposed = any(runner.reads_cache for one in environments for runner in runners_of(one))
    baseline = Baseline(
        base,
        environments,
        readings,
        measured.tests,
        frozenset(),
        gaps,
        measured.broken_steps,
        mender.additions if mender else {},
        Reruns() if is_exposed else await off_loop(store.reruns),
    )
    if is_needed and not baseline.tests.having("passed", "failed"):
        for environment in (
            environment
            for environment in environments
            if environment.fault and environment.has_tests
        ):
            raise EnvironmentFault(environment.fault)
    return await _with_the_cards_tests(executor, baseline, card)


async def _with_the_cards_tests(executor: Executor, baseline: Baseline, card: Card) -> Baseline:
    named = {file_of(selector).rstrip("/") for selector in card.tests}
    baseline.require_tools(named)
    outside = frozenset(
        path
        for path in named
        if (baseline.base.root / path).exists()
        and not any(concerns([path], result) for result in baseline.tests.results.values())
    )
    if not outside:
        return baseline
    more = await run_tests(
        executor, baseline.environments, baseline.base, _selection(executor, outside)
    )
    return replace(baseline, tests=baseline.tests | more, outside_suite=outside)


def _selection(executor: Executor, files: frozenset[str] | None = None) -> Selection:
    settings = executor.settings
    return Selection(settings.test_timeout, settings.gate_timeout, files, stop_at_hang=False)


async def _measure(
    executor: Executor, environments: Sequence[Environment], base: Snapshot, mender: Mender | None
) -> tuple[Measurement, list[Environment]]:
    """With the environments as they are after mending."""

    whole = replace(_selection(executor), keeps_compiled=True)
    await off_loop(remove_tree, executor.compiled)  # Another base's tests wrote it.

    async def take(environment: Environment) -> _Taken:
        lapses: list[str] = []
        found, run = await together(
            _read(executor, environment, base, lapses),
            run_environment(executor, environment, environments, base, whole),
        )
        return _Taken(environment, found, run, lapses)

    measured, final = Measurement(), []
    for environment in environments:
        taken = await take(environment)
        if mender and (mended := await mender.mend(environment, environments, taken.run)):
            again = await take(mended[1])
            if len(again.run.having("passed")) > len(taken.run.having("passed")):
                taken = again
                await off_loop(mender.keep, environment, mended[0])
        fault = _incomplete(taken.run, executor, base)
        final.append(taken.environment)
        measured.diagnostics.append(taken.diagnostics)
        measured.not_checked += taken.not_checked
        measured.faults.append(fault)
        measured.tests |= SuiteRun() if fault else taken.run
    for step, built in (await executor.build(base, final)).items():
        if built.failure:
            measured.broken_steps.append(str(step))
            measured.not_checked.append(f"{step}: it fails on the base: {built.failure}")
    return measured, final


class _Taken(NamedTuple):
    environment: Environment
    diagnostics: dict[str, list[Diagnostic]]
    run: SuiteRun
    not_checked: list[str]


async def _read(
    executor: Executor, environment: Environment, base: Snapshot, not_checked: list[str]
) -> dict[str, list[Diagnostic]]:
    found: dict[str, list[Diagnostic]] = {}
    if environment.fault or not checkers_of(environment):
        return found
    async with executor.copy(base, [environment]) as tree:
        for checker in checkers_of(environment):
            label = environment.label(checker.name)
            try:
                if checker.is_installed(environment):
                    found[checker.name] = await checker.check(executor, tree, environment, base)
                else:
                    not_checked.append(f"{label}: configured, but not installed")
            except ToolFailed as failure:
                not_checked.append(f"{label}: it fails on the base: {failure}")
    return found


def _incomplete(tests: SuiteRun, executor: Executor, base: Snapshot) -> str:
    """Without every test's result on the base, a later regression could go unseen."""
    if tests.seconds >= executor.settings.gate_timeout:
        return (
            f"The base's tests did not finish in {executor.settings.gate_timeout:g} s. "
            "If they are only slow, raise the gate_timeout setting."
        )
    for crash in tests.having("crashed"):
        where = f" in {crash.id}" if crash.id else ""
        said = f"{crash.message} {cure_for(crash, base)}".strip()
        return f"The tests do not run on the base{where}: {said}"
    return ""


def _missing_dependency(
    environment: Environment, measured: Measurement, card: Card, base: Snapshot
) -> str:
    """A declared package that is not installed is this machine's fault, not a model's task."""
    ours = measured.tests.keeping(lambda result: environment.owns(result.path))
    blocked = [r for r in ours.red if concerns(card.tests, r) or not ours.having("passed")]
    missing = {module for result in blocked for module in missing_modules(result.message)}
    for module in _declared(missing, base) if missing else ():
        absence = ecosystem_for(environment.language).not_installed(environment)
        return f'The tests need "{module}", which {absence}. Install the project\'s dependencies.'
    return ""


def _declared(modules: set[str], base: Snapshot) -> Iterator[str]:
    names = declared_names(base)
    ours = {syntax_of(part).module_name(part) for path in base.paths for part in path.split("/")}
    return (m for m in sorted(modules - ours) if not names.isdisjoint(providers_of(m)))
