"""Asks a model for a few rules or notes."""

import re
from contextlib import aclosing

from ratchet.models.backend import Prompt
from ratchet.models.client import Model
from ratchet.redaction import redact
from ratchet.service.progress import Progress
from ratchet.settings.load import Settings

MOST_SENTENCES = 3
_REPLY_TOKENS = 400
_ITEM = re.compile(r"(?m)^\s*(?:[-*]|\d+[.)])\s+(\S.{8,398})$")


async def ask_for_sentences(
    name: str, question: str, settings: Settings, progress: Progress
) -> list[str]:
    async with aclosing(Model(name, settings, progress)) as model:
        await model.open()
        reply = await model.ask(Prompt("", redact(question), _REPLY_TOKENS, is_watched=False))
    return list(dict.fromkeys(map(str.strip, _ITEM.findall(reply.text))))[:MOST_SENTENCES]
