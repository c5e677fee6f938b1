"""What a model said, read from the pieces of its stream."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from ratchet.models.backend import Piece, Stop
from ratchet.models.messages import ToolCall
from ratchet.models.text_calls import is_quoted

_LEADING_REASONING = re.compile(r"\A\s*<(think|thinking)>.*?(?:</\1>|\Z)", re.S)
_END_OF_REASONING = re.compile(r"</think(?:ing)?>[ \t]*$", re.M)
LOOP_CHARACTERS = 6000
_LONGEST_PERIOD = 600


@dataclass(frozen=True)
class Reply:
    """What a model said."""

    text: str  # Without leading reasoning.
    stop: Stop
    reasoned: bool
    calls: tuple[ToolCall, ...] = ()
    seal: dict[str, Any] = field(default_factory=dict)

    @property
    def cut_off(self) -> bool:
        return bool(self.stop)


def without_reasoning(said: str) -> str:
    """Some chat templates open the reasoning themselves, so that only its end is in the reply."""
    if opened := _LEADING_REASONING.match(said):
        return said[opened.end() :]
    end = _END_OF_REASONING.search(said)
    before = said[: end.start()] if end else ""
    return said[end.end() :] if end and not ("<think" in before or is_quoted(before)) else said


def is_looping(said: str) -> bool:
    """Whether it ends in one short passage, over and over."""
    end = said[-LOOP_CHARACTERS:]
    period = end.find(end[:_LONGEST_PERIOD], 1, 2 * _LONGEST_PERIOD)
    return len(end) == LOOP_CHARACTERS and period > 0 and end[period:] == end[:-period]


def stop_of(pieces: Sequence[Piece]) -> Stop:
    return next((piece.stop for piece in pieces if piece.stop), "")
