"""The checks beyond the tests, within one budget. None of them rejects."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable

from ratchet.errors import failure_of
from ratchet_judge.evidence.differential.check import compare_old_and_new
from ratchet_judge.evidence.mutation.check import try_mutants
from ratchet_judge.evidence.protocol import Change, NotChecked, Result
from ratchet_judge.evidence.reading.accessibility import read_markup
from ratchet_judge.evidence.reading.bugs import read_for_bugs
from ratchet_judge.evidence.reading.copies import read_for_copies
from ratchet_judge.evidence.reading.goals import read_goals
from ratchet_judge.evidence.reading.interface import read_interface
from ratchet_judge.evidence.reading.migrations import read_models
from ratchet_judge.evidence.reading.translations import read_translations

_LEAST_SECONDS = 20
# The cheapest first, and then the most telling. Each is told when its time is up.
_CHECKS: dict[str, Callable[[Change, float], AsyncIterator[Result]]] = {
    "the public interface": read_interface,
    "sure bugs": read_for_bugs,
    "the goals": read_goals,
    "migrations": read_models,
    "translations": read_translations,
    "accessibility": read_markup,
    "copies of helpers": read_for_copies,
    "old against new": compare_old_and_new,
    "mutation": try_mutants,
}


async def check_beyond(change: Change) -> list[Result]:
    settings, results = change.gates.executor.settings, list[Result]()
    if settings.quick:
        return []
    budget = settings.beyond_seconds or max(_LEAST_SECONDS, change.gates.baseline.tests.seconds)
    end = time.monotonic() + budget
    for name, check in _CHECKS.items():
        try:
            async with asyncio.timeout(end - time.monotonic()):
                async for result in check(change, end):
                    results.append(result)
        except TimeoutError:
            results.append(NotChecked(f"{name}: it did not fit in {budget:.0f} s (beyond_seconds)"))
        except (LookupError, TypeError, ValueError) as error:  # On a value that nobody foresaw.
            results.append(NotChecked(f"{name}: {failure_of(error)[1]}"))
    return results
