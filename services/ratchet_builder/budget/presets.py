"""Mantras: presets of effort, and the words that ask for them."""

import re
import tomllib
from functools import cache
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, TypeAdapter

from ratchet.contracts.card import Mantra

_OPENING_ADVERB = re.compile(r"(please,? +)?(?!\w*(pp|mb|o)ly\b|only|re?ly|reply)\w{3,}ly\b", re.I)


class Effort(BaseModel, frozen=True, extra="forbid"):
    """All that a mantra can set. No gate reads any of it."""

    tier: Literal["cheapest", "rising", "strongest"] = "rising"
    temperature: float = 0
    candidates: int
    attempts: int
    minutes: float | None = None
    hurry: bool = False


class Preset(Effort, frozen=True):
    """A mantra's effort, with its description and the words that choose it."""

    about: str
    words: str


@cache
def presets() -> dict[Mantra, Preset]:
    table = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
    return TypeAdapter(dict[Mantra, Preset]).validate_python(table)


def mantra_in(words: str) -> Mantra | Literal["auto"] | None:
    """None if the words say nothing of effort. `auto` if they do, and no one rule fits."""
    text = re.sub(r"^please,? +", "", words.strip().lower())
    found = [
        (name, set(range(*match.span())))
        for name, preset in presets().items()
        for match in re.finditer(rf"\b(?:{preset.words})\b", text)
    ]
    names = {name for name, span in found if not any(span < other for _, other in found)}
    if len(names) == 1:
        return names.pop()
    return "auto" if names or _OPENING_ADVERB.match(text) else None
