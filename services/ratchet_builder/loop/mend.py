"""The loop: play a round, and let the breaker say what comes next."""

from collections.abc import Awaitable, Callable
from dataclasses import replace

from ratchet.contracts.jobs import Event
from ratchet_builder.attempts.breaker import next_move
from ratchet_builder.attempts.envelope import seal
from ratchet_builder.attempts.history import History
from ratchet_builder.attempts.strategy import approach
from ratchet_builder.authors.one_shot import OneShotAuthor
from ratchet_builder.budget.limits import BudgetExceeded
from ratchet_builder.loop.round import Round
from ratchet_builder.peers.judge import JudgeClient
from ratchet_repo.snapshot import Snapshot

_ANNOUNCED = {"roll_back": "Rolling back", "change_course": "Changing course"}


async def mend(
    history: History,
    coder: OneShotAuthor,
    judge: JudgeClient,
    keep: Callable[[], Awaitable[None]],
    first: Snapshot | None = None,
) -> None:
    """Add attempts to the history until one is final or the breaker stops the run.

    `first` is a patch that the model has already sent.
    """
    progress = judge.progress
    while not history.is_over:
        move = next_move(history.marks, coder.effort.attempts)
        if move.action == "stop":
            history.ending = f"Stopped: {move.reason}."
            return
        if move.action in _ANNOUNCED:
            await progress.stage(f"{_ANNOUNCED[move.action]}: {move.reason}")
        plan = approach(history, move, [m.profile.small for m in coder.models], coder.effort)
        envelope = seal(history, plan.parent, move, coder.budget.tokens_spent)
        try:
            attempt = await Round(coder, judge, history, envelope, move, plan).play(first)
        except BudgetExceeded as spent:
            free = [model for model in coder.models if model.price == 0]
            if not (free and coder.models[plan.model].price):
                raise
            await progress.note(f"Going on with the free models: {spent}.")
            coder = replace(coder, models=free)
            continue
        finally:
            history.close_round()
        await keep()
        first, errors, text = None, attempt.mark.errors, attempt.protocol_error or ""
        await progress.emit(
            Event(kind="errors", attempt=envelope.attempt, errors=errors, text=text)
        )
