"""Chooses the examples to train on, and the tasks to hold out."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from ratchet.contracts.learning import Experience, Pair, Sample
from ratchet_learning.experience import runs
from ratchet_learning.store import IS_OWN_RUN, Store, digest

_MOST_HELD_OUT = 40
_MOST_EXAMPLES = 2000
_PER_TASK = 2


@dataclass(frozen=True)
class Dataset:
    """The examples for one training, and the tasks that will try its model."""

    samples: list[Sample]  # Easy to hard.
    held_out: list[Experience]  # The latest run of each task.
    pairs: list[Pair]

    @property
    def digest(self) -> str:
        return digest(sorted(one.model_dump_json() for one in (*self.samples, *self.pairs)))


def is_held_out(task: str) -> bool:
    """A quarter of all tasks, and the same ones every week."""
    return int(task, 16) % 4 == 0


def can_be_run(run: Experience) -> bool:
    return run.case.repo is None or Path(run.case.repo).is_dir()


async def dataset_for(store: Store, language: str, converses: bool = False) -> Dataset:
    """Only a model that `converses`, as the agent, is given transcripts."""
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
    return Dataset(samples, list(held.values()), [])


async def languages(store: Store) -> list[str]:
    rows = await store.rows(
        f"SELECT DISTINCT language FROM runs WHERE language != '' AND {IS_OWN_RUN} ORDER BY 1"
    )
    return [language for (language,) in rows]
