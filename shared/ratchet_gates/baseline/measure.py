"""What the repository's tools say about the base, before anything is changed."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from ratchet.concurrency import off_loop, together
from ratchet.contracts.card import Card
from ratchet.contracts.findings import Diagnostic
from ratchet.errors import EnvironmentFault
from ratchet_ecosystems.base.checker import Checker, ToolFailed
from ratchet_ecosystems.base.environment import Site
from ratchet_ecosystems.base.executor import Rig
from ratchet_ecosystems.base.results import SuiteRun, concerns, file_of
from ratchet_ecosystems.base.runner import Selection
from ratchet_ecosystems.registry import checkers_of, missing_runner
from ratchet_gates.baseline.store import BaselineStore, Measurement
from ratchet_gates.testing.run import run_site, run_tests
from ratchet_repo.projects.file_roles import (
    is_configuration,
    is_prose,
    is_python,
    is_test,
    is_test_module,
)
from ratchet_repo.projects.requirements import canonical, dependency_names
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.languages import family_of

_NOT_FOUND = re.compile(r"""(?:No module named|Cannot find (?:module|package)) '([\w@/-]+)'""")


@dataclass(frozen=True)
class Reading:
    """One checker's diagnostics for one project."""

    checker: Checker
    site: Site
    diagnostics: Sequence[Diagnostic]


@dataclass(frozen=True)
class Baseline:
    base: Snapshot
    sites: Sequence[Site]
    readings: Sequence[Reading]
    tests: SuiteRun
    outside_suite: frozenset[str]  # The card's test files that the runner does not collect.
    not_checked: Sequence[str]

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
        return is_test(self.base, path) or path in self._test_files

    def site_of(self, path: str) -> Site | None:
        """The innermost project of the file's language."""
        owners = (site for site in self.sites if site.language and site.owns(path))
        return max(owners, key=lambda site: len(site.folder), default=None)

    def require_tools(self, paths: Iterable[str]) -> None:
        """A project that cannot run matters once one of its files does."""
        for path in filter(family_of, paths):
            own = (site for site in self.sites if not site.language and site.holds(path))
            for site in filter(None, (self.site_of(path), *own)):
                fault = site.fault or (missing_runner(site) if self.holds_tests(path) else "")
                if fault:
                    raise EnvironmentFault(fault)


def _has_own_file(test: str) -> bool:
    path = file_of(test)
    if is_python(path):
        return bool(re.search(r"::(\w+::)*test\w*(\[|$)", test, re.I))
    return is_prose(path) or family_of(path) in ("javascript", "java")


async def measure_baseline(rig: Rig, sites: Sequence[Site], base: Snapshot, card: Card) -> Baseline:
    store = await off_loop(BaselineStore.open, rig, sites, base)
    measured = await off_loop(store.restore)
    if measured is None:
        measured = await _measure(rig, sites, base)
        await off_loop(store.keep, measured)
    sites = [
        replace(site, fault=site.fault or fault or _missing_dependency(site, measured, card, base))
        for site, fault in zip(sites, measured.faults, strict=True)
    ]
    readings = [
        Reading(checker, site, found)
        for site, by_tool in zip(sites, measured.diagnostics, strict=True)
        for checker in checkers_of(site)
        if (found := by_tool.get(checker.name)) is not None
    ]
    gaps = [
        *measured.not_checked,
        *(f"{s.label(s.language or 'commands')}: {s.fault}" for s in sites if s.fault),
    ]
    baseline = Baseline(base, sites, readings, measured.tests, frozenset(), gaps)
    if not baseline.tests.having("passed"):
        for site in (site for site in sites if site.fault and site.has_tests):
            raise EnvironmentFault(site.fault)
    return await _with_the_cards_tests(rig, baseline, card)


async def _with_the_cards_tests(rig: Rig, baseline: Baseline, card: Card) -> Baseline:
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
    more = await run_tests(rig, baseline.sites, baseline.base, _selection(rig, outside))
    return replace(baseline, tests=baseline.tests | more, outside_suite=outside)


def _selection(rig: Rig, files: frozenset[str] | None = None) -> Selection:
    settings = rig.settings
    return Selection(settings.test_timeout, settings.gate_timeout, files, stop_at_hang=False)


async def _measure(rig: Rig, sites: Sequence[Site], base: Snapshot) -> Measurement:
    measured = Measurement()
    for site in sites:
        found, run = await together(
            _read(rig, site, base, measured.not_checked),
            run_site(rig, site, sites, base, _selection(rig)),
        )
        fault = _incomplete(run, rig)
        measured.diagnostics.append(found)
        measured.faults.append(fault)
        measured.tests |= SuiteRun() if fault else run
    return measured


async def _read(
    rig: Rig, site: Site, base: Snapshot, not_checked: list[str]
) -> dict[str, list[Diagnostic]]:
    found: dict[str, list[Diagnostic]] = {}
    if site.fault or not checkers_of(site):
        return found
    async with rig.copy(base, [site]) as tree:
        for checker in checkers_of(site):
            label = site.label(checker.name)
            try:
                if checker.is_installed(site):
                    found[checker.name] = await checker.check(rig, tree, site, base)
                else:
                    not_checked.append(f"{label}: configured, but not installed")
            except ToolFailed as failure:
                not_checked.append(f"{label}: it fails on the base: {failure}")
    return found


def _incomplete(tests: SuiteRun, rig: Rig) -> str:
    """Without every test's result on the base, a later regression could go unseen."""
    if tests.seconds >= rig.settings.gate_timeout:
        return (
            f"The base's tests did not finish in {rig.settings.gate_timeout:g} s. "
            "If they are only slow, raise the gate_timeout setting."
        )
    for crash in tests.having("crashed"):
        where = f" in {crash.id}" if crash.id else ""
        return f"The tests do not run on the base{where}: {crash.message}"
    return ""


def _missing_dependency(site: Site, measured: Measurement, card: Card, base: Snapshot) -> str:
    """A declared package that is not installed is this machine's fault, not a model's task."""
    ours = measured.tests.keeping(lambda result: site.owns(result.path))
    blocked = [r for r in ours.red if concerns(card.tests, r) or not ours.having("passed")]
    missing = {module for result in blocked for module in _NOT_FOUND.findall(result.message)}
    for module in _declared(missing, base) if missing else ():
        where = f" for {site.python.program}" if site.python else ""
        return (
            f'The tests need "{module}", which is not installed{where}. '
            "Install the project's dependencies."
        )
    return ""


def _declared(modules: set[str], base: Snapshot) -> Iterator[str]:
    names = {
        n for path in filter(is_configuration, base.paths) for n in dependency_names(base, path)
    }
    ours = {part.removesuffix(".py") for path in base.paths for part in path.split("/")}
    for module in sorted(modules - ours):
        spellings = (prefix + canonical(module) for prefix in ("", "py", "python-"))
        if module in names or not names.isdisjoint(spellings):
            yield module
