"""Whether a test that did not run could have noticed the patch."""

import os
import re
from collections.abc import Collection, Iterator

from ratchet.concurrency import off_loop
from ratchet.contracts.findings import BlindSpot
from ratchet.text import clip, counted
from ratchet_ecosystems.base.results import is_about_one_test
from ratchet_gates.inspection import Gates
from ratchet_judge.evidence.protocol import Change, Doubt, Result
from ratchet_repo.file_names import is_prose
from ratchet_repo.projects.file_roles import is_named_as_generated, is_tool_config
from ratchet_repo.syntax.languages import family_of

# Ways to run a repository's code that no import shows.
_BY_NAME = re.compile(
    r"subprocess|child_process|execa|importlib|runpy|django|\bclient\b|\bimport\(|require\([^'\"]"
    r"""|from ['"][@~#$]/|['"][#$]\w+"""
)
_GENERATORS_INPUT = re.compile(
    r".*\.(proto|graphql|gql|prisma|pyx|c|cc|cpp|h)|.*(openapi|swagger).*"
)
_MOST_LISTED = 3


async def check_blind_spots(change: Change) -> list[Result]:
    spots = change.gates.blind_spots(change.inspection)
    near = await off_loop(lambda: [spot for spot in spots if _could_notice(change, spot)])
    more = counted(len(near) - _MOST_LISTED, "other test file")
    return [
        *(
            _doubt(
                f"{s.path} did not run, and could reach the change: {s.cause.rstrip('.')}. "
                + s.cure,
                s.path,
            )
            for s in near[:_MOST_LISTED]
        ),
        *([_doubt(f"The same goes for {more}.")] if len(near) > _MOST_LISTED else []),
        *await off_loop(lambda: [*_dark_packages(change), *_stale_output(change)]),
    ]


def _doubt(reason: str, path: str = "") -> Doubt:
    return Doubt(reason, cause="tests that could see it did not run", path=path)


def _dark_packages(change: Change) -> Iterator[Doubt]:
    """Those that use the changed code, and of whose tests nothing can be said."""
    baseline, red = change.gates.baseline, change.inspection.tests.red
    scripts = {result.path: result.message for result in red if not is_about_one_test(result.id)}
    for package in baseline.environments:
        cause = package.fault or scripts.get(package.folder or ".")
        if cause and package.has_tests:
            users = change.gates.graph.users_of(list(filter(family_of, change.state.changes)))
            if any(baseline.environment_of(path) == package for path in users):
                tests, why = package.label("The tests"), clip(cause, 300)
                yield _doubt(f"{tests} give no results, and could reach the change: {why}")


def _stale_output(change: Change) -> Iterator[Doubt]:
    base, baseline = change.state.base, change.gates.baseline
    for path in filter(_GENERATORS_INPUT.fullmatch, filter(base.has, change.state.changes)):
        if not any(package.build and package.holds(path) for package in baseline.environments):
            files = (os.path.relpath(file, base.root) for file in base.root.rglob("*.*"))
            made = (f for f in files if is_named_as_generated(f) or f.endswith((".so", ".node")))
            if stale := next((file for file in made if not base.has(file)), None):
                yield Doubt(
                    f"The tests used your git-ignored {stale}, which may be made from the old "
                    f"{path}. Give the step that makes it in the package's build setting.",
                    cause="the tests used stale output",
                    path=path,
                )
                return


def _could_notice(change: Change, spot: BlindSpot) -> bool:
    """One that the project's own command leaves out counts only where no old test stands in."""
    gates, base = change.gates, change.state.base
    if spot.path in change.state.changes:
        return spot.is_collected
    changed = [
        p for p in change.state.changes if not (is_prose(p) or gates.baseline.holds_tests(p))
    ]
    if not spot.is_collected:
        running = {result.path for result in gates.baseline.tests.having("passed")}
        reaches = (gates.graph.users_of([path]) for path in changed if base.has(path))
        return any(spot.path in users and running.isdisjoint(users) for users in reaches)
    users = gates.graph.users_of(changed)
    if not base.has(spot.path):  # A folder, whose tests could be any.
        inside = (p for p in users if spot.path == "." or p.startswith(f"{spot.path}/"))
        return any(inside) or _is_in_its_package(gates, spot, changed)
    is_hidden = (
        _BY_NAME.search(base.text(spot.path))
        or not all(map(family_of, changed))
        or any(_is_loaded_unasked(gates, path) for path in users)
    )
    return spot.path in users or bool(is_hidden and _is_in_its_package(gates, spot, users))


def _is_loaded_unasked(gates: Gates, path: str) -> bool:
    """As a conftest.py or a runner's set-up file is."""
    is_support = gates.baseline.is_test(path) and not gates.baseline.holds_tests(path)
    return is_tool_config(path) or (is_support and not any(gates.graph.users(path)))


def _is_in_its_package(gates: Gates, spot: BlindSpot, paths: Collection[str]) -> bool:
    holders = [e for e in gates.baseline.environments if e.holds(spot.path)]
    deepest = max((len(environment.folder) for environment in holders), default=0)
    homes = (
        e
        for e in holders
        if len(e.folder) == deepest and family_of(spot.path) in (None, e.language)
    )
    return any(
        home.owns(p) or (home.holds(p) and not family_of(p)) for home in homes for p in paths
    )
