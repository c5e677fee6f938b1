"""Which of the base's lines a model has been shown."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import groupby

from ratchet_repo.snapshot import Snapshot


@dataclass
class ShownLines:
    """The lines of each file that a model has been shown."""

    lines: dict[str, set[int]] = field(default_factory=dict)  # Counted from 0.

    def add(self, state: Snapshot, path: str, numbers: Iterable[int]) -> None:
        if path not in state.changes:  # Its numbers would not be the base's.
            self.lines.setdefault(path, set()).update(numbers)

    @property
    def ranges(self) -> dict[str, list[range]]:
        return {path: spans(numbers) for path, numbers in self.lines.items()}

    @property
    def places(self) -> list[str]:
        return [f"{path}:{written(span)}" for path, found in self.ranges.items() for span in found]


def spans(numbers: Iterable[int]) -> list[range]:
    runs = groupby(enumerate(sorted(numbers)), key=lambda pair: pair[1] - pair[0])
    return [range(run[0][1], run[-1][1] + 1) for run in (list(pairs) for _, pairs in runs)]


def written(span: range) -> str:
    """As people count lines: `12-30`, or `12`."""
    return f"{span.start + 1}-{span.stop}" if len(span) > 1 else str(span.stop)
