"""The tests that exist and do not run, each file with its cause."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from ratchet.contracts.findings import BlindSpot
from ratchet.text import clip
from ratchet_ecosystems.base.causes import blames_the_code, cure_for, missing_in
from ratchet_ecosystems.base.environment import Environment
from ratchet_ecosystems.base.results import Result, SuiteRun, concerns, is_about_one_test
from ratchet_ecosystems.registry import runners_of
from ratchet_repo.graph.facts import Facts
from ratchet_repo.projects.file_roles import is_test_module
from ratchet_repo.snapshot import Snapshot

_NOT_OURS = re.compile(
    r"(^|/)_*(fixtures?|testdata|examples?|templates?|docs?|vendor|node_modules)_*/"
)
_VARIABLE = re.compile(r"""(?:process\.env\.|(?:getenv|environ(?:\.get)?)[(\[]["'])([A-Z]\w+)""")
_MEND_IT = "If they load for you, give what they lack in the package's settings."
_SET_IT = "Set what they need in .env.test, or in the package's env setting."
_NOT_COLLECTED = "If the project runs them with another command, give it as an own command."


def stopped(tests: SuiteRun, base: Snapshot) -> list[tuple[Result, str]]:
    """Those that did not load, or that their surroundings failed, each with any known cure."""
    cures: dict[tuple[str, str], str] = {}
    found, dead = [], _dead(tests)
    for result in tests.results.values():
        is_passed_over = result.status == "skipped" and bool(missing_in(result.message))
        if result.is_red or is_passed_over:
            if (key := (result.status, result.message)) not in cures:
                cures[key] = cure_for(result, base)
            is_unloaded = is_passed_over or result.status in ("unimported", "crashed")
            if cures[key] or is_unloaded or result.id in dead:
                found.append((result, cures[key]))
    return found


def _dead(tests: SuiteRun) -> set[str]:
    """Those of a file in which none passes, and several end alike before they assert anything."""
    living = {result.path for result in tests.having("passed")}
    ends = {
        result.id: (result.path, cause_of(result))
        for result in tests.having("failed")
        if result.path not in living
        if not (re.search(r"(?i)assert|expect", result.message) or blames_the_code(result))
    }
    alike = Counter(ends.values())
    return {test for test, end in ends.items() if alike[end] > 1}


def as_spots(results: Iterable[tuple[Result, str]]) -> list[BlindSpot]:
    spots = [
        BlindSpot(path=result.path or ".", cause=cause_of(result), cure=cure or _MEND_IT)
        for result, cure in results
    ]
    return sorted({spot.path: spot for spot in reversed(spots)}.values(), key=lambda s: s.path)


def cause_of(result: Result) -> str:
    lines = result.message.splitlines()
    start = next((n for n, line in enumerate(lines) if re.search(r"Error\b|Cannot find", line)), 0)
    return clip(" ".join(" ".join(lines[start : start + 2]).split()), 240) or "it gives no reason"


def uncollected(
    tests: SuiteRun, base: Snapshot, environments: Sequence[Environment]
) -> Iterator[BlindSpot]:
    """Files that have tests, and that the project's own command passes over as things stand."""
    seen = {result.path for result in tests.results.values()}
    tried = {
        r.path for r in tests.results.values() if r.status != "skipped" or missing_in(r.message)
    }
    for path in sorted(seen - tried):
        if names := sorted(set(_VARIABLE.findall(base.text(path)))):
            cause = f"all of its tests are skipped, and it reads {', '.join(names)}"
            yield BlindSpot(path=path, cause=cause, cure=_SET_IT, is_collected=False)
    stand_ins = [r for r in tests.results.values() if r.stands_for]
    scripts = {r.path for r in tests.results.values() if not is_about_one_test(r.id)}
    for path in base.where(is_test_module):
        owners = [environment for environment in environments if environment.owns(path)]
        is_told = all(
            e.language and not e.fault and (e.folder or ".") not in scripts for e in owners
        )
        is_absent = path not in seen and not any(concerns([path], r) for r in stand_ins)
        if (
            owners
            and is_told
            and is_absent
            and not _NOT_OURS.search(path)
            and _has_tests(base, path)
        ):
            names = sorted({runner.name for owner in owners for runner in runners_of(owner)})
            cause = f"{' or '.join(names)} does not collect it" if names else "no runner was found"
            yield BlindSpot(path=path, cause=cause, cure=_NOT_COLLECTED, is_collected=False)


def _has_tests(base: Snapshot, path: str) -> bool:
    return bool(Facts.read(path, base.text(path)).tests)
