"""Gives a document from the store while it is fresh, and otherwise asks its site."""

import asyncio
import time
from collections import Counter
from contextlib import suppress
from weakref import WeakValueDictionary

import httpx

from ratchet.concurrency import off_loop
from ratchet.contracts.docs import Refresh
from ratchet.errors import RatchetError
from ratchet_docs import sections, sphinx
from ratchet_docs.allowlist import Refused, parse_url
from ratchet_docs.fetch import Download, Fetcher, Unreachable
from ratchet_docs.store import Content, Document, Store

_FAILURE_SECONDS = 60  # For so long, what has failed is not asked for again.
_REFRESH_SECONDS = 90
_REFRESH_DOCUMENTS = 200
_AT_ONCE = 4


class Cache:
    """Gives a page from the store, and fetches it when it is absent or due."""

    def __init__(self, store: Store, fetcher: Fetcher, fresh_seconds: float) -> None:
        self.store, self.allowed = store, fetcher.allowed
        self._fetcher, self._fresh_seconds = fetcher, fresh_seconds
        self._turns = WeakValueDictionary[str, asyncio.Lock]()
        self._failures: dict[str, tuple[float, RatchetError]] = {}
        self._room = asyncio.Semaphore(2 * _AT_ONCE)

    def is_due(self, document: Document) -> bool:
        return time.time() - document.checked >= self._fresh_seconds

    def is_stale(self, document: Document) -> bool:
        """Whether it is due, and its site has failed since it was last checked."""
        return self.is_due(document) and document.url in self._failures

    async def get(self, address: str) -> Document:
        url = parse_url(address).copy_with(fragment=None)
        self.allowed.check_site(url)
        async with self._turns.setdefault(str(url), asyncio.Lock()):
            held = await self.store.document(str(url))
            usable = held if held and self.allowed.allows(held.receipt.hops) else None
            if usable and not self.is_due(usable):
                return usable
            try:
                self._repeat_failure(url)
                return (await self._fetch(url, held))[0]
            except Unreachable:
                if usable:
                    return usable
                raise

    async def refresh(self) -> Refresh:
        """Check some of the documents that are due, for a bounded time."""
        due = await self.store.checked_before(time.time() - self._fresh_seconds)
        queue, outcomes = iter(due[:_REFRESH_DOCUMENTS]), Counter[str]()

        async def work() -> None:
            for document in queue:
                outcome = await self._check(document)
                outcomes[outcome] += 1

        with suppress(TimeoutError):
            async with asyncio.timeout(_REFRESH_SECONDS):
                await asyncio.gather(*(work() for _ in range(_AT_ONCE)))
        return Refresh(**outcomes, waiting=len(due) - outcomes.total())

    async def _check(self, document: Document) -> str:
        try:
            async with self._turns.setdefault(document.url, asyncio.Lock()):
                held = await self.store.document(document.url)  # A look-up may have come between.
                _, has_changed = await self._fetch(parse_url(document.url), held)
        except Refused:
            return "dropped"
        except Unreachable:
            return "unreachable"
        return "changed" if has_changed else "unchanged"

    def _repeat_failure(self, url: httpx.URL) -> None:
        since = time.monotonic() - _FAILURE_SECONDS
        self._failures = {key: kept for key, kept in self._failures.items() if kept[0] > since}
        if failure := self._failures.get(str(url)):
            raise failure[1].with_traceback(None)

    async def _fetch(self, url: httpx.URL, held: Document | None) -> tuple[Document, bool]:
        file = url.path.rpartition("/")[2]
        types = sphinx.TYPES.get(file, sections.TYPES)
        try:
            async with self._room:
                download = await self._fetcher.get(url, types, held.receipt if held else None)
                content = await off_loop(_content_of, download, file)
        except (Refused, Unreachable) as error:
            self._failures[str(url)] = time.monotonic(), error
            if held and isinstance(error, Refused):
                await self.store.drop(held)
            raise
        self._failures.pop(str(url), None)
        return await self.store.keep(str(url), download.receipt, content), content is not None


def _content_of(download: Download, file: str) -> Content | None:
    if download.body is None:
        return None
    if file == sphinx.INVENTORY:
        return sphinx.read_inventory(download.body, download.receipt.url)
    if file == sphinx.SEARCH_INDEX:
        return sphinx.read_search_index(download.body, download.receipt.url)
    return sections.sections_of(download.body, download.media_type, download.charset)
