"""Whether there is anything to train, and if not, why."""

from importlib.util import find_spec

from ratchet.contracts.trials import Curation
from ratchet.errors import RatchetError
from ratchet.settings.load import Settings
from ratchet.text import counted
from ratchet_learning.models import registry
from ratchet_learning.models.dataset import Dataset, dataset_for, languages
from ratchet_learning.models.student import Student, find, lack_of_memory
from ratchet_learning.store import Store, digest

FEWEST_HELD_OUT = 5  # With fewer, even a clean sweep could be chance.
_LIBRARIES = ("torch", "peft", "trl", "bitsandbytes", "gguf")


async def curate(store: Store, settings: Settings) -> Curation:
    try:
        student = await find(settings)
    except RatchetError as error:
        return Curation(news=f"No model is trained: {error}")
    by_reason: dict[str, list[str]] = {}
    async with store.reading():
        for language in await languages(store):
            dataset = await dataset_for(store, language, student.converses)
            reason = await why_not(store, student, language, dataset, settings)
            by_reason.setdefault(reason, []).append(language)
    if not by_reason:
        return Curation(news="No model is trained: no run is on record yet.")
    ready = by_reason.pop("", ())
    skipped = (
        f"No model is trained for {', '.join(all_)}: {why}" for why, all_ in by_reason.items()
    )
    return Curation(languages=tuple(ready), news="\n".join(skipped))


async def why_not(
    store: Store, student: Student, language: str, dataset: Dataset, settings: Settings
) -> str:
    examples, tasks = len(dataset.samples), len(dataset.held_out)
    if examples < settings.learn_min_examples or tasks < FEWEST_HELD_OUT:
        return (
            f"too little data. There are {counted(examples, 'example')} and "
            f"{counted(tasks, 'held-out task')}, and it takes {settings.learn_min_examples} "
            f"and {FEWEST_HELD_OUT}."
        )
    if same := await trained_on(store, student, language, dataset, settings):
        return "" if same.state == "challenger" else f"nothing is new since {same.name}."
    lack = lack_of_memory(2 * student.info.get("general.parameter_count", 0))
    if lack and not student.is_asked_for:
        return f"{student.model} is too large: {lack} Set learn_model to a smaller model."
    if not all(map(find_spec, _LIBRARIES)):
        return "it needs PyTorch and TRL. Install them with `scripts/install training`."
    return ""


async def trained_on(
    store: Store, student: Student, language: str, dataset: Dataset, settings: Settings
) -> registry.Version | None:
    key = student.model, language, recipe(dataset, settings)
    versions = await registry.listed(store)
    return next((v for v in versions if (v.base, v.language, v.dataset) == key), None)


def recipe(dataset: Dataset, settings: Settings) -> str:
    """Stands for all that decides what training gives."""
    prefers = ["pairs"] if len(dataset.pairs) >= settings.learn_min_pairs else []
    manner = settings.learn_weights, settings.learn_epochs, settings.learn_rate
    return digest(dataset.digest, *manner, *prefers)
