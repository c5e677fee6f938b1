"""A training that has begun and that Ollama has not yet taken. Each language has at most one."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from ratchet.contracts import Contract
from ratchet.contracts.learning import Experience
from ratchet.contracts.practice import Exercise
from ratchet.errors import RatchetError
from ratchet.storage import only_writer, replace_file
from ratchet_learning.training.messages import CHECKPOINTS, WHOLE, Lessons

_FILE = f"{CHECKPOINTS}/training.json"
_MOST_STALLS = 3


class Unfinished(Contract):
    """Its data stays as it was. Later runs wait for the next training."""

    schema_version: Literal[1] = 1  # Of the whole folder of checkpoints.
    setup: str  # Stands for the model and the settings.
    recipe: str
    lessons: Lessons
    # A later one might have its answer among the lessons.
    held_out: tuple[Experience | Exercise, ...]
    reached: tuple[str, ...] = ()  # The checkpoints at the latest start.
    stalls: int = 0  # Starts in a row that found no new one.


@contextmanager
def folder_for(home: Path, language: str) -> Iterator[Path]:
    """`language` is fit for a file's name."""
    folder = home / "adapters" / f"unfinished-{language}"
    folder.parent.mkdir(parents=True, exist_ok=True)
    with only_writer(folder.parent / ".lock", "Another refresh is training a model already."):
        yield folder


def take_up(folder: Path, fresh: Unfinished) -> Unfinished:
    """The one in the folder if it is worth going on with, and else the fresh one."""
    earlier, reached = _read(folder), checkpoints(folder)
    if earlier and reached and earlier.setup == fresh.setup:
        stalls = earlier.stalls + 1 if earlier.reached == reached else 0
        # One that fails at the same place each time must not keep new data out for ever.
        if stalls < _MOST_STALLS or earlier.recipe == fresh.recipe:
            return _kept(folder, earlier.model_copy(update={"reached": reached, "stalls": stalls}))
    shutil.rmtree(folder, ignore_errors=True)
    (folder / CHECKPOINTS).mkdir(parents=True)
    return _kept(folder, fresh)


def checkpoints(folder: Path) -> tuple[str, ...]:
    return tuple(sorted(str(file.relative_to(folder)) for file in folder.glob(f"*/*/*/{WHOLE}")))


def finish(folder: Path, name: str) -> Path:
    """Gives the folder where the adapter stays."""
    kept = folder.with_name(name.replace(":", "-"))
    shutil.rmtree(kept, ignore_errors=True)  # That of a training which was never registered.
    folder.rename(kept)
    shutil.rmtree(kept / CHECKPOINTS)
    return kept


def drop_all(home: Path) -> None:
    """They hold copies of runs. One that is under way goes on, but cannot be resumed."""
    for file in home.glob(f"adapters/unfinished-*/{_FILE}"):
        file.unlink(missing_ok=True)
    for folder in home.glob("adapters/unfinished-*"):
        with suppress(RatchetError), folder_for(home, folder.name.partition("-")[2]):
            shutil.rmtree(folder)


def _read(folder: Path) -> Unfinished | None:
    try:
        return Unfinished.model_validate_json((folder / _FILE).read_bytes())
    except (FileNotFoundError, ValidationError):
        return None


def _kept(folder: Path, training: Unfinished) -> Unfinished:
    replace_file(folder / _FILE, training.model_dump_json().encode())
    return training
