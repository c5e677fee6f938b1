"""Trains a challenger for one language, has Ollama serve it, and plans its trial."""

import asyncio
import json
import re
import sys
from pathlib import Path

from ratchet.contracts.trials import Proposal
from ratchet.errors import EnvironmentFault
from ratchet.service.progress import Progress
from ratchet.settings.load import Settings
from ratchet.text import counted, tail
from ratchet_learning.models import curation, registry
from ratchet_learning.models.dataset import dataset_for
from ratchet_learning.store import Store
from ratchet_learning.training import publish
from ratchet_learning.training.messages import GGUF, Order, Trained
from ratchet_learning.trials import compare


async def refresh(
    store: Store, settings: Settings, home: Path, language: str, progress: Progress
) -> Proposal:
    """A challenger whose trial never ended is not trained again."""
    async with store.reading():
        dataset = await dataset_for(store, language)
        reason = curation.why_not_set_up(settings)
        reason = reason or await curation.why_not(store, language, dataset, settings)
        version = await curation.trained_on(store, language, dataset, settings)
        number = 1 + len(await registry.listed(store))
    if reason:
        return Proposal(news=f"No model is trained for {language}: {reason}")
    base, news = registry.plain_name(settings.learn_model or ""), ""
    if version is None:
        stem = re.sub(r"[^a-z0-9.]+", "-", f"{base.partition('/')[2]} {language}".lower())
        name = f"ratchet-{stem}"[:70] + f":v{number}"
        order = Order(
            folder=home / "adapters" / name.replace(":", "-"),
            weights=settings.learn_weights or "",
            samples=tuple(dataset.samples),
            epochs=settings.learn_epochs,
            rate=settings.learn_rate,
        )
        news = await _make(name, base.partition("/")[2], order, progress)
        recipe = curation.recipe(dataset, settings)
        version = registry.Version(
            name=f"ollama/{name}", base=base, language=language, dataset=recipe
        )
        async with store.writing():
            await registry.add(store, version)
    async with store.writing():
        champion = (await registry.succession(store, base, language))[0]
        trial = await compare.plan_for_model(store, champion, version.name, dataset.held_out)
    return Proposal(trials=(trial,), news=news)


async def _make(name: str, base: str, order: Order, progress: Progress) -> str:
    manner = await publish.manner_of(base)  # Better to fail now than after the training.
    order.folder.mkdir(parents=True, exist_ok=True)
    try:
        trained = await _train(order, progress)
        await progress.stage(f"Creating {name} in Ollama")
        await publish.publish(name, order.folder / GGUF, manner, trained.probes)
    finally:
        (order.folder / GGUF).unlink(missing_ok=True)  # Ollama has its own copy.
    return (
        f"Trained ollama/{name} on {counted(trained.examples, 'example')}, "
        f"on the {trained.device}. The loss went from {trained.first_loss:.2f} "
        f"to {trained.last_loss:.2f}. The adapter is in {order.folder}."
    )


async def _train(order: Order, progress: Progress) -> Trained:
    """In a process of its own, which gives its gigabytes back, and ends when its input does."""
    await progress.stage(f"Loading {order.weights}")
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
            if "fault" in said:
                raise EnvironmentFault(f"Training failed: {said['fault']}")
            await progress.stage(said["stage"])
    finally:
        if worker.returncode is None:
            worker.stdin.close()
        await worker.wait()
    cause = tail(log.read_text(errors="replace"), 3) or "It may have run out of memory."
    raise EnvironmentFault(f"Training ended with status {worker.returncode}. {cause}")
