"""Cuts a page into sections of plain text: one for each heading, and one for each API entry."""

import re
from contextlib import suppress
from dataclasses import dataclass, field

from lxml import etree, html  # type: ignore[import-untyped]

from ratchet.text import clip, printable
from ratchet_docs.main_content import main_of

TYPES = ("text/html", "application/xhtml+xml", "text/plain", "text/markdown")
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_BLOCKS = """article blockquote br caption dd details div dl dt figcaption li ol p section summary
table tr ul""".split()
_UNREAD = "button footer head nav noscript script style svg template".split()
_UNREAD_CLASSES = {"headerlink", "viewcode-link", "toctree-wrapper", "sphinxsidebar", "linenos"}


@dataclass
class Section:
    """The part of a page under one heading or definition."""

    title: str
    anchor: str = ""
    signature: str = ""  # An API entry has one line for each of its forms.
    paragraphs: list[str] = field(default_factory=list)
    ids: list[str] = field(default_factory=list)  # Every anchor that leads into it.


def sections_of(body: bytes, media_type: str, charset: str | None) -> list[Section]:
    text = printable(_decoded(body, charset))
    if "html" not in media_type:
        paragraphs = [part.strip("\n") for part in re.split(r"\n\s*\n", text) if part.strip()]
        return [Section(clip(first, 100), paragraphs=paragraphs) for first in paragraphs[:1]]
    try:
        page = html.document_fromstring(text.encode(), html.HTMLParser(encoding="utf-8"))
    except etree.ParserError:  # It is empty.
        return []
    reader = _Reader(Section(_words(page.findtext(".//title") or "")))
    reader.read(main_of(page))
    return reader.finished()


def _decoded(body: bytes, charset: str | None) -> str:
    declared = re.search(rb"""<meta[^>]+charset=["']?([\w-]+)""", body[:2000], re.IGNORECASE)
    for encoding in filter(None, (charset, declared and declared[1].decode(), "utf-8-sig")):
        with suppress(ValueError, LookupError):
            return body.decode(encoding)
    return body.decode("cp1252", errors="replace")


class _Reader:
    def __init__(self, first: Section) -> None:
        self._sections, self._current = [first], first
        self._words: list[str] = []

    def finished(self) -> list[Section]:
        """A heading with no text of its own leads to the section after it."""
        self._end_paragraph()
        kept: list[Section] = []
        for section in reversed(self._sections):
            if section.paragraphs or section.signature:
                kept.append(section)
            elif kept:
                kept[-1].ids += section.ids
        return kept[::-1]

    def read(self, element: html.HtmlElement) -> None:
        tag = element.tag
        if _is_unread(element):
            return
        if tag in _HEADINGS:
            anchor = _anchor(element)
            ids = list(dict.fromkeys([anchor, *_ids_before(element)]))
            self._current.ids = [mark for mark in self._current.ids if mark not in ids]
            self._begin(Section(_title(element), anchor, ids=ids))
        elif tag == "dt" and _is_entry(element):
            self._read_signature(element)
        elif tag == "pre":
            self._end_paragraph()
            self._current.paragraphs += filter(None, [_text(element).strip("\n")])
        else:
            self._read_children(element)

    def _read_children(self, element: html.HtmlElement) -> None:
        outer, is_cell = self._current, element.tag in ("td", "th")
        is_block = element.tag in _BLOCKS and element.getparent().tag not in ("td", "th")
        if is_block:
            self._end_paragraph()
        self._current.ids += filter(None, [element.get("id") or element.get("name")])
        self._words.append(element.text or "")
        for child in element:
            self.read(child)
            self._words.append(child.tail or "")
        if is_cell and element.getnext() is not None:
            self._words.append(" | ")
        if is_block:
            self._end_paragraph()
        if element.tag == "dl":  # What follows an entry belongs to the section around it.
            self._current = outer

    def _read_signature(self, term: html.HtmlElement) -> None:
        anchor, line, before = term.get("id", ""), _title(term), term.getprevious()
        if before is not None and before.tag == "dt" and self._current.signature:
            self._current.signature += f"\n{line}"
        else:
            self._begin(Section(anchor if "sig" in term.classes and anchor else line, anchor, line))
        self._current.ids += filter(None, [anchor])

    def _begin(self, section: Section) -> None:
        self._end_paragraph()
        self._sections.append(section)
        self._current = section

    def _end_paragraph(self) -> None:
        if paragraph := _words("".join(self._words)):
            self._current.paragraphs.append(paragraph)
        self._words = []


def _is_unread(element: html.HtmlElement) -> bool:
    if not isinstance(element.tag, str) or element.tag in _UNREAD:  # Comments have no name.
        return True
    classes = element.get("class", "").split()
    return element.get("hidden") is not None or not _UNREAD_CLASSES.isdisjoint(classes)


def _is_entry(term: html.HtmlElement) -> bool:
    """An entry's other forms have no anchor of their own."""
    before = term.getprevious()
    follows_one = before is not None and before.tag == "dt" and "sig" in term.classes
    return bool(term.get("id")) or follows_one


def _text(element: html.HtmlElement) -> str:
    inner = ("" if _is_unread(child) else _text(child) for child in element)
    tails = (child.tail or "" for child in element)
    return (element.text or "") + "".join(a + b for a, b in zip(inner, tails, strict=True))


def _words(text: str) -> str:
    return printable(" ".join(text.split()))


def _title(element: html.HtmlElement) -> str:
    return _words(_text(element)).strip("¶§#\u200b ")


def _anchor(heading: html.HtmlElement) -> str:
    own = heading.xpath("descendant-or-self::*/@id | a/@name")
    return str(next(iter([*own, *_ids_before(heading)]), ""))


def _ids_before(heading: html.HtmlElement) -> list[str]:
    """Of the element that the heading opens, and of the empty marks between the two."""
    earlier = []
    for sibling in heading.itersiblings("*", preceding=True):
        if sibling.text_content().strip("¶§# \n"):
            break
        earlier.append(sibling)
    else:
        earlier.insert(0, heading.getparent())
    return [anchor for mark in earlier if (anchor := mark.get("id") or mark.get("name"))]
