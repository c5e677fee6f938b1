"""What keeps failing, when to try it again, and when to tell a person.

It is kept in memory on purpose: after a token or a setting is put right, a restart tries it all.
"""

import logging
import math
from dataclasses import dataclass

from ratchet_dispatch.outbound.calls import Reply, jittered

log = logging.getLogger(__name__)
_ROUNDS_BEFORE_TELLING = 5
_ROUNDS_OF_PATIENCE = 12  # About two hours.
_LONGEST_PAUSE = 1800


@dataclass(frozen=True)
class _Trouble:
    rounds: int = 0
    not_before: float = 0


class Troubles:
    """How often in a row each subject has failed, and when it may be tried again."""

    def __init__(self) -> None:
        self._by_subject: dict[str, _Trouble] = {}
        self._forge_rests_until = 0.0
        self.untold: list[str] = []

    def allows(self, subject: str, now: float) -> bool:
        return self._by_subject.get(subject, _Trouble()).not_before <= now

    def rest_forge(self, reply: Reply, now: float) -> None:
        """A rate limit is the token's, and calls that go on in spite of it make it longer."""
        if reply.is_rate_limit:
            self._forge_rests_until = max(self._forge_rests_until, now + reply.asked_pause(now))

    def is_forge_resting(self, now: float) -> bool:
        return now < self._forge_rests_until

    def is_hopeless(self, subject: str) -> bool:
        trouble = self._by_subject.get(subject, _Trouble())
        return trouble.not_before == math.inf or trouble.rounds >= _ROUNDS_OF_PATIENCE

    def clear(self, subject: str) -> None:
        self._by_subject.pop(subject, None)

    def note(
        self, subject: str, doing: str, reply: Reply, now: float, persists: bool = False
    ) -> None:
        rounds = self._by_subject.get(subject, _Trouble()).rounds + 1
        pause = jittered(min(_LONGEST_PAUSE, 4 * 2 ** min(rounds, 10))) if rounds > 1 else 0
        if not reply.is_passing:
            pause = _LONGEST_PAUSE if persists else math.inf
        pause += reply.asked_pause(now)
        self._by_subject[subject] = _Trouble(rounds, now + pause)
        message = f"Cannot {doing}: {reply.problem}"
        log.warning("%s", message)
        if (
            rounds == _ROUNDS_BEFORE_TELLING or not reply.is_passing
        ) and message not in self.untold:
            self.untold.append(message)
