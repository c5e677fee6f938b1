"""Mends a bug of one operator, number or negation with no model, by trying each in turn."""

import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from ratchet.concurrency import off_loop
from ratchet.text import counted
from ratchet_builder.attempts.history import Candidate
from ratchet_builder.context.focus import Focus
from ratchet_builder.context.rank import Suspect
from ratchet_builder.peers.judge import JudgeClient
from ratchet_builder.repairs.screen import Screen, is_bug
from ratchet_gates.limits.card import breaches
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.languages import first_fault, parse
from ratchet_repo.syntax.mutants import Mutant, repairs_in
from ratchet_repo.syntax.structure import functions_in, statements_in

_SUSPECTS = 10
_MOST_SCREENED = 200
_MOST_JUDGED = 5


@dataclass
class MutantSearch:
    """One run's search. A replay screens as many as its run did, however long that takes."""

    seconds: float
    most: int = _MOST_SCREENED
    screened: int = 0
    ending: str = ""  # Why it has nothing to show.

    async def find(self, start: Candidate, focus: Focus, judge: JudgeClient) -> Candidate | None:
        """The first that the judge has done with, or else the first green one."""
        gates, errors = judge.gates, start.inspection.errors or focus.failing_already(start)
        if not is_bug(errors):
            self.ending = "Mutants need a test that runs and fails, and no other kind of error."
            return None
        mutants = await off_loop(likeliest_first, start.state, focus.ranked)
        if not (most := min(len(mutants), self.most)):
            self.ending = "The suspect lines hold nothing that a mutant could change."
            return None
        await judge.progress.stage(f"Trying without a model: up to {counted(most, 'mutant')}")
        screen, deadline = Screen(gates, errors), time.monotonic() + self.seconds
        judged: list[Candidate] = []
        for path, mutant in mutants[:most]:
            if time.monotonic() >= deadline or len(judged) == _MOST_JUDGED:
                break
            self.screened += 1
            state = _with(start.state, path, mutant)
            if state is None or breaches(gates.card, gates.baseline, state):
                continue
            if not screen.unpassed(await screen.run(state)):
                edit = f"{path}:{mutant.line}: {mutant.told}, a mutant that no model wrote"
                found = replace(await judge.examine(state), repairs=(*start.repairs, edit))
                if found.is_final and not found.is_suspect:
                    return found
                judged.append(found)
        self.ending = f"No mutant mended it: {self.screened} of {len(mutants)} were tried."
        if self.screened < most and len(judged) < _MOST_JUDGED:
            self.ending += " Raise mutant_seconds to try more."
        return next((c for c in judged if not (c.inspection.errors or c.is_suspect)), None)


def likeliest_first(state: Snapshot, ranked: Sequence[Suspect]) -> list[tuple[str, Mutant]]:
    """With their files. Not in one that the state has changed: its lines have shifted."""
    ran = [suspect for suspect in ranked if suspect.executed] or ranked
    weighed = [
        (weight * suspect.score**3, suspect.path, mutant)
        for suspect in ran[:_SUSPECTS]
        if suspect.path not in state.changes
        for weight, mutant in _weighed(state, suspect)
    ]
    weighed.sort(key=lambda entry: -entry[0])
    return [(path, mutant) for _, path, mutant in weighed]


def _weighed(state: Snapshot, suspect: Suspect) -> Iterator[tuple[float, Mutant]]:
    """In the statements that failing tests ran, and last in the header, for its defaults."""
    path = suspect.path
    unit = next((u for u in functions_in(state, path) if suspect.line - 1 in u.lines), None)
    if unit is None:
        return
    own = range(unit.lines.start + 1, unit.lines.stop + 1)
    statements = statements_in(state, path)
    ran = (n for line in suspect.executed for s in statements if line in s for n in s)
    header = range(own.start, unit.body + 1)
    lines = dict.fromkeys((*ran, *suspect.executed, *header) if suspect.executed else own)
    places = {line: place for place, line in enumerate(lines)}
    for mutant in repairs_in(path, parse(path, state.text(path)), own):
        if mutant.line in places:
            yield 1 / (2 + mutant.rank) / math.sqrt(2 + places[mutant.line]), mutant


def _with(state: Snapshot, path: str, mutant: Mutant) -> Snapshot | None:
    source, text = state.source(path), mutant.made_in(state.text(path))
    if source is None or first_fault(path, text):
        return None
    return state.updated({path: source.encode(text)})
