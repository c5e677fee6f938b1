"""All that experience has to say before a run's first prompt."""

from ratchet.contracts.learning import Advice, Situation
from ratchet_learning.advice import patience, routing
from ratchet_learning.experience import examples
from ratchet_learning.models import registry
from ratchet_learning.store import Store


async def advise(store: Store, situation: Situation, is_shared: bool) -> Advice:
    arm = routing.choose(situation.models, await routing.pulls_of(store, situation.kind))
    place = situation.language, situation.origin.repository
    served = {model: await registry.stand_in(store, model, *place) for model in situation.models}
    followed = {name for model in situation.models[:-1] for name in (model, served[model][0])}
    return Advice(
        arm=arm,
        examples=()
        if arm.bundle == "bare"
        else await examples.similar(store, situation, is_shared),
        objections=await examples.objections(store, situation),
        stand_ins={model: name for model, (name, _) in served.items() if name != model},
        notes=tuple(note for _, note in served.values() if note),
        patience=await patience.by_model(store, situation.origin.repository, followed)
        if followed
        else {},
    )
