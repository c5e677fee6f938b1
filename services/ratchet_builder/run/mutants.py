"""The stage in which mutants are tried: alone, or before a small local model is asked."""

from dataclasses import replace

from ratchet_builder.context.focus import Focus
from ratchet_builder.run.context import Run
from ratchet_builder.run.follow_up import unfinished
from ratchet_builder.run.outcome import Outcome


async def mutants_alone(run: Run, outcome: Outcome, focus: Focus) -> Outcome:
    if outcome.merge:
        return replace(outcome, ending="Mutants resolve no conflicts. Choose another author.")
    found = await run.mutants.find(outcome.history.start, focus, outcome.judge)
    if found is None:
        return replace(outcome, ending=run.mutants.ending)
    return replace(outcome, given=unfinished(found, outcome.asked_since))


async def mutants_first(run: Run, outcome: Outcome, focus: Focus) -> Outcome | None:
    """None if the model is needed. Never in a trial, where they would hide what it can do."""
    is_fresh = not (outcome.start_patch or outcome.merge or focus.contracts)
    if run.task.request.trial or not (is_fresh and run.mutants.seconds):
        return None
    found = await run.mutants.find(outcome.history.start, focus, outcome.judge)
    if not (found and found.is_accepted):
        return None
    run.learning.credit_no_model()
    return replace(outcome, given=found)
