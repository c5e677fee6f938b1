"""Each package's recipe, and how its tests did on the base, as `agent doctor` shows them."""

from ratchet.contracts import Contract
from ratchet.contracts.findings import BlindSpot
from ratchet_ecosystems.base.environment import Environment
from ratchet_ecosystems.base.recipe import as_toml
from ratchet_ecosystems.base.results import is_about_one_test
from ratchet_ecosystems.registry import checkers_of, ecosystem_for, runners_of
from ratchet_gates.baseline.measure import Baseline
from ratchet_repo.syntax.languages import family_of, syntax_named


class PackageOverview(Contract):
    """One package on the base."""

    folder: str
    language: str
    equipment: str  # Its toolchain, installer and tools, in a line.
    recipe: str  # As .agent/config.toml takes it.
    passed: int
    failed: int
    skipped: int
    fault: str
    has_tests: bool
    blind_spots: tuple[BlindSpot, ...]
    gives_only_a_status: bool


def overview(baseline: Baseline) -> list[PackageOverview]:
    return [_of(baseline, environment) for environment in baseline.environments]


def _of(baseline: Baseline, environment: Environment) -> PackageOverview:
    def is_ours(path: str) -> bool:
        holders = [e for e in baseline.environments if e.holds(path.removeprefix(".") and path)]
        owners = [e for e in holders if e.owns(path)] if family_of(path) else []
        running = owners or [e for e in holders if e.has_tests] or holders
        return (
            max(running, key=lambda e: (len(e.folder), not e.language), default=None) is environment
        )

    tests = baseline.tests.keeping(lambda result: is_ours(result.path))
    return PackageOverview(
        folder=environment.folder or ".",
        language=environment.language,
        equipment=_equipment(environment),
        recipe=as_toml(environment),
        passed=sum(is_about_one_test(result.id) for result in tests.having("passed")),
        failed=len(tests.having("failed", "hung")),
        skipped=len(tests.having("skipped")),
        fault=environment.fault,
        has_tests=environment.has_tests,
        blind_spots=tuple(spot for spot in baseline.blind_spots if is_ours(spot.path)),
        gives_only_a_status=not all(is_about_one_test(r.id) for r in tests.having("passed")),
    )


def _equipment(environment: Environment) -> str:
    toolchain = ecosystem_for(environment.language).describe(environment)
    installer = f"{toolchain} with {environment.installer}" if environment.installer else toolchain
    has_tests = environment.has_tests or syntax_named(environment.language).tests.are_inline
    tests = [runner.name for runner in runners_of(environment) if has_tests] or ["no tests"]
    checkers = [tool.name for tool in checkers_of(environment) if tool.is_installed(environment)]
    return f"{installer}; {', '.join([*tests, *checkers])}".removeprefix("; ")
