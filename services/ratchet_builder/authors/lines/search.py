"""For a small model, which mostly copies a function back: many single lines, and tests choose."""

from collections import Counter
from collections.abc import AsyncGenerator, AsyncIterator, Sequence
from contextlib import aclosing
from dataclasses import dataclass, field
from functools import cached_property

from ratchet.contracts.card import Card
from ratchet.contracts.findings import Frame
from ratchet.models.backend import estimate_tokens
from ratchet_builder.authors.lines.gaps import Gap, exits_of, gaps_in
from ratchet_builder.authors.lines.writer import Ask, LineWriter
from ratchet_builder.context.focus import RIVAL_SHARE
from ratchet_builder.context.rank import Suspect
from ratchet_builder.context.shown_lines import ShownLines
from ratchet_builder.repairs.screen import Screen
from ratchet_ecosystems.base.results import SuiteRun
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.source import join_lines
from ratchet_repo.syntax.languages import first_fault

_SUSPECTS = 3
_VISITS = 6  # To gaps, in one attempt.
_SHORT_VISITS = 2
_SAMPLES = 4  # In one visit.
_TEMPERATURE = 0.9
_SHORT_FUNCTION_TOKENS = 150
_MOST_COPIES = 2


@dataclass
class LineRepair:
    """Tries single lines in the likeliest gaps, and keeps those that the tests pass."""

    screen: Screen
    card: Card
    state: Snapshot
    ranked: Sequence[Suspect]
    copies: int = 0  # How often the whole function has come back unchanged.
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

    def is_cheaper(self, attempt: int) -> bool:
        """Than asking for the whole function, which takes its length in time."""
        gap = next(iter(self.gaps))
        code = gap.code(self.state.lines(gap.path), gap.unit.lines.stop)
        is_long = estimate_tokens(join_lines(code)) > _SHORT_FUNCTION_TOKENS * attempt
        return is_long or self.copies >= _MOST_COPIES

    async def survivors(
        self, ask: Ask, shown_lines: ShownLines, is_short: bool
    ) -> AsyncIterator[Snapshot]:
        """Each state that passes the nearest tests."""
        for _ in range(_SHORT_VISITS if is_short else _VISITS):
            gap = max(self.gaps, key=self._promise)
            shown_lines.add(self.state, gap.path, range(gap.unit.lines.start, gap.lines.start))
            writer = LineWriter(ask, self.card, self.state, self.screen.errors[0], gap)
            async for state, run in self._visit(writer):
                if not self.screen.unpassed(run):
                    yield state

    def _promise(self, gap: Gap) -> float:
        return self.gaps[gap] / (1 + 2 * self._visits[gap])

    async def _visit(self, writer: LineWriter) -> AsyncIterator[tuple[Snapshot, SuiteRun]]:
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
            async with aclosing(self._endings(writer, line)) as endings:
                async for ending in endings:
                    if first_fault(gap.path, text := join_lines([*above, line, *ending, *below])):
                        break
                    state = self.state.updated({gap.path: source.encode(text)})
                    run = await self.screen.run(state)
                    yield state, run
                    if self._is_hopeless(gap, run):
                        break

    async def _endings(self, writer: LineWriter, line: str) -> AsyncGenerator[list[str]]:
        """A guard's body: first as the function leaves elsewhere, which costs no tokens."""
        gap = writer.gap
        if not gap.body:
            yield []
            return
        known = [gap.body + text for text in exits_of(self.state, gap)[:1]]
        for body in known:
            yield [body, *gap.end]
        if (body := await writer.write(gap.body, 0, after=line)) and body not in known:
            yield [body, *gap.end]

    def _is_hopeless(self, gap: Gap, run: SuiteRun) -> bool:
        """Whether a guard's condition itself fails, or leaves every failure as it was."""
        results = [run.results[test] for test in self.screen.failing if test in run.results]
        before = {(error.test, error.message.partition("\n")[0]) for error in self.screen.errors}
        condition = Frame(path=gap.path, line=gap.lines.start + 1)
        return all(
            condition in result.frames or (result.id, result.message.partition("\n")[0]) in before
            for result in results
        )
