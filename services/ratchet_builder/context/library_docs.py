"""What the docs cache has to say about a card and its errors."""

import asyncio
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain, zip_longest

import httpx

from ratchet.concurrency import off_loop
from ratchet.contracts.card import Card
from ratchet.contracts.docs import LONGEST_QUESTION, Extract, Found, Lookup
from ratchet.contracts.findings import Diagnostic
from ratchet.redaction import redact
from ratchet.service.client import BRIEFLY, connect, send
from ratchet.service.credentials import credential
from ratchet.service.progress import Progress
from ratchet.text import clip
from ratchet_gates.inspection import Gates
from ratchet_repo.snapshot import Snapshot

_WEBHOOK = "/webhook/ratchet-docs"
_LINK = re.compile(r"""https?://(?:[^\s<>"'`()\[\]]|\([^\s<>"'`()]*\))+""", re.IGNORECASE)
_MOST_LINKS = 8
_MOST_ERRORS = 12
_MOST_SYMBOLS = 4
_MOST_EXTRACTS = 8
_SECONDS = 90


@dataclass
class Lookups:
    """One run's questions to the docs service, and the extracts that it has cited."""

    docs: httpx.AsyncClient | None
    gates: Gates
    progress: Progress
    cited: list[Extract] = field(default_factory=list)  # Those that a prompt has quoted.
    _answers: dict[Lookup, tuple[Extract, ...]] = field(default_factory=dict)
    _turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    _is_absent: bool = False

    async def extracts_for(
        self, errors: Sequence[Diagnostic], state: Snapshot | None = None
    ) -> list[Extract]:
        """The most useful first. Nothing, unless the card says `web: on`.

        `state` is the code that has the errors, if that is not the base.
        """
        if not self.gates.card.web:
            return []
        symbols = await off_loop(self._symbols, errors, state or self.gates.baseline.base)
        links = list(dict.fromkeys(_links(self.gates.card)))
        wanted = [*symbols, *links[:_MOST_LINKS]]
        async with self._turn:
            if len(links) > _MOST_LINKS:
                await self._note(f"Only the card's first {_MOST_LINKS} links were looked up.")
            new = [lookup for lookup in wanted if lookup not in self._answers]
            if new and not self._is_absent:
                await self.progress.stage("Looking up documentation")
                self._answers |= zip(new, await asyncio.gather(*map(self._ask, new)), strict=True)
        in_turns = chain(*zip_longest(*(self._answers.get(lookup, ()) for lookup in wanted)))
        return list({e.url: e for e in in_turns if e}.values())[:_MOST_EXTRACTS]

    async def quote(self, lookup: Lookup) -> tuple[Extract, ...]:
        """For a model that asks."""
        extracts = (await self._ask(lookup))[: _MOST_EXTRACTS // 2]
        self.cited += extracts
        return extracts

    def _symbols(self, errors: Sequence[Diagnostic], state: Snapshot) -> list[Lookup]:
        from ratchet_builder.context.library_names import symbols_in  # Most cards never need it.

        manuals = self.gates.executor.settings.manuals
        found = chain(*(symbols_in(e, state, self.gates.baseline) for e in errors[:_MOST_ERRORS]))
        return [s for s in dict.fromkeys(found) if manuals.get(s.library)][:_MOST_SYMBOLS]

    async def _ask(self, lookup: Lookup) -> tuple[Extract, ...]:
        try:
            async with asyncio.timeout(_SECONDS):
                response = await self._post(lookup)
            if response.status_code in (400, 422, 503):  # About this look-up, not the service.
                subject, why = clip(lookup.url or lookup.symbol, 200), response.json()["detail"]
                await self._note(f"No documentation for {subject}: {clip(str(why), 400)}")
                return ()
            found = Found.model_validate_json(response.raise_for_status().content)
        except Exception as error:  # In process, the service's own faults arrive here too.
            if not self._is_absent:
                self._is_absent = True
                await self._note(self._absence(error))
            return ()
        stale = (extract.url.partition("#")[0] for extract in found.extracts if extract.stale)
        old = (f"{url} did not answer, so an old copy was used." for url in stale)
        for note in (*found.notes, *old):
            await self._note(note)
        return found.extracts

    async def _post(self, lookup: Lookup) -> httpx.Response:
        settings, body = self.gates.executor.settings, lookup.model_dump(exclude_defaults=True)
        if settings.docs_webhook:
            async with connect(settings.n8n_url, credential("token")) as n8n:
                return await send(n8n, "POST", _WEBHOOK, BRIEFLY, json=body, timeout=None)
        if self.docs is None:
            raise ConnectionError("it is not running")
        return await send(self.docs, "POST", "/v1/lookups", BRIEFLY, json=body, timeout=None)

    def _absence(self, error: Exception) -> str:
        settings = self.gates.executor.settings
        where = f" at {settings.n8n_url}{_WEBHOOK}" if settings.docs_webhook else ""
        why = clip(str(error).partition("\n")[0], 200) or type(error).__name__
        if isinstance(error, httpx.HTTPStatusError):
            why = f"status {error.response.status_code}"
        return f"The docs cache{where} gave no answer ({why}), so the run went on without it."

    async def _note(self, text: str) -> None:
        if (text := redact(text)) not in self.progress.notes:
            await self.progress.note(text)


def _links(card: Card) -> Iterator[Lookup]:
    """The card's own words pick the sections of a page that is linked without an anchor."""
    question = _LINK.sub("", "\n".join((*card.goals, card.context)))[:LONGEST_QUESTION]
    for link in _LINK.findall("\n".join((card.wording, *card.constraints, *card.risks))):
        with suppress(ValueError):  # Too long for an address.
            yield Lookup(url=link.rstrip(".,;:!?*"), question=question)
