"""Lists Ollama's models, and loads one before a run needs it."""

from typing import Annotated

from pydantic import Field

from ratchet.contracts import Contract
from ratchet.errors import InputError
from ratchet.models import ollama
from ratchet.models.discovery import default_model
from ratchet.settings.load import Settings

_LOADING_SECONDS = 600


class Served(Contract):
    """One of Ollama's models."""

    name: str
    is_loaded: bool


class Shelf(Contract):
    """All of Ollama's models."""

    models: tuple[Served, ...]


class Warming(Contract):
    """A model to load, and how long to keep it loaded."""

    model: str | None = None  # Default: the first of the user's models that Ollama serves.
    minutes: Annotated[int, Field(ge=1, le=1440)] = 30


async def shelf() -> Shelf:
    loaded = {model["name"] for model in (await ollama.call("GET", "/api/ps")).get("models") or ()}
    names = await ollama.installed_models()
    return Shelf(models=tuple(Served(name=f"ollama/{n}", is_loaded=n in loaded) for n in names))


async def warm(wish: Warming, settings: Settings) -> Shelf:
    """With the context that runs ask for, since Ollama loads a model again for any other."""
    wanted = [wish.model] if wish.model else settings.models or [await default_model()]
    names = [model.partition("/")[2] for model in wanted if model.startswith(ollama.PREFIXES)]
    if not names:
        raise InputError(f"Only an ollama/ model can be warmed, which {wanted[0]} is not.")
    profile = ollama.profile_of(await ollama.describe(names[0]), settings.context_tokens)
    order = {"model": names[0], "keep_alive": f"{wish.minutes}m", "stream": False}
    options = {"options": {"num_ctx": profile.context_tokens}, **ollama.NEVER_CUT}
    await ollama.call("POST", "/api/generate", _LOADING_SECONDS, json=order | options)
    return await shelf()
