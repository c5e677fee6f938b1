"""One run, from a request to a report."""

import asyncio
import base64
import time
from contextlib import AsyncExitStack, aclosing
from dataclasses import dataclass, field
from pathlib import Path

from ratchet.concurrency import off_loop, together
from ratchet.contracts.jobs import Failure
from ratchet.contracts.runs import Report, RunRequest, RunResult
from ratchet.errors import InputError
from ratchet.git.command import GitError
from ratchet.models.client import Model
from ratchet.models.discovery import default_model
from ratchet.service.progress import Progress
from ratchet.settings.load import agent_home
from ratchet_builder.attempts.history import Candidate, History
from ratchet_builder.budget.limits import Budget, BudgetExceeded, open_budget, within
from ratchet_builder.context.library_docs import Lookups
from ratchet_builder.loop.absent_tests import explain_absent_tests
from ratchet_builder.peers.clients import Peers
from ratchet_builder.peers.judge import JudgeClient
from ratchet_builder.peers.learning import LearningClient
from ratchet_builder.run.outcome import Record
from ratchet_builder.run.replay import model_for, recording_of
from ratchet_builder.run.report import compile_report
from ratchet_gates.limits.card import breaches
from ratchet_gates.open_gates import open_gates
from ratchet_judge.evidence.proof import prove_ahead
from ratchet_workspace.artifacts.prune import prune
from ratchet_workspace.artifacts.write import Artifacts
from ratchet_workspace.branch import commit_to_branch
from ratchet_workspace.checkout import Workspace, open_workspace
from ratchet_workspace.merge import Unmergeable, merge
from ratchet_workspace.scratch import scratch_folder
from ratchet_workspace.task import Task, open_task

_LARGEST_PATCH = 16 * 2**20


async def build(request: RunRequest, progress: Progress, peers: Peers) -> RunResult:
    """Whatever goes wrong once the card is known, the result is a report with the best attempt."""
    started = time.monotonic()
    async with scratch_folder(progress.job_id) as folder:
        await progress.stage("Copying the repository")
        task = await off_loop(open_task, request, folder)
        run = _Run(request, task, progress, Artifacts(task.artifacts, task.slug, progress.job_id))
        try:
            async with AsyncExitStack() as stack:
                await run.work(folder, peers, stack)
        except asyncio.CancelledError:
            if not progress.cancelled:
                raise
            run.record.interrupted = True
        except Exception as error:
            run.record.failure = Failure.of(error)
        progress.cancellable = False
        return await run.conclude(time.monotonic() - started)


@dataclass
class _Run:
    request: RunRequest
    task: Task
    progress: Progress
    artifacts: Artifacts
    record: Record = field(default_factory=Record)

    async def work(self, folder: Path, peers: Peers, stack: AsyncExitStack) -> None:
        task, record, progress = self.task, self.record, self.progress
        await off_loop(self.artifacts.open, task.card)
        if self.request.patch_base64 is not None:
            await together(self._open_models(), self._verify(folder, peers))
            if record.merge is None:
                return
        record.learning = await LearningClient.of(task, peers.learning, progress)
        for name in task.settings.models or (await default_model(),):
            record.models.append(model_for(name, task, progress))
            stack.push_async_callback(record.models[-1].aclose)
        books = folder if self.request.replay else agent_home()  # A replay spends nothing.
        budget = await stack.enter_async_context(
            open_budget(progress.job_id, task.settings, lambda: record.bills, books)
        )
        try:
            async with within(*await budget.time_left()):
                await self._write(folder, peers, budget)
        except BudgetExceeded as spent:
            record.stop = str(spent)

    async def _write(self, folder: Path, peers: Peers, budget: Budget) -> None:
        from ratchet_builder.run.choose_author import Author  # `agent verify` needs none of it.

        async def prepare() -> Author | None:
            if (judge := self.record.judge) is None:
                workspace = await self._open_workspace(folder)
                history, judge = await self._measure(workspace, folder, peers)
                if self.record.is_met:
                    return None
                await self._continue_earlier_work(history, judge)
            self.record.lookups = Lookups(peers.docs, judge.gates, self.progress)
            if author := await Author.briefed(self.task, self.record, budget):
                await prove_ahead(judge.gates, lambda: not opening.done())
            return author

        opening = asyncio.ensure_future(self._open_models())
        _, author = await together(opening, prepare())
        if author:
            await author.write(self._keep)

    async def _open_models(self) -> None:
        for model in self.record.models:
            await model.open()
        if (name := self.task.settings.judge_model) != "none":
            async with aclosing(Model(name, self.task.settings, self.progress)) as reviewer:
                await reviewer.open()  # Better to fail now than after the last attempt.

    async def _verify(self, folder: Path, peers: Peers) -> None:
        patch = _decoded(self.request.patch_base64 or "")
        workspace = await self._open_workspace(folder)
        if self.request.rebases:
            await self._rebase(patch, *await self._measure(workspace, folder, peers))
            return
        state = await off_loop(workspace.patched, patch)
        history, judge = await self._measure(workspace, folder, peers)
        history.given = await judge.examine_as_is(state)

    async def _rebase(self, patch: bytes, history: History, judge: JudgeClient) -> None:
        """Conflicts are left in the record, for a model."""
        self.record.start_patch = patch
        if self.record.is_met:
            return
        try:
            merged = await off_loop(merge, judge.workspace, patch)
        except Unmergeable as cause:
            history.ending = f"The patch cannot be carried to this base: {cause}"
            return
        if merged.clashes:
            self.record.merge = merged
        else:
            history.given = await judge.examine_as_is(merged.settled({}))

    async def _open_workspace(self, folder: Path) -> Workspace:
        task = self.task
        workspace = await off_loop(open_workspace, task.repo, task.commit, folder, task.is_checkout)
        for note in (*task.notes, *workspace.notes, *_unfollowed(task)):
            await self.progress.note(note)
        return workspace

    async def _measure(
        self, workspace: Workspace, folder: Path, peers: Peers
    ) -> tuple[History, JudgeClient]:
        task, record, base = self.task, self.record, workspace.base
        gates = await open_gates(task, workspace, folder, self.progress)
        takes_new_tests = self.request.patch_base64 is not None
        for note in () if takes_new_tests else explain_absent_tests(task, gates.baseline):
            await self.progress.note(note)
        record.judge = JudgeClient(gates, workspace, peers, self.progress)
        record.history = History(Candidate(base, gates.inspect_base()))
        can_be_met = self.request.unless_met and task.card.kind == "change" and task.card.tests
        record.is_met = bool(can_be_met) and not record.history.start.inspection.errors
        return record.history, record.judge

    async def _continue_earlier_work(self, history: History, judge: JudgeClient) -> None:
        """Start from this run's own patch if it was resumed, or from the run that it continues."""
        patch = self.artifacts.patch() or self.artifacts.patch(self.request.continues)
        if self.request.replay:
            patch = _decoded(self.request.replay.start_base64)
        if not patch:
            return
        self.record.start_patch = patch
        try:
            state = await off_loop(judge.workspace.patched, patch)
            problems = breaches(self.task.card, judge.gates.baseline, state)
        except InputError as error:
            problems = [str(error)]
        if problems:
            await self.progress.note(f"Starting afresh, without the earlier patch. {problems[0]}")
        else:
            history.start = await judge.examine(state)

    async def _keep(self) -> None:
        if (judge := self.record.judge) and (best := self.record.best):
            self.artifacts.keep_patch(await off_loop(judge.workspace.diff, best.state))

    async def conclude(self, seconds: float) -> RunResult:
        task, best = self.task, self.record.best
        if best and (best.state.changes or not self.artifacts.patch()):
            await self._keep()
        patch = self.artifacts.patch()
        report = await off_loop(
            compile_report, self.record, task, self.artifacts, self.progress.notes, seconds
        )
        is_dry = self.request.dry_run or task.is_rehearsal or report.outdone_by
        if report.verdict == "accepted" and task.is_checkout and not is_dry:
            try:
                branch = await off_loop(commit_to_branch, task, patch, self.artifacts.run_id)
                report = report.model_copy(update={"branch": branch})
            except GitError as error:
                notes = (*report.notes, f"No branch was made: {error}")
                report = report.model_copy(update={"notes": notes})
        report = await self._debrief(report, patch)
        await off_loop(self.artifacts.keep_recording, recording_of(task, self.record))
        await off_loop(self.artifacts.close, report, self.record, await self.progress.history())
        await off_loop(prune, self.artifacts.root, task.settings.kept_days)
        return RunResult(report=report, diff=patch.decode(errors="replace"))

    async def _debrief(self, report: Report, patch: bytes) -> Report:
        """The report, with a note if learning did not take the run."""
        learning, known = self.record.learning, len(self.progress.notes)
        if learning and learning.origin and not (self.task.is_rehearsal or report.is_met):
            from ratchet_builder.run.experience import (
                experience_of,  # `agent verify` needs none of it.
            )

            facts = self.record, learning, learning.origin, report, patch
            await learning.record(await off_loop(experience_of, *facts))
        return report.model_copy(update={"notes": (*report.notes, *self.progress.notes[known:])})


def _decoded(patch_base64: str) -> bytes:
    if len(patch_base64) * 3 // 4 > _LARGEST_PATCH:
        raise InputError(f"A patch holds at most {_LARGEST_PATCH // 2**20} MB.")
    try:
        return base64.b64decode(patch_base64, validate=True)
    except ValueError:
        raise InputError("patchBase64 is not base64.") from None


def _unfollowed(task: Task) -> list[str]:
    is_alone = task.card.depends_on and not (task.request.unless_met or task.request.patch_base64)
    note = "Only `agent threads` follows dependsOn. This run is without those cards."
    return [note] if is_alone else []
