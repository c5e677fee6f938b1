"""Checks that merged patches still do on the branch what they were accepted for."""

from collections.abc import Sequence
from dataclasses import dataclass

from ratchet.concurrency import off_loop
from ratchet.contracts.card import Card
from ratchet.contracts.chores import BranchRequest, Fate, Observation, Sighting
from ratchet.contracts.learning import Decision
from ratchet.contracts.runs import RunResult
from ratchet.redaction import redact
from ratchet.service.child_runs import ChildRuns
from ratchet.text import clip, printable
from ratchet_ecosystems.base.results import file_of
from ratchet_gates.inspection import Gates
from ratchet_gates.open_gates import open_gates
from ratchet_gates.security_scan import doubts_in, errors_in, screen
from ratchet_gates.testing.split import code_half
from ratchet_repo.snapshot import Snapshot
from ratchet_upkeep.observer.merged_patches import Landing, landings
from ratchet_upkeep.peers import Peers
from ratchet_workspace.artifacts.jobs import recent_runs
from ratchet_workspace.checkout import Workspace, workspace_for
from ratchet_workspace.mirrors import Place, open_place
from ratchet_workspace.scratch import scratch_folder
from ratchet_workspace.task import open_task

_MOST_TESTS = 10


async def observe(peers: Peers, request: BranchRequest, child_runs: ChildRuns) -> Observation:
    place, runs = await off_loop(open_place, request), await recent_runs()
    found: list[Landing] = await off_loop(list, landings(place, runs))
    seen = [(landing, _sighting(landing, "reverted")) for landing in found if landing.is_reverted]
    if live := [landing for landing in found if not landing.is_reverted]:
        seen += zip(live, await _look_at(live, place, child_runs, peers), strict=True)
    for landing, sighting in seen:
        if sighting.state != "held":
            for run_id in {run.report.rebases or run.id for run in landing.runs}:
                decision = Decision(run_id=run_id, choice=sighting.state)
                await peers.tell_learning("decisions", decision, child_runs.progress)
    return Observation(branch=place.branch, head=place.head, patches=tuple(s for _, s in seen))


async def _look_at(
    live: Sequence[Landing], place: Place, child_runs: ChildRuns, peers: Peers
) -> list[Sighting]:
    """One measurement of the branch serves all of its patches."""
    files = {file_of(test) for landing in live for test in landing.run.report.test.proving}
    present = sorted(path for path in files if place.git.file_at(place.head, path) is not None)
    card, progress = Card(goals=("Observe",), tests=tuple(present)), child_runs.progress
    async with scratch_folder(progress.job_id) as folder:
        task = await off_loop(open_task, place.request(place.head, card, "observe"), folder)
        workspace = await off_loop(workspace_for, task, folder)
        gates = await open_gates(task, workspace, folder, progress)
        lookout = _Lookout(place, child_runs, peers, workspace, gates)
        return [await lookout.check(landing) for landing in live]


@dataclass(frozen=True)
class _Lookout:
    place: Place
    child_runs: ChildRuns
    peers: Peers
    workspace: Workspace
    gates: Gates

    async def check(self, landing: Landing) -> Sighting:
        report, gates, tests = landing.run.report, self.gates, self.gates.baseline.tests
        await self.child_runs.progress.stage(f"Checking {report.slug}")
        gates.baseline.require_tools(report.changed_files)
        lapsed, broken = await self._still_red(report.test.proving), list[str]()
        reasons = [f"{test} proved the patch, and now {self._fate(test)}." for test in lapsed]
        gone = [t for t in report.test.proving if not (tests.passed(t) or tests.failed(t))]
        unchecked = [f"{test}: it no longer runs" for test in gone[:_MOST_TESTS]]
        if landing.revert:
            undone = await off_loop(self.workspace.patched, landing.revert)
            broken = await self._mended_in(undone)
            reasons += [f"{t} {self._fate(t)}, and passes without the patch." for t in broken]
            scan = await screen(self.peers.security, gates, undone.base, before=undone)
            reasons += [f"Security: {error}" for error in errors_in(scan)]
            unchecked += doubts_in(scan)
        else:
            unchecked.append("security and the other tests: later work has rewritten the patch")
        sighting = _sighting(landing, "regressed" if reasons else "held", reasons, unchecked)
        if reasons and landing.revert:
            return sighting.model_copy(
                update={"revert": await self._verify_revert(landing, broken)}
            )
        return sighting

    async def _still_red(self, proving: Sequence[str]) -> list[str]:
        base = self.workspace.base
        red = list(filter(self.gates.baseline.tests.failed, proving))[:_MOST_TESTS]
        for _ in range(self.gates.executor.settings.reruns):
            if red:
                again = await self.gates.run(base, set(map(file_of, red)), red)
                red = [test for test in red if not again.passed(test)]
        return red

    async def _mended_in(self, undone: Snapshot) -> list[str]:
        """The tests that fail on the branch because of the patch's code."""
        gates, tests = self.gates, self.gates.baseline.tests
        if not tests.red:
            return []
        code = code_half(undone, gates.baseline.is_test)
        passing = (result.id for result in (await gates.run(code)).having("passed"))
        mended = list(filter(tests.failed, passing))[:_MOST_TESTS]
        return sorted(await gates.flakes.steady(undone.base, code, mended))

    def _fate(self, test: str) -> str:
        hung = [result.id for result in self.gates.baseline.tests.having("hung")]
        return "hangs" if test in hung else "fails"

    async def _verify_revert(self, landing: Landing, broken: Sequence[str]) -> RunResult:
        """The tests that proved the patch are bound to fail again, so they do not count."""
        report, place = landing.run.report, self.place
        card = Card(
            name=f"Revert {report.slug}",
            goals=(f"Take out the patch of run {report.run_id}",),
            kind="change" if broken else "refactor",
            tests=tuple(broken),
            allow_test_changes=tuple(filter(self.gates.baseline.is_test, report.changed_files)),
        )
        slug, excused = f"revert-{report.slug}"[:100], report.test.proving
        request = place.request(place.head, card, slug, landing.revert, excused=excused)
        return await self.child_runs.run(request)


def _sighting(
    landing: Landing, state: Fate, reasons: Sequence[str] = (), unchecked: Sequence[str] = ()
) -> Sighting:
    return Sighting(
        run_id=landing.run.id,
        slug=landing.run.report.slug or "",
        state=state,
        reasons=tuple(clip(printable(redact(reason)), 300) for reason in reasons),
        not_checked=tuple(unchecked),
    )
