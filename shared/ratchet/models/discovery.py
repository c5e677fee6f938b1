"""Picks a model for a user who has named none: a local one before a paid one."""

import os
import re
from contextlib import suppress

from ratchet.errors import EnvironmentFault, InputError, RatchetError
from ratchet.models import ollama
from ratchet.models.embedded import weights

BY_KEY = {
    "ANTHROPIC_API_KEY": "anthropic/claude-sonnet-5-5",
    "OPENAI_API_KEY": "openai/gpt-6.2-sol",
    "GEMINI_API_KEY": "gemini/gemini-3.8-flash",
}
LEARNED = "ratchet-"
# Embedders, hosted models, and base models such as editors keep for autocompletion.
_UNFIT = re.compile(
    r"embed|minilm|bge-|cloud|[:_-](base|text|pt)\b|:(.*-)?code\b|starcoder(?!.*instruct)", re.I
)


async def default_model() -> str:
    with suppress(EnvironmentFault):
        if model := await best_in_ollama():
            return model
    for variable, name in BY_KEY.items():
        if os.environ.get(variable):
            return name
    if weights.on_disk("embedded"):
        return "embedded"
    raise InputError(
        "No model is set, and none was found. Pass --models (`embedded` downloads a small one), "
        f"start Ollama with a chat model, or set one of {', '.join(BY_KEY)}."
    )


async def best_in_ollama() -> str | None:
    names = [n for n in await ollama.installed_models() if not (_UNFIT.search(n) or is_learned(n))]
    merits = {name: merit for name in names if (merit := await _merit(name))}
    return "ollama/" + max(merits, key=merits.__getitem__) if merits else None


def is_learned(model: str) -> bool:
    """One that the weekly refresh made. Only its trial can put it in its base's place."""
    return model.rpartition("/")[2].startswith(LEARNED)


async def _merit(name: str) -> tuple[bool, bool, bool, float] | None:
    """None for one that cannot chat."""
    with suppress(RatchetError):
        described = await ollama.describe(name)
        info, profile = described.get("model_info") or {}, ollama.profile_of(described, None)
        can_write = "completion" in (described.get("capabilities") or ["completion"])
        if can_write and str(info.get("general.finetune")).lower() != "base":
            size = info.get("general.parameter_count", 0)
            return not profile.tiny, profile.calls_tools, "code" in name.lower(), size
    return None
