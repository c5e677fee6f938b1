"""For a small model, which mostly copies a function back: many single lines, and tests choose."""

from collections import Counter
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from ratchet.contracts.card import Card
from ratchet_builder.authors.lines.gaps import Gap, gaps_in
from ratchet_builder.authors.lines.writer import Ask, LineWriter
from ratchet_builder.context.focus import RIVAL_SHARE
from ratchet_builder.context.rank import Suspect
from ratchet_builder.context.shown_lines import ShownLines
from ratchet_builder.repairs.screen import Screen
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.source import join_lines
from ratchet_repo.syntax.languages import first_fault

_SUSPECTS = 3
_VISITS = 6  # To gaps, in one attempt.
_SHORT_VISITS = 2
_SAMPLES = 4  # In one visit.
_TEMPERATURE = 0.9


@dataclass
class LineRepair:
    """Tries single lines in the likeliest gaps, and keeps those that the tests pass."""

    screen: Screen
    card: Card
    state: Snapshot
    ranked: Sequence[Suspect]
    _visits: Counter[Gap] = field(default_factory=Counter)
    _written: set[tuple[Gap, str]] = field(default_factory=set)

    @cached_property
    def gaps(self) -> dict[Gap, float]:
        """With their weights. Only in files that the state has not changed: lines would shift."""
        best = self.ranked[0].score if self.ranked else 0
        return {
            gap: gap.weight * (suspect.score / best) ** 3
            for suspect in self.ranked[:_SUSPECTS]
            if suspect.score >= RIVAL_SHARE * best and suspect.path not in self.state.changes
            for gap in gaps_in(self.state, suspect)
        }

    async def survivors(
        self, ask: Ask, shown_lines: ShownLines, is_short: bool
    ) -> AsyncIterator[Snapshot]:
        """Each state that passes the nearest tests."""
        for _ in range(_SHORT_VISITS if is_short else _VISITS):
            gap = max(self.gaps, key=self._promise)
            shown_lines.add(self.state, gap.path, range(gap.unit.lines.start, gap.lines.start))
            writer = LineWriter(ask, self.card, self.state, self.screen.errors[0], gap)
            async for state in self._visit(writer):
                if not self.screen.unpassed(await self.screen.run(state)):
                    yield state

    def _promise(self, gap: Gap) -> float:
        return self.gaps[gap] / (1 + 2 * self._visits[gap])

    async def _visit(self, writer: LineWriter) -> AsyncIterator[Snapshot]:
        gap, source = writer.gap, self.state.source(writer.gap.path)
        assert source
        above, below = source.lines[: gap.lines.start], source.lines[gap.lines.stop :]
        self._written.add((gap, source.lines[gap.lines.start]))
        self._visits[gap] += 1
        for number in range(_SAMPLES):
            is_first = self._visits[gap] == 1 and not number
            line = await writer.write(gap.start, 0 if is_first else _TEMPERATURE)
            if not line or (gap, line) in self._written:
                continue
            self._written.add((gap, line))
            new = [line]
            if gap.body:
                new += [await writer.write(gap.body, 0, after=line), *gap.end]
            if all(new) and not first_fault(gap.path, text := join_lines([*above, *new, *below])):
                yield self.state.updated({gap.path: source.encode(text)})
