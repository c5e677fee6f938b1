"""Finds the Ollama model that is to be trained, and says whether this machine could."""

from typing import Any

import psutil

from ratchet.contracts import Contract
from ratchet.errors import InputError, RatchetError
from ratchet.models import discovery, ollama
from ratchet.settings.load import Settings
from ratchet_learning.models import registry, sources

LIBRARY_BYTES = 15 * 10**8  # The memory of PyTorch and its like.
_MERGE = 1.6  # It holds the weights in 16 bits, beside the GGUF's 8.


class Student(Contract):
    """A model of Ollama's, and where its weights may be."""

    model: str
    weights: tuple[str, ...]  # Names on Hugging Face or a folder, the likeliest first.
    is_asked_for: bool  # By a setting. Otherwise it is no fault that it cannot be trained.
    converses: bool
    shown: dict[str, Any]  # By Ollama. Nothing, if it was not to be had.

    @property
    def name(self) -> str:
        """In Ollama."""
        return self.model.partition("/")[2]

    @property
    def info(self) -> dict[str, Any]:
        return self.shown.get("model_info") or {}

    @property
    def calls_tools(self) -> bool:
        return ollama.profile_of(self.shown, None).calls_tools


async def find(settings: Settings) -> Student:
    """Raises the one line that says what to set."""
    model = registry.plain_name(settings.learn_model or await _users_model(settings))
    name, given = model.partition("/")[2], settings.learn_weights
    try:
        shown = await ollama.describe(name)
    except RatchetError:
        if not (settings.learn_model and given):
            raise
        shown = {}  # The training reports it, once there is data to train on.
    weights = (given,) if given else sources.of(name, shown)
    if not weights:
        raise InputError(
            f"the weights of {model} are not known. "
            "Set learn_weights to their name on Hugging Face, or to their folder."
        )
    return Student(
        model=model,
        weights=weights,
        is_asked_for=bool(settings.learn_model or given),
        converses=not shown or ollama.profile_of(shown, settings.context_tokens).converses,
        shown=shown,
    )


def lack_of_memory(size: float) -> str:
    """`size` is that of the weights in 16 bits. Even after a GPU, the merge is done in memory."""
    needed, free = size * _MERGE + LIBRARY_BYTES, psutil.virtual_memory().available
    if free < needed:
        return f"it needs {needed / 1e9:.1f} GB of memory, and {free / 1e9:.1f} GB is free."
    return ""


async def _users_model(settings: Settings) -> str:
    for model in settings.models:
        if model.startswith(ollama.PREFIXES) and not discovery.is_learned(model):
            return model
    try:
        found = await discovery.best_in_ollama()
    except RatchetError:
        raise InputError(
            f"Ollama is not answering at {ollama.base_url()}, and only its models are trained."
        ) from None
    if not found:
        raise InputError("Ollama has no chat model. Pull one, or name one in learn_model.")
    return found
