"""Packages as `agent doctor` prints them: the recipe, the tests that ran, and the blind spots."""

from collections.abc import Iterator, Sequence
from textwrap import indent

from ratchet.text import counted
from ratchet_gates.overview import PackageOverview

_MOST_NAMED = 3
_ONLY_A_STATUS = (
    "the test script passes, but gives only an exit status. Its failure rejects a patch, and its "
    "pass proves none. For each test's result, give it an own command that writes JUnit XML"
)


def is_sound(package: PackageOverview) -> bool:
    """Whether every test that the project's own command runs can run here."""
    has_run = package.passed or package.failed
    is_blind = any(spot.is_collected or not has_run for spot in package.blind_spots)
    return not (is_blind or (package.fault and package.has_tests))


def standing(package: PackageOverview) -> str:
    if package.fault:
        return package.fault
    if package.gives_only_a_status and not package.passed:
        return _ONLY_A_STATUS
    counts = {"failed": package.failed, "skipped": package.skipped}
    parts = (
        [f"{counted(package.passed, 'test')} passed"] if package.has_tests or package.passed else []
    )
    parts += (f"{count:,} {name}" for name, count in counts.items() if count)
    parts += [counted(len(package.blind_spots), "blind spot")] if package.blind_spots else []
    return ", ".join(parts) or "no tests"


def described(packages: Sequence[PackageOverview], not_checked: Sequence[str]) -> Iterator[str]:
    for package in packages:
        yield f"\n{package.folder}  {package.equipment}\n  {standing(package)}"
        by_cause: dict[tuple[str, str], list[str]] = {}
        for spot in package.blind_spots:
            by_cause.setdefault((spot.cause, spot.cure), []).append(spot.path)
        for (cause, cure), paths in by_cause.items():
            more = f" and {len(paths) - _MOST_NAMED} more" if len(paths) > _MOST_NAMED else ""
            yield f"  Blind spot  {', '.join(paths[:_MOST_NAMED])}{more}"
            yield f"    Cause     {cause}\n    Cure      {cure}"
        yield f"\n{indent(package.recipe, '  ')}"
    if not_checked:
        yield "\nNot checked"
        yield from (f"  {lapse}" for lapse in not_checked)
