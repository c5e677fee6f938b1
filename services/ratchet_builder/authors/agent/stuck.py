"""Notices a model that makes the same calls, with the same results, again and again."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from ratchet.models.messages import ToolCall
from ratchet_builder.edits.forms import BadReply
from ratchet_repo.snapshot import Snapshot

_WARNED_AT, _STOPPED_AT = 3, 5


@dataclass(frozen=True)
class Repeats:
    """Of one turn. Calls on other code are no repeat, but going back and forth is."""

    _seen: Counter[object] = field(default_factory=Counter)

    def warning(self, calls: Sequence[ToolCall], state: Snapshot) -> str:
        key = state.checksum, tuple((call.name, call.arguments) for call in calls)
        self._seen[key] += 1
        if self._seen[key] >= _STOPPED_AT:
            raise BadReply(f"The same calls came {_STOPPED_AT} times, and nothing changed.")
        is_due = self._seen[key] >= _WARNED_AT
        return "You have done this before, and nothing has changed. Try another way." * is_due
