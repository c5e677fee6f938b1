"""The learned models: which one is champion, where it has drifted, and the way back."""

import math
import time
from statistics import fmean, variance
from typing import Literal

from ratchet.contracts import Contract
from ratchet.errors import InputError
from ratchet_learning import milestones
from ratchet_learning.store import IS_WORK, Store

State = Literal["challenger", "promoted", "refused", "rolled_back"]

_WATCHED_RUNS = 30
_FEWEST_RUNS = 8
_DRIFT_ERRORS = 2.33  # One-sided 1%: it is looked at again after every run.
_LEAST_DRIFT = 0.05


class Version(Contract):
    """One trained model, and how its trial went."""

    name: str
    base: str  # The model that it stands in for.
    language: str
    dataset: str
    state: State = "challenger"
    time: float = 0
    figures: str = ""


def plain_name(model: str) -> str:
    """Ollama's several spellings of one model, as one."""
    return model.replace("ollama_chat/", "ollama/", 1).removesuffix(":latest")


async def add(store: Store, version: Version) -> None:
    values = version.model_copy(update={"time": time.time()}).model_dump().values()
    await store.change("INSERT INTO versions VALUES (?, ?, ?, ?, ?, ?, ?)", *values)


async def settle(store: Store, name: str, state: State, figures: str) -> None:
    statement = "UPDATE versions SET state = ?, figures = ?, time = ? WHERE name = ?"
    await store.change(statement, state, figures, time.time(), name)
    if state in ("promoted", "rolled_back"):
        await milestones.add(store, "promoted" if state == "promoted" else "rolled back", name)


async def listed(store: Store) -> list[Version]:
    """The latest to change first."""
    return [Version(**row) for row in await store.rows("SELECT * FROM versions ORDER BY time DESC")]


async def succession(store: Store, base: str, language: str) -> list[str]:
    """The champion, each one that it took over from, and at last the base."""
    wanted = plain_name(base), language, "promoted"
    return [*(v.name for v in await listed(store) if (v.base, v.language, v.state) == wanted), base]


async def stand_in(store: Store, base: str, language: str, repository: str) -> tuple[str, str]:
    """The model to ask in this repository, and a note if that is not the champion."""
    line, note = await succession(store, base, language), ""
    while len(line) > 1:
        now, before = [await _rewards(store, repository, name) for name in line[:2]]
        if not has_drifted(now, before):
            break
        note = note or (
            f"{line[0]} is not used here: its reward is {fmean(now):.2f} over {len(now)} runs, "
            f"against {fmean(before):.2f} for {line[1]}."
        )
        line.pop(0)
    return line[0], note


def has_drifted(now: list[float], before: list[float]) -> bool:
    if min(len(now), len(before)) < _FEWEST_RUNS:
        return False
    error = math.sqrt(variance(now) / len(now) + variance(before) / len(before))
    return fmean(before) - fmean(now) > max(_LEAST_DRIFT, _DRIFT_ERRORS * error)


async def roll_back(store: Store) -> str:
    """Undo the latest promotion."""
    latest = next((v for v in await listed(store) if v.state == "promoted"), None)
    if latest is None:
        raise InputError("No learned model is in use, so there is nothing to roll back.")
    await settle(store, latest.name, "rolled_back", latest.figures)
    restored = (await succession(store, latest.base, latest.language))[0]
    return f"Rolled back {latest.name}. Runs in {latest.language} ask {restored} again."


async def _rewards(store: Store, repository: str, model: str) -> list[float]:
    rows = await store.rows(
        "SELECT reward FROM runs WHERE repository = ? AND served_by = ? AND reward IS NOT NULL "
        f"AND {IS_WORK} ORDER BY time DESC LIMIT ?",
        *(repository, model, _WATCHED_RUNS),
    )
    return [row["reward"] for row in rows]
