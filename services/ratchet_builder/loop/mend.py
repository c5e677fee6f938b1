"""The loop: ask the author, have the judge verify, and let the breaker say what comes next."""

from collections.abc import Awaitable, Callable
from dataclasses import replace

from ratchet.contracts.jobs import Event
from ratchet_builder.attempts.breaker import Move, next_move
from ratchet_builder.attempts.envelope import seal
from ratchet_builder.attempts.handover import fruitless, handing_over
from ratchet_builder.attempts.history import History
from ratchet_builder.attempts.strategy import approach
from ratchet_builder.authors.protocol import AuthorContext, Proposal
from ratchet_builder.budget.limits import BudgetExceeded
from ratchet_builder.loop.participants import Participants
from ratchet_builder.loop.round import Round

_ANNOUNCED = {"roll_back": "Rolling back", "change_course": "Changing course"}


async def mend(
    history: History,
    participants: Participants,
    keep: Callable[[], Awaitable[None]],
    first: Proposal | None = None,
) -> str:
    """Add attempts until one is final, or give the breaker's reason to stop.

    `first` is a patch that the author has already sent.
    """
    while not history.is_over:
        context, progress = participants.context, participants.context.progress
        move = next_move(history.marks, context.effort.attempts)
        if move.action == "stop":
            return f"Stopped: {move.reason}."
        if note := _handover(history, context):
            await progress.note(note)
            move = Move("change_course", "the model is getting nowhere")
        if move.action in _ANNOUNCED:
            await progress.stage(f"{_ANNOUNCED[move.action]}: {move.reason}")
        is_small = [m.profile.small and not context.is_agent(m) for m in context.models]
        plan = replace(approach(history, move, is_small, context.effort), short_for=_short(context))
        envelope = seal(history, plan.parent, move, int(context.budget.spent.tokens))
        try:
            attempt = await Round(participants, envelope, move, plan).play(history, first)
        except BudgetExceeded as exceeded:
            free = [model for model in context.models if model.price == 0]
            if not (free and context.models[plan.model].price):
                raise
            await progress.note(f"Going on with the free models: {exceeded}.")
            participants = replace(participants, context=replace(context, models=free))
            continue
        await keep()
        first, errors, text = None, attempt.mark.errors, attempt.protocol_error or ""
        await progress.emit(
            Event(kind="errors", attempt=envelope.attempt, errors=errors, text=text)
        )
    return ""


def _short(context: AuthorContext) -> frozenset[str]:
    followed = filter(context.successor_of, context.models)
    return frozenset(model.name for model in followed if context.patience.get(model.name) == 0)


def _handover(history: History, context: AuthorContext) -> str | None:
    """What to say, if the model at work has had its share. Each change of course is a new one's."""
    turns = [n for n, a in enumerate(history.attempts) if a.move.action == "change_course"]
    model = context.model_at(min(len(turns), len(context.models) - 1))
    patience, successor = context.patience.get(model.name), context.successor_of(model)
    if patience is None or successor is None:
        return None
    own = len(history.attempts) - max(turns, default=0)
    spent = fruitless(history.start.mark, history.marks, own)
    is_due = spent >= max(patience, 1)
    return handing_over(model.name, successor.name, patience, spent) if is_due else None
