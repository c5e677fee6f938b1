"""Records what models and learning said to a run, and plays the models back."""

import base64
from collections.abc import AsyncGenerator, Sequence

from pydantic import JsonValue

from ratchet.contracts.recordings import ModelRecording, Recording, RunMode
from ratchet.errors import InputError
from ratchet.models.backend import Piece, Profile, Prompt, Unavailable
from ratchet.models.client import Model
from ratchet.service.progress import Progress
from ratchet.text import digest
from ratchet_builder.authors.external.model import OutsideModel
from ratchet_builder.budget.limits import BudgetExceeded
from ratchet_builder.task import RunTask
from ratchet_workspace.artifacts.write import shaping_settings


def recording_of(
    task: RunTask,
    configured: Sequence[Model],
    learned: Sequence[Model],
    start_patch: bytes,
    asked_since: tuple[str, ...],
    memories: dict[str, list[JsonValue]],
) -> Recording:
    opened = (model for model in (*configured, *learned) if hasattr(model, "profile"))
    own = (model for model in configured if not isinstance(model, OutsideModel))
    return Recording(
        schema_version=2,
        asked_since=asked_since,
        settings=shaping_settings(
            task.settings, [m.name for m in own if hasattr(m, "profile") or not m.is_down]
        ),
        flags=tuple(sorted(task.flags)),
        judge_model=task.settings.judge_model,
        is_verification=task.request.is_verification,
        manner=RunMode(**task.request.model_dump(include=set(RunMode.model_fields))),
        start_base64=base64.b64encode(start_patch).decode(),
        tapes=tuple(map(_tape, opened)),
        memories=memories,
    )


def model_for(name: str, task: RunTask, progress: Progress) -> Model:
    """In a replay, one that says what it said then."""
    replay = task.request.replay
    kind = OutsideModel if name in task.settings.outside_authors else Model
    return kind(name, task.settings, progress, _Player(name, replay) if replay else None)


def _tape(model: Model) -> ModelRecording:
    reading, writing = model.cost(1000, 0), model.cost(0, 1000)
    prices = None if reading is None or writing is None else (reading, writing)
    return ModelRecording(
        model=model.name,
        profile=model.profile,
        prices=prices,
        replies=tuple(model.said),
        was_given_up=model.is_down,
    )


class _Player:
    def __init__(self, name: str, recording: Recording) -> None:
        self._name = name
        self._tape = next((tape for tape in recording.tapes if tape.model == name), None)
        self._unplayed = list(self._tape.replies if self._tape else ())

    async def open(self) -> Profile:
        if self._tape is None:
            raise InputError(f"The run never reached {self._name}, so it cannot be replayed.")
        return self._tape.profile

    async def stream(self, prompt: Prompt) -> AsyncGenerator[Piece]:
        """The reply to the same prompt, or else the earliest: a prompt can hold a time or path."""
        if not self._unplayed and self._tape and self._tape.was_given_up:
            raise Unavailable(f"{self._name} was given up at this point.")
        if not self._unplayed:
            raise BudgetExceeded(f"the recording has no further reply from {self._name}")
        asked = digest(prompt.text)
        said = min(
            self._unplayed, key=lambda s: (s.prompt_sha256 != asked, s.seed != prompt.seed, s.seed)
        )
        self._unplayed.remove(said)
        stop = said.stop or ("length" if said.cut_off else "")
        thought = " " * said.has_thought
        yield Piece(said.text, thought, stop, said.tokens, cost=said.cost_usd, calls=said.calls)

    def cost(self, prompt_tokens: int, completion_tokens: int) -> float | None:
        prices = self._tape.prices if self._tape else None
        return prices and (prices[0] * prompt_tokens + prices[1] * completion_tokens) / 1000

    async def close(self) -> None:
        self._unplayed.clear()
