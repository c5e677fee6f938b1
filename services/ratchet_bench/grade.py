"""Grades a patch by running tests in the sandbox, with no regard to the run's verdict."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from ratchet.concurrency import off_loop
from ratchet.contracts.runs import RunRequest
from ratchet.contracts.security import CheckReport
from ratchet.service.progress import Progress
from ratchet_bench.task import Exam
from ratchet_ecosystems.base.results import concerns
from ratchet_gates.dependencies import may_change_dependencies, with_dependencies
from ratchet_gates.inspection import Gates
from ratchet_gates.open_gates import open_gates
from ratchet_repo.projects.file_roles import is_tool_config, matches
from ratchet_repo.snapshot import Snapshot
from ratchet_workspace.checkout import Workspace, workspace_for
from ratchet_workspace.scratch import scratch_folder
from ratchet_workspace.task import open_task


@asynccontextmanager
async def gates_for(
    request: RunRequest, progress: Progress
) -> AsyncIterator[tuple[Workspace, Gates]]:
    async with scratch_folder(progress.job_id) as folder:
        task = await off_loop(open_task, request, folder)
        workspace = await off_loop(workspace_for, task, folder)
        yield workspace, await open_gates(task, workspace, folder, progress)


async def with_its_dependencies(gates: Gates, state: Snapshot) -> Gates:
    """Whatever the security gate says of them, since grading asks only whether tests pass."""
    if not may_change_dependencies(state):
        return gates
    return (await with_dependencies(gates, state, CheckReport.unanswered("it was not asked")))[0]


async def passes(exam: Exam, patch: bytes, request: RunRequest, progress: Progress) -> bool:
    async with gates_for(request, progress) as (workspace, gates):

        def is_kept(path: str) -> bool:
            is_the_exams = is_tool_config(path) or gates.baseline.is_test(path)
            return not is_the_exams or matches(gates.card.allow_test_changes, path)

        state = (await off_loop(workspace.patched, patch)).only(is_kept).updated(exam.hidden)
        gates = (
            await with_its_dependencies(gates, state) if gates.card.allow_dependencies else gates
        )
        # A second chance, or a flaky test would pass for a false acceptance.
        return await _is_green(exam, state, gates) or await _is_green(exam, state, gates)


async def _is_green(exam: Exam, state: Snapshot, gates: Gates) -> bool:
    run = await gates.run(state, explained=False)
    if outside := gates.baseline.outside_suite:
        run |= await gates.run(state, outside, explained=False)
    for test in exam.tests:
        own = [result for result in run.results.values() if concerns([test], result)]
        if any(result.is_red for result in own) or not any(run.passed(r.id) for r in own):
            return False
    return not run.having("hung", "crashed") and not any(
        run.failed(result.id) for result in gates.baseline.tests.having("passed")
    )
