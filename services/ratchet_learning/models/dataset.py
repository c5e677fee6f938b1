"""Chooses the examples to train on, and the tasks to hold out."""

from collections import Counter
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from ratchet.contracts.learning import Experience, Sample
from ratchet.contracts.trials import Curation
from ratchet.settings.load import Settings
from ratchet.text import counted
from ratchet_learning.experience import runs
from ratchet_learning.models import registry
from ratchet_learning.store import IS_OWN_RUN, Store, digest

FEWEST_HELD_OUT = 5  # With fewer, even a clean sweep could be chance.
_MOST_HELD_OUT = 40
_MOST_EXAMPLES = 2000
_PER_TASK = 2


@dataclass(frozen=True)
class Dataset:
    """The examples for one training, and the tasks that will try its model."""

    samples: list[Sample]  # Easy to hard.
    held_out: list[Experience]  # The latest run of each task.

    @property
    def digest(self) -> str:
        return digest(sorted(sample.model_dump_json() for sample in self.samples))


def is_held_out(task: str) -> bool:
    """A quarter of all tasks, and the same ones every week."""
    return int(task, 16) % 4 == 0


def can_be_run(run: Experience) -> bool:
    return run.case.repo is None or Path(run.case.repo).is_dir()


async def dataset_for(store: Store, language: str) -> Dataset:
    rows = await store.rows(
        "SELECT id, task, is_success AND has_sample AS teaches FROM runs "
        f"WHERE language = ? AND reward IS NOT NULL AND {IS_OWN_RUN} ORDER BY time DESC",
        language,
    )
    held: dict[str, Experience] = {}
    taught: dict[Sample, Experience] = {}
    taken = Counter[str]()
    for run_id, task, teaches in rows:
        if is_held_out(task):
            is_wanted = task not in held and len(held) < _MOST_HELD_OUT
            if is_wanted and (run := await runs.find(store, run_id)) and can_be_run(run):
                held[task] = run
        elif teaches and taken[task] < _PER_TASK and len(taught) < _MOST_EXAMPLES:
            run = await runs.find(store, run_id)
            if run and run.sample and taught.setdefault(run.sample, run) is run:
                taken[task] += 1
    # One fix under two cards must not stand on both sides.
    answers = {run.patch for run in held.values()} - {""}
    samples = [sample for sample, run in taught.items() if run.patch not in answers]
    samples.sort(key=lambda sample: (taught[sample].attempts, len(sample.reply)))
    return Dataset(samples, list(held.values()))


async def curate(store: Store, settings: Settings) -> Curation:
    if reason := why_not_set_up(settings):
        return Curation(news=f"No model is trained: {reason}")
    rows = await store.rows(
        f"SELECT DISTINCT language FROM runs WHERE language != '' AND {IS_OWN_RUN} ORDER BY 1"
    )
    reasons = {
        language: await why_not(store, language, await dataset_for(store, language), settings)
        for (language,) in rows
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
