"""Whether there is anything to train, and if not, why."""

from importlib.util import find_spec

from ratchet.contracts.trials import Curation
from ratchet.settings.load import Settings
from ratchet.text import counted
from ratchet_learning.models import registry
from ratchet_learning.models.dataset import Dataset, dataset_for, languages
from ratchet_learning.store import Store, digest

FEWEST_HELD_OUT = 5  # With fewer, even a clean sweep could be chance.


async def curate(store: Store, settings: Settings) -> Curation:
    if reason := why_not_set_up(settings):
        return Curation(news=f"No model is trained: {reason}")
    reasons = {
        language: await why_not(store, language, await dataset_for(store, language), settings)
        for language in await languages(store)
    }
    skipped = [f"No model is trained for {name}: {why}" for name, why in reasons.items() if why]
    return Curation(
        languages=tuple(language for language, why in reasons.items() if not why),
        news="\n".join(skipped) if reasons else "No model is trained: no run is on record yet.",
    )


def why_not_set_up(settings: Settings) -> str:
    if not (settings.learn_model and settings.learn_weights):
        return "the learn_model and learn_weights settings are not both set."
    return ""


async def why_not(store: Store, language: str, dataset: Dataset, settings: Settings) -> str:
    examples, tasks = len(dataset.samples), len(dataset.held_out)
    if examples < settings.learn_min_examples or tasks < FEWEST_HELD_OUT:
        return (
            f"too little data. There are {counted(examples, 'example')} and "
            f"{counted(tasks, 'held-out task')}, and it takes {settings.learn_min_examples} "
            f"and {FEWEST_HELD_OUT}."
        )
    same = await trained_on(store, language, dataset, settings)
    if same and same.state != "challenger":
        return f"nothing is new since {same.name}."
    if not same and not all(map(find_spec, ("torch", "peft", "gguf"))):
        return "it needs PyTorch and PEFT. Install them with `scripts/install training`."
    return ""


async def trained_on(
    store: Store, language: str, dataset: Dataset, settings: Settings
) -> registry.Version | None:
    key = registry.plain_name(settings.learn_model or ""), language, recipe(dataset, settings)
    versions = await registry.listed(store)
    return next((v for v in versions if (v.base, v.language, v.dataset) == key), None)


def recipe(dataset: Dataset, settings: Settings) -> str:
    """Stands for all that decides what training gives."""
    return digest(
        dataset.digest, settings.learn_weights, settings.learn_epochs, settings.learn_rate
    )
