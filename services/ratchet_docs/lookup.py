"""Answers one look-up: a page, a symbol or a question."""

import asyncio
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from urllib.parse import quote

from ratchet.contracts.docs import Extract, Found, Lookup
from ratchet.errors import InputError, RatchetError, did_you_mean
from ratchet.redaction import redact
from ratchet.text import clip
from ratchet_docs import search
from ratchet_docs.allowlist import parse_url
from ratchet_docs.cache import Cache
from ratchet_docs.manuals import Manual, addresses_of
from ratchet_docs.ranking import excerpt, ranked
from ratchet_docs.search import Hit
from ratchet_docs.sphinx import INVENTORY, SEARCH_INDEX, Symbol
from ratchet_docs.store import Document
from ratchet_docs.words import names_in, terms_of

_EXTRACTS = 3
_GUESSED_PAGES = 3  # From each of a manual's two indexes.
_MOST_PAGES = 12


@dataclass
class Answering:
    """The work on one lookup."""

    cache: Cache
    manuals: Mapping[str, Sequence[str]]
    lookup: Lookup
    notes: list[str] = field(default_factory=list)

    async def answer(self) -> Found:
        lookup = self.lookup
        terms = terms_of(lookup.question or lookup.symbol)
        if lookup.url:
            page = await self.cache.get(lookup.url)
            hits = await self._on_page(page, parse_url(lookup.url).fragment, terms)
        else:
            hits = await (self._symbol(terms) if lookup.symbol else self._question(terms))
        extracts = (self._extract(hit, terms) for hit in islice(_distinct(hits), _EXTRACTS))
        return Found(extracts=tuple(extracts), notes=tuple(dict.fromkeys(map(redact, self.notes))))

    async def _on_page(self, page: Document, anchor: str, terms: Sequence[str]) -> list[Hit]:
        store = self.cache.store
        if anchor:
            if hits := await search.at_anchor(store, page, anchor):
                return hits
            self.notes.append(f'{page.url} has no anchor "{clip(anchor, 100)}".')
        hits = await search.in_page(store, terms, page)
        return hits or await search.at_anchor(store, page, "", _EXTRACTS)

    async def _symbol(self, terms: Sequence[str]) -> list[Hit]:
        name = self.lookup.symbol
        module = name.partition(".")[0]
        library = self.lookup.library or (module if module.lower() in self.manuals else "python")
        start = await self._open(library, module)
        if not start.url.endswith(INVENTORY):
            last = name.partition(".")[2]
            hits = await search.at_anchor(self.cache.store, start, last) if last else []
            return hits or await self._on_page(start, "", terms)
        manual = Manual(self.cache.store, start)
        symbols = (await manual.named(name))[name]
        if not symbols:
            self.notes.append(f"{name} is not in the manual at {manual.root}.")
            symbols = await manual.near(name)
        return await self._entries(manual, symbols[:_EXTRACTS])

    async def _question(self, terms: Sequence[str]) -> list[Hit]:
        """The manuals' indexes say which pages to fetch. The search covers all that is held."""
        code, plain = names_in(self.lookup.question)
        manuals = await self._manuals_for([*code, *plain])
        entries, named = list[Hit](), list[str]()
        for manual in manuals:
            for name, symbols in (await manual.named(*code, *plain)).items():
                meant = [s for s in symbols[:2] if name in code and s.role != "module"]
                entries += await self._entries(manual, meant) if meant else []
                named += [manual.url_of(s) for s in symbols if s.role in ("module", "class")][:1]
        if entries:
            return [*entries, *await search.in_page(self.cache.store, terms, entries[0].document)]
        guesses = [url for manual in manuals for url in await self._guesses(manual, terms)]
        likely = await self._pages([*named, *guesses])
        under = manuals[0].root if self.lookup.library else ""

        async def best() -> list[Hit]:
            hits = await search.everywhere(self.cache.store, terms, likely.values(), under)
            return self._allowed(ranked(hits, terms, named))

        # A search reads the store directly, so its pages may be due, and then have changed.
        hits = await best()
        due = [hit.document.url for hit in hits if self.cache.is_due(hit.document)]
        await self._pages(due)
        return await best() if due else hits

    def _allowed(self, hits: Iterable[Hit]) -> list[Hit]:
        allowed = (hit for hit in hits if self.cache.allowed.allows(hit.document.receipt.hops))
        return list(islice(_distinct(allowed), _EXTRACTS))

    async def _guesses(self, manual: Manual, terms: Sequence[str]) -> list[str]:
        urls = await manual.pages_about(terms, manual.inventory, _GUESSED_PAGES)
        with suppress(RatchetError):  # Not every manual has one.
            index = await self.cache.get(manual.root + SEARCH_INDEX)
            urls += await manual.pages_about(terms, index, _GUESSED_PAGES)
        return urls

    async def _manuals_for(self, names: Sequence[str]) -> list[Manual]:
        if self.lookup.library:
            start = await self._open(self.lookup.library, "")
            return [Manual(self.cache.store, start)]
        manuals = []
        for library in dict.fromkeys([*(n.partition(".")[0].lower() for n in names), "python"]):
            if any(addresses_of(self.manuals.get(library, ()), "", "")):
                try:
                    manuals.append(Manual(self.cache.store, await self._open(library, "")))
                except RatchetError as error:
                    self.notes.append(f"The manual of {library} was not read. {error}")
        return manuals

    async def _open(self, library: str, module: str) -> Document:
        """The manual's inventory; or the module's page, where a manual has one for each."""
        version, templates = self.lookup.version, self.manuals.get(library.lower())
        if not templates:
            hint = did_you_mean(library, self.manuals) or " Add it to the docs_manuals setting."
            raise InputError(f'No manual is known for "{library}".{hint}')
        errors: list[RatchetError] = []
        for url, is_versioned in addresses_of(templates, version, module):
            try:
                document = await self.cache.get(url)
            except RatchetError as error:
                errors.append(error)
                continue
            if version and errors and not is_versioned:
                self.notes.append(f"No manual of {library} {version} was found, so {url} was used.")
            return document
        if errors:
            raise errors[-1]
        raise InputError(f"{library}'s manual, {templates[0]}, needs a version or a symbol.")

    async def _pages(self, urls: Iterable[str]) -> dict[str, Document]:
        """One page that cannot be read does not spoil the answer."""
        pages: dict[str, Document] = {}

        async def get(url: str) -> None:
            try:
                pages[url] = await self.cache.get(url)
            except RatchetError as error:
                self.notes.append(str(error))

        await asyncio.gather(*map(get, list(dict.fromkeys(urls))[:_MOST_PAGES]))
        return pages

    async def _entries(self, manual: Manual, symbols: Sequence[Symbol]) -> list[Hit]:
        pages, hits = await self._pages(map(manual.url_of, symbols)), []
        for symbol in symbols:
            if page := pages.get(manual.url_of(symbol)):
                hits += await search.at_anchor(self.cache.store, page, symbol.anchor)
        return hits

    def _extract(self, hit: Hit, terms: Sequence[str]) -> Extract:
        section, url = hit.section, hit.document.receipt.url
        return Extract(
            url=f"{url}#{quote(section.anchor, safe=':/')}" if section.anchor else url,
            title=clip(section.title, 200),
            text=excerpt(section, terms),
            stale=self.cache.is_stale(hit.document),
        )


def _distinct(hits: Iterable[Hit]) -> Iterator[Hit]:
    """The versions of a manual repeat each other."""
    seen = set()
    for hit in hits:
        key = hit.section.title, hit.section.anchor, *hit.section.paragraphs[:1]
        if key not in seen:
            seen.add(key)
            yield hit
