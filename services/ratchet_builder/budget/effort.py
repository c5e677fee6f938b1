"""Settles how hard a run tries: flags first, then the mantra, then the settings."""

import re
from collections.abc import Collection

from ratchet.contracts.card import Card, Mantra
from ratchet.models.backend import Prompt
from ratchet.models.client import Model
from ratchet.settings.load import Settings
from ratchet.templates import render
from ratchet_builder.budget.limits import Budget
from ratchet_builder.budget.presets import Effort, mantra_in, presets

_NAME_TOKENS = 20


async def choose_mantra(
    card: Card, settings: Settings, flags: Collection[str], cheapest: Model, budget: Budget
) -> Mantra | None:
    wanted = settings.mantra if "mantra" in flags else card.mantra or settings.mantra
    if wanted != "auto":
        return wanted
    if (by_rule := mantra_in(card.goals[0])) != "auto":
        return by_rule
    question = render("ratchet_builder.context", "mantra_user.jinja", presets=presets(), card=card)
    reply = await budget.ask(cheapest, Prompt("", question, _NAME_TOKENS))
    said = re.sub(r"[ -]", "_", reply.text.lower())
    return min((name for name in presets() if name in said), key=said.index, default=None)


def effort_of(mantra: Mantra | None, settings: Settings, flags: Collection[str]) -> Effort:
    own = Effort(candidates=settings.candidates, attempts=settings.budget)
    if mantra is None:
        return own
    by_flag = {"candidates": "candidates", "budget": "attempts"}
    given = own.model_dump(include={name for flag, name in by_flag.items() if flag in flags})
    return presets()[mantra].model_copy(update=given)
