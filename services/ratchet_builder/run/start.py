"""The stages that need no model: the base, a given or earlier patch, and repairs."""

from dataclasses import replace
from functools import partial

from ratchet.concurrency import off_loop, together
from ratchet.contracts.jobs import Event
from ratchet.contracts.runs import Report
from ratchet.errors import InputError
from ratchet.text import counted
from ratchet_builder.attempts.history import Candidate, History
from ratchet_builder.context.library_docs import Lookups
from ratchet_builder.loop.absent_tests import explain_absent_tests
from ratchet_builder.peers.judge import JudgeClient
from ratchet_builder.repairs.remembered import remembered_patch, remembered_patchers
from ratchet_builder.repairs.repair import repair
from ratchet_builder.run.context import Run
from ratchet_builder.run.follow_up import unfinished
from ratchet_builder.run.intent import Intent, Verify, Write
from ratchet_builder.run.outcome import Outcome
from ratchet_gates.inspection import Gates
from ratchet_gates.limits.card import breaches
from ratchet_gates.open_gates import is_refused_unseen, open_bare_gates, open_measured_gates
from ratchet_workspace.artifacts.report import NO_PATCH
from ratchet_workspace.checkout import Workspace, workspace_for
from ratchet_workspace.merge import Unmergeable, merge

_UNFOLLOWED = "Only `agent threads` follows dependsOn. This run is without those cards."


async def measure_base(run: Run, intent: Intent) -> Outcome:
    """The judge measures it. The builder's own copy serves to locate, polish and try tests."""
    task, request, progress = run.task, run.task.request, run.progress
    is_writing = isinstance(intent, Write)
    if isinstance(intent, Verify):  # Some are refused without waiting for an install.
        workspace = await off_loop(workspace_for, task, run.folder)
        state = await off_loop(workspace.patched, intent.patch)
        if not request.unless_met and await off_loop(is_refused_unseen, task.card, state):
            gates = await open_bare_gates(task, workspace, run.folder, progress)
            return _outcome(run, gates, workspace, NO_PATCH)
        measured = await run.session.measure(request.unless_met, False)
    else:
        workspace, measured = await together(
            off_loop(workspace_for, task, run.folder),
            run.session.measure(request.unless_met, is_writing),
        )
    gates = await open_measured_gates(
        task, workspace, run.folder, progress, measured, request.excused
    )
    if is_writing and task.card.depends_on and not request.unless_met:
        await progress.note(_UNFOLLOWED)
    for note in explain_absent_tests(task, gates.baseline) if is_writing else ():
        await progress.note(note)
    return _outcome(run, gates, workspace, measured.report)


def _outcome(run: Run, gates: Gates, workspace: Workspace, report: Report) -> Outcome:
    return Outcome(
        JudgeClient(run.session, gates, workspace, run.progress),
        Lookups(run.peers.docs, gates, run.progress),
        History(Candidate(workspace.base, gates.inspect_base(), report=report)),
    )


async def pass_on(base: Outcome, patch: bytes) -> Outcome:
    state = await off_loop(base.judge.workspace.patched, patch)
    return replace(base, given=await base.judge.examine_as_is(state))


async def rebase(base: Outcome, patch: bytes) -> Outcome:
    try:
        merged = await off_loop(merge, base.judge.workspace, patch)
    except Unmergeable as cause:
        return replace(base, ending=f"The patch cannot be carried to this base: {cause}")
    if merged.clashes:
        return replace(base, merge=merged)
    return replace(base, given=await base.judge.examine_as_is(merged.settled({})))


async def continue_from(base: Outcome, intent: Write) -> Outcome:
    judge = base.judge
    try:
        state = await off_loop(judge.workspace.patched, intent.earlier)
        problems = breaches(judge.gates.card, judge.gates.baseline, state)
    except InputError as error:
        problems = [str(error)]
    if problems:
        await judge.progress.note(f"Starting afresh, without the earlier patch. {problems[0]}")
        return base
    earlier = replace(await judge.examine(state), message=intent.message)
    return replace(base, history=History(unfinished(earlier, intent.asked_since)))


async def without_a_model(run: Run, outcome: Outcome) -> Outcome:
    """A remembered patch, or else the patchers."""
    start, judge = outcome.history.start, outcome.judge
    repaired = None if start.state.changes else await remembered_patch(run.learning, judge)
    if repaired is None:
        found, edits = await repair(start, judge, partial(remembered_patchers, run.learning))
        repaired = replace(found, repairs=edits)
    if not repaired.repairs:
        return outcome
    if start.state.changes:
        repaired = unfinished(replace(repaired, message=start.message), outcome.asked_since)
    left = counted(repaired.mark.errors, "error")
    await run.progress.stage(f"After repairs that needed no model: {left}")
    return replace(outcome, history=History(repaired), errors_before_repairs=start.mark.errors)


async def announce(outcome: Outcome) -> None:
    errors = outcome.history.start.mark.errors
    await outcome.judge.progress.emit(Event(kind="errors", attempt=0, errors=errors))
