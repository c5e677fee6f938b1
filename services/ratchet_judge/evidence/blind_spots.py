"""Whether a test that did not run could have noticed the patch."""

import re
from collections.abc import Collection

from ratchet.concurrency import off_loop
from ratchet.contracts.findings import BlindSpot
from ratchet.text import counted
from ratchet_gates.inspection import Gates
from ratchet_judge.evidence.protocol import Change, Doubt, Result
from ratchet_repo.projects.file_roles import is_prose
from ratchet_repo.syntax.languages import family_of

# Ways to run a repository's code that no import shows.
_BY_NAME = re.compile(
    r"subprocess|child_process|execa|importlib|runpy|django|\bclient\b|\bimport\(|require\([^'\"]"
    r"""|from ['"][@~#$]/|['"][#$]\w+"""
)
_MOST_LISTED = 3


async def check_blind_spots(change: Change) -> list[Result]:
    spots = change.gates.blind_spots(change.inspection)
    near = await off_loop(lambda: [spot for spot in spots if _could_notice(change, spot)])
    more = counted(len(near) - _MOST_LISTED, "other test file")
    return [
        *(
            Doubt(
                f"{s.path} did not run, and could reach the change: {s.cause.rstrip('.')}. {s.cure}"
            )
            for s in near[:_MOST_LISTED]
        ),
        *([Doubt(f"The same goes for {more}.")] if len(near) > _MOST_LISTED else []),
    ]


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
    is_hidden = _BY_NAME.search(base.text(spot.path)) or not all(map(family_of, changed))
    return spot.path in users or bool(is_hidden and _is_in_its_package(gates, spot, users))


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
