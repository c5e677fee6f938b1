"""When a local model that is getting nowhere gives way to the next. Pure, like the breaker."""

from collections.abc import Mapping, Sequence

from ratchet.models import ollama
from ratchet.text import counted
from ratchet_builder.attempts.breaker import Mark

_WITHOUT_A_RECORD = 2


def patience_with(models: Sequence[str], advised: Mapping[str, int]) -> dict[str, int]:
    """For each local one that has a next: its attempts without a gain. 0 is one short try."""
    return {
        name: advised.get(name, _WITHOUT_A_RECORD)
        for name in models[:-1]
        if name.startswith(ollama.PREFIXES) or name.partition("/")[0] == "embedded"
    }


def fruitless(start: Mark, marks: Sequence[Mark], own: int) -> int:
    """How many attempts in a row have brought no new best, among the last `own`."""
    best, count = start.rank if start.errors else None, 0
    for mark in marks:
        count += 1
        if mark.checksum and (best is None or mark.rank < best):
            best, count = mark.rank, 0
    return min(count, own)


def handing_over(model: str, successor: str, patience: int, attempts: int) -> str:
    if patience:
        spent = f"{counted(attempts, 'attempt')} without progress"
    else:
        spent = "one short try, as it has solved nothing in this repository of late"
    return f"{model} hands over to {successor} after {spent}."
