"""Baselines and inspections, to and from the records in which they leave the judge."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

from ratchet.contracts import Contract
from ratchet.contracts.runs import Report
from ratchet.contracts.verifications import (
    BaselineResult,
    GateResults,
    PackageBaseline,
    TestResult,
    TestResults,
)
from ratchet.redaction import redacted
from ratchet.settings.overrides import Package
from ratchet_ecosystems.base.environment import Environment
from ratchet_ecosystems.base.results import Result, SuiteRun
from ratchet_ecosystems.registry import Additions, checkers_of
from ratchet_gates.baseline.measure import Baseline, Reading
from ratchet_gates.inspection import Inspection
from ratchet_repo.snapshot import Snapshot

Record = TypeVar("Record", bound=Contract)


def encodable(record: Record) -> Record:
    """A test's title can hold half of a surrogate pair, which JSON in UTF-8 cannot."""
    fields = redacted(record.model_dump(), lambda text: text.encode(errors="replace").decode())
    return record.model_validate(fields)


def dump_tests(run: SuiteRun) -> TestResults:
    results = tuple(TestResult(**vars(result)) for result in run.results.values())
    return TestResults(results=results, seconds=run.seconds)


def load_tests(run: TestResults) -> SuiteRun:
    return SuiteRun({result.id: Result(**vars(result)) for result in run.results}, run.seconds)


def dump_inspection(found: Inspection) -> GateResults:
    tests = {name: dump_tests(getattr(found, name)) for name in ("bases_tests", "patchs_tests")}
    return GateResults.model_validate(vars(found) | tests)


def load_inspection(found: GateResults) -> Inspection:
    return replace(
        Inspection(**vars(found)),
        bases_tests=load_tests(found.bases_tests),
        patchs_tests=load_tests(found.patchs_tests),
    )


def dump_baseline(baseline: Baseline, report: Report) -> BaselineResult:
    packages = (
        PackageBaseline(
            folder=environment.folder,
            language=environment.language,
            fault=environment.fault,
            added=baseline.additions.get(
                (environment.folder, environment.language), Package()
            ).model_dump(mode="json", exclude_unset=True),
            diagnostics={
                reading.checker.name: tuple(reading.diagnostics)
                for reading in baseline.readings
                if reading.environment == environment
            },
        )
        for environment in baseline.environments
    )
    return BaselineResult(
        report=report,
        packages=tuple(packages),
        tests=dump_tests(baseline.tests),
        outside_suite=tuple(sorted(baseline.outside_suite)),
        not_checked=tuple(baseline.not_checked),
        broken_steps=tuple(baseline.broken_steps),
    )


def load_additions(measured: BaselineResult) -> Additions:
    mended = (package for package in measured.packages if package.added)
    return {(p.folder, p.language): Package.model_validate(p.added) for p in mended}


def load_baseline(
    measured: BaselineResult, base: Snapshot, environments: Sequence[Environment]
) -> Baseline:
    packages = {(package.folder, package.language): package for package in measured.packages}
    pairs = [
        (replace(environment, fault=environment.fault or package.fault), package)
        for environment in environments
        if (package := packages.get((environment.folder, environment.language)))
    ]
    readings = [
        Reading(checker, environment, package.diagnostics[checker.name])
        for environment, package in pairs
        for checker in checkers_of(environment)
        if checker.name in package.diagnostics
    ]
    return Baseline(
        base,
        [environment for environment, _ in pairs],
        readings,
        load_tests(measured.tests),
        frozenset(measured.outside_suite),
        measured.not_checked,
        measured.broken_steps,
    )
