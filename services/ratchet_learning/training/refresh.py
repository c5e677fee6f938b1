"""Trains a challenger for one language, has Ollama serve it, and plans its trial."""

import asyncio
import json
import re
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from ratchet.contracts.learning import Experience
from ratchet.contracts.practice import Exercise
from ratchet.contracts.trials import Proposal
from ratchet.errors import EnvironmentFault, RatchetError
from ratchet.models import ollama
from ratchet.models.discovery import LEARNED
from ratchet.service.progress import Progress
from ratchet.settings.load import Settings
from ratchet.text import counted, tail
from ratchet_learning.models import curation, registry
from ratchet_learning.models.dataset import Dataset, can_be_run, dataset_for
from ratchet_learning.models.student import Student, find
from ratchet_learning.practice.exercises import is_ready
from ratchet_learning.store import Store, digest
from ratchet_learning.training import publish, unfinished
from ratchet_learning.training.messages import GGUF, Lessons, Order, Trained
from ratchet_learning.trials import compare


class _Refusal(EnvironmentFault):
    """Why a training could not begin."""


async def refresh(
    store: Store, settings: Settings, home: Path, language: str, progress: Progress
) -> Proposal:
    """A challenger whose trial never ended is not trained again."""
    skipped = f"No model is trained for {language}"
    try:
        student = await find(settings)
    except RatchetError as error:
        return Proposal(news=f"{skipped}: {error}")
    async with store.reading():
        dataset = await dataset_for(store, language, student.converses)
        reason = await curation.why_not(store, student, language, dataset, settings)
        version = await curation.trained_on(store, student, language, dataset, settings)
    if reason:
        return Proposal(news=f"{skipped}: {reason}")
    if version:
        return await _trial(store, version, dataset.held_out, "")
    if not student.shown:
        await ollama.describe(student.name)  # It raises the cause.
        student = await find(settings)
    with unfinished.folder_for(home, _plain(language)) as folder:
        try:
            return await _make(store, settings, student, language, dataset, folder, progress)
        except _Refusal as refusal:
            if student.is_asked_for:
                raise EnvironmentFault(f"Training failed: {refusal}") from None
            return Proposal(news=f"{skipped}: {student.model} cannot be trained: {refusal}")
        except EnvironmentFault as fault:
            if not unfinished.checkpoints(folder):
                raise
            kept = f"The next refresh goes on from what is kept in {folder}."
            raise EnvironmentFault(f"{fault}\n{kept}") from None


async def _make(
    store: Store,
    settings: Settings,
    student: Student,
    language: str,
    dataset: Dataset,
    folder: Path,
    progress: Progress,
) -> Proposal:
    fresh = _training_on(dataset, student, settings)
    training = unfinished.take_up(folder, fresh)
    if training.recipe != fresh.recipe:
        await progress.stage("Finishing an earlier training. Newer runs wait for the next")
    stem = (LEARNED + _plain(f"{student.name} {language}"))[:70]
    order = Order(
        folder=folder,
        student=student,
        lessons=training.lessons,
        rehearsal=f"{stem}:rehearsal",
        converter=_converter(settings.learn_converter),
    )
    async with store.reading():
        name = f"{stem}:v{1 + len(await registry.listed(store))}"
    try:
        trained = await _train(order, progress)
        await progress.stage(f"Creating {name} in Ollama")
        await publish.publish(name, folder / GGUF, student.shown, trained.probes)
    finally:
        (folder / GGUF).unlink(missing_ok=True)  # Ollama has its own copy.
    version = registry.Version(
        name=f"ollama/{name}", base=student.model, language=language, dataset=training.recipe
    )
    async with store.writing():
        await registry.add(store, version)
    news = _news(version.name, trained, unfinished.finish(folder, name))
    tasks = [task for task in training.held_out if await _is_still_there(task)]
    if len(tasks) < curation.FEWEST_HELD_OUT:
        return Proposal(
            news=f"{news} It has no trial, as too many of its held-out tasks have gone."
        )
    return await _trial(store, version, tasks, news)


def _training_on(dataset: Dataset, student: Student, settings: Settings) -> unfinished.Unfinished:
    lessons = Lessons(
        samples=tuple(dataset.samples),
        pairs=tuple(dataset.pairs),
        fewest_pairs=settings.learn_min_pairs,
        epochs=settings.learn_epochs,
        rate=settings.learn_rate,
    )
    manner = lessons.model_dump(exclude={"samples", "pairs"})
    return unfinished.Unfinished(
        setup=digest(student.model, student.weights, student.shown.get("template"), manner),
        recipe=curation.recipe(dataset, settings),
        lessons=lessons,
        held_out=tuple(dataset.held_out),
    )


async def _trial(
    store: Store, version: registry.Version, tasks: Sequence[Experience | Exercise], news: str
) -> Proposal:
    async with store.writing():
        champion = (await registry.succession(store, version.base, version.language))[0]
        trial = await compare.plan_for_model(store, champion, version.name, tasks)
    return Proposal(trials=(trial,), news=news)


async def _is_still_there(task: Experience | Exercise) -> bool:
    return await is_ready(task) if isinstance(task, Exercise) else can_be_run(task)


def _plain(words: str) -> str:
    return re.sub(r"[^a-z0-9.]+", "-", words.lower())


def _converter(setting: str | None) -> Path | None:
    named = setting or shutil.which("convert_hf_to_gguf.py")
    return Path(named).expanduser() if named and named != "own" else None


def _news(name: str, trained: Trained, folder: Path) -> str:
    pairs = f" and {counted(trained.pairs, 'pair')}" if trained.pairs else ""
    cut = f" {counted(trained.shortened, 'transcript')} lost the later turns."
    return (
        f"Trained {name} on {counted(trained.examples, 'example')}{pairs}, "
        f"on the {trained.device}.{cut if trained.shortened else ''} The loss went from "
        f"{trained.first_loss:.2f} to {trained.last_loss:.2f}. The adapter is in {folder}."
    )


async def _train(order: Order, progress: Progress) -> Trained:
    """In a process of its own, which gives its gigabytes back, and ends when its input does."""
    await progress.stage(f"Finding the weights of {order.student.model}")
    log = order.folder / "training.log"
    with log.open("wb") as errors:
        worker = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", "ratchet_learning.training.worker"),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            stderr=errors,
            limit=2**24,
            start_new_session=True,
        )
    assert worker.stdin and worker.stdout
    try:
        worker.stdin.write(order.model_dump_json().encode() + b"\n")
        async for line in worker.stdout:
            said = json.loads(line)
            if "trained" in said:
                return Trained.model_validate(said["trained"])
            if "refusal" in said:
                raise _Refusal(said["refusal"])
            if "fault" in said:
                raise EnvironmentFault(f"Training failed: {said['fault']}")
            await progress.stage(said["stage"])
    finally:
        if worker.returncode is None:
            worker.stdin.close()
        await worker.wait()
    cause = tail(log.read_text(errors="replace"), 3) or "It may have run out of memory."
    raise EnvironmentFault(f"Training ended with status {worker.returncode}. {cause}")
