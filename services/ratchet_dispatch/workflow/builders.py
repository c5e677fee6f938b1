"""Which builder gets the next run."""

from collections import Counter
from collections.abc import Sequence

from ratchet_dispatch.tickets.ticket import Ticket

_REST_SECONDS = 10


class Builders:
    """The configured builders, and which of them have lately refused work."""

    def __init__(self, urls: Sequence[str]) -> None:
        self._urls = urls
        self._refused_at: dict[str, float] = {}
        self._freed_at: dict[str, float] = {}

    def choose(self, ticket: Ticket, tickets: Sequence[Ticket], now: float) -> str | None:
        """The ticket's own if it has one, or else the least busy. None while there is no room."""
        candidates = (ticket.builder,) if ticket.builder else self._urls
        if not (rested := [url for url in candidates if not self._is_resting(url, now)]):
            return None
        under_way = (one for one in tickets if (one.started_at or one.review) and not one.result)
        busy = Counter(one.builder for one in under_way)
        # One offer at a time, or every waiting run would be sent to hear that it is full.
        asked = {
            other.builder
            for other in tickets
            if other.lease and other.lease.step == "start" and other.lease.until > now
        }
        return min(
            (url for url in rested if url not in asked), key=lambda url: busy[url], default=None
        )

    def refused(self, url: str, asked_at: float) -> None:
        self._refused_at[url] = max(asked_at, self._refused_at.get(url, 0))

    def freed(self, url: str, now: float) -> None:
        self._freed_at[url] = now

    def _is_resting(self, url: str, now: float) -> bool:
        refused_at = self._refused_at.get(url, 0)
        return refused_at > self._freed_at.get(url, 0) and now < refused_at + _REST_SECONDS
