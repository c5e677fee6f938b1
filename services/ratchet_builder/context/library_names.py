"""The symbols of other people's code that an error is about."""

import re
from collections.abc import Iterator

from ratchet.contracts.docs import Lookup
from ratchet.contracts.findings import Diagnostic
from ratchet_ecosystems.base.library_symbols import ErrorPlace
from ratchet_ecosystems.registry import ecosystem_for
from ratchet_gates.baseline.measure import Baseline
from ratchet_repo.snapshot import Snapshot

_LONGEST_NAME = 200


def symbols_in(error: Diagnostic, state: Snapshot, baseline: Baseline) -> Iterator[Lookup]:
    """Each with its library, at the version that the file's project has installed."""
    place = error.frames[-1] if error.frames else error
    environment = baseline.environment_of(place.path)
    if environment is None:
        return
    number = 0 if baseline.is_test(place.path) else place.line or 0
    line = "".join(state.lines(place.path)[number - 1 : number])
    at = ErrorPlace(error.message, state, place.path, line)
    ecosystem = ecosystem_for(environment.language)
    for library, symbol, version in ecosystem.library_symbols(environment, at):
        if len(symbol) <= _LONGEST_NAME and re.fullmatch(r"\w[\w./-]*", symbol):
            is_plain = re.fullmatch(r"\d[\w.+!-]{,40}", version)
            yield Lookup(symbol=symbol, library=library, version=version if is_plain else "")
