"""Settles which models a run asks, by learning's advice."""

from collections.abc import Sequence

from ratchet.contracts.learning import Advice
from ratchet.errors import RatchetError
from ratchet.models.client import Model
from ratchet_builder.peers.learning import LearningClient
from ratchet_builder.run.outcome import Record
from ratchet_builder.run.replay import model_for


async def cast(
    models: Sequence[Model], advice: Advice, record: Record, learning: LearningClient
) -> list[Model]:
    """From the advised one on, with a promoted model in the place of its base."""
    first = [model.name for model in models].index(advice.arm.model)
    if first:
        await learning.progress.note(
            f"Starting with {advice.arm.model}, by the models' record on this kind of task."
        )
    chosen = [await _stand_in(model, advice, record, learning) for model in models[first:]]
    if learning.advised:
        learning.advised = *learning.advised[:2], chosen[0].name
    return chosen


async def _stand_in(
    model: Model, advice: Advice, record: Record, learning: LearningClient
) -> Model:
    if not (name := advice.stand_ins.get(model.name)):
        return model
    learned = model_for(name, learning.task, learning.progress)
    try:
        await learned.open()
    except RatchetError:
        await learning.progress.note(f"Ollama lacks the learned {name}, so {model.name} is asked.")
        return model
    await learning.progress.note(f"Asking the learned {name} in place of {model.name}.")
    record.models.append(learned)
    record.stand_ins.add(name)
    return learned
