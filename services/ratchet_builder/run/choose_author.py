"""Settles how hard a run tries, with which models and advice, and so who writes."""

from contextlib import AsyncExitStack
from dataclasses import replace

from ratchet.concurrency import off_loop
from ratchet.text import counted
from ratchet_builder.authors.protocol import AuthorContext
from ratchet_builder.authors.registry import author_for
from ratchet_builder.budget.effort import effort_of
from ratchet_builder.budget.limits import Budget
from ratchet_builder.context.focus import Focus
from ratchet_builder.context.guidance import Guidance
from ratchet_builder.context.locate import wants_tests_first
from ratchet_builder.loop.participants import Participants
from ratchet_builder.loop.reply_limits import ReplyLimits
from ratchet_builder.run.context import Run
from ratchet_builder.run.outcome import Outcome
from ratchet_workspace.commit_message import recent_subjects


async def choose_author(
    run: Run, outcome: Outcome, focus: Focus, budget: Budget, closing: AsyncExitStack
) -> Participants:
    settings, progress, learning = run.task.settings, run.progress, run.learning
    effort, models = effort_of(outcome.mantra, settings, run.task.flags), run.models.opened
    if not settings.outside_authors:
        models = {"cheapest": models[:1], "strongest": models[-1:]}.get(effort.tier, models)
    if outcome.mantra:
        attempts = counted(effort.attempts, "attempt")
        each = counted(effort.candidates, "candidate")
        await progress.note(f"Mantra {outcome.mantra}: up to {attempts}, {each} in each.")
    for model in models if settings.run_usd is not None else ():
        if not model.has_known_cost:
            await progress.note(f"{model.name} has no known price, so run_usd cannot hold it.")
    advice = await learning.advice(focus.kind, focus.language, [model.name for model in models])
    guidance = Guidance(learning.rules, advice.examples, advice.arm.variant, advice.arm.bundle)
    context = AuthorContext(
        replace(focus, guidance=guidance),
        await run.models.advised(models, advice, learning),
        run.models.patience,
        effort,
        budget,
        outcome.judge.gates,
        outcome.lookups,
        run.shown_lines,
        progress,
        outcome.merge,
        run.peers.security,
        run.task.commit,
        await off_loop(recent_subjects, run.task.repo, run.task.commit),
        run.artifacts.conversation() or run.artifacts.conversation(run.task.request.continues),
        run.artifacts.keep_conversation,
        closing,
    )
    outgrown = outcome.history.start.state if outcome.asked_since else None
    limits = ReplyLimits(
        context.gates, wants_code=wants_tests_first(focus) and not outcome.merge, outgrown=outgrown
    )
    return Participants(author_for(context), context, limits, outcome.judge, learning, run.replies)


def refocused(participants: Participants, focus: Focus) -> Participants:
    """On code that has been located afresh, with the same advice."""
    old = participants.context.focus
    focus = replace(focus, guidance=old.guidance, contracts=old.contracts)
    context = replace(participants.context, focus=focus)
    return replace(participants, author=author_for(context), context=context)
