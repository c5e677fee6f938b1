"""Chooses the examples to train on, and the tasks to hold out."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from ratchet.contracts.learning import Experience, Pair, Sample
from ratchet.contracts.practice import Exercise
from ratchet_learning.experience import runs
from ratchet_learning.experience.lessons import sample_from
from ratchet_learning.experience.lines import added_lines
from ratchet_learning.practice import exercises
from ratchet_learning.store import Store, digest

_MOST_HELD_OUT = 40
_MOST_EXAMPLES = 2000
_PER_TASK = 2


@dataclass(frozen=True)
class Dataset:
    """The examples for one training, and the tasks that will try its model."""

    samples: list[Sample]  # Easy to hard.
    held_out: list[Experience | Exercise]  # The latest first.
    pairs: list[Pair]

    @property
    def digest(self) -> str:
        return digest(sorted(one.model_dump_json() for one in (*self.samples, *self.pairs)))


def is_held_out(task: str) -> bool:
    """A quarter of the user's own tasks, and the same ones every week."""
    return int(task, 16) % 4 == 0


def can_be_run(run: Experience) -> bool:
    return run.case.repo is None or Path(run.case.repo).is_dir()


async def dataset_for(store: Store, language: str, converses: bool = False) -> Dataset:
    """Only a model that `converses`, as the agent, is given transcripts."""
    rows = await store.rows(
        "SELECT id, COALESCE(NULLIF(exercise, ''), task), source, is_success FROM runs "
        "WHERE language = ? AND reward IS NOT NULL ORDER BY time DESC",
        language,
    )
    held: dict[str, Experience] = {}
    taught: dict[str, tuple[Sample, Experience]] = {}
    taken = Counter[str]()
    for run_id, task, source, is_success in rows:
        if source == "run" and is_held_out(task):
            is_wanted = task not in held and len(held) < _MOST_HELD_OUT
            if is_wanted and (run := await runs.find(store, run_id)) and can_be_run(run):
                held[task] = run
        elif is_success and taken[task] < _PER_TASK and len(taught) < _MOST_EXAMPLES:
            run = await runs.find(store, run_id)
            sample = run and _lesson(run, converses)
            if run and sample and (key := sample.model_dump_json()) not in taught:
                taught[key] = sample, run
                taken[task] += 1
    tasks: list[Experience | Exercise] = [*held.values()]
    tasks += await exercises.held_out(store, _MOST_HELD_OUT, language=language)
    answers = [_written(t.answer if isinstance(t, Exercise) else t.patch) for t in tasks]
    lessons = [(s, run) for s, run in taught.values() if not _is_among(answers, run.patch)]
    lessons.sort(key=lambda lesson: (lesson[1].attempts, len(lesson[0].reply)))
    return Dataset(
        [sample for sample, _ in lessons],
        sorted(tasks, key=lambda task: -task.time)[:_MOST_HELD_OUT],
        [pair for _, run in lessons for pair in await runs.pairs_of(store, run.run_id)],
    )


def _written(patch: str) -> set[tuple[str, str]]:
    return {(path, line) for path, lines in added_lines(patch).items() for line in lines}


def _is_among(answers: list[set[tuple[str, str]]], patch: str) -> bool:
    """One fix must not stand on both sides, as under two cards, or as a run and then a commit."""
    own = _written(patch)
    return any(2 * len(own & answer) > min(len(own), len(answer)) for answer in answers)


def _lesson(run: Experience, converses: bool) -> Sample | None:
    """The nearest to how this model will be asked."""
    said = run.sample if run.sample and (converses or not run.sample.tools) else None
    forms = (said, run.restated) if converses else (run.restated, said)
    return next(filter(None, forms), None) or sample_from(run)


async def languages(store: Store) -> list[str]:
    rows = await store.rows("SELECT DISTINCT language FROM runs WHERE language != '' ORDER BY 1")
    return [language for (language,) in rows]
