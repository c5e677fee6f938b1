"""Reads the two files in which a Sphinx manual says what each of its pages holds."""

import re
from collections import defaultdict
from typing import NamedTuple

from pydantic import BaseModel, ValidationError

from ratchet.text import printable
from ratchet_docs.allowlist import Refused
from ratchet_docs.fetch import inflate
from ratchet_docs.words import spelled_out

INVENTORY = "objects.inv"
SEARCH_INDEX = "searchindex.js"
TYPES = {
    INVENTORY: ("application/octet-stream", "binary/octet-stream", "text/plain", ""),
    SEARCH_INDEX: ("application/javascript", "application/x-javascript", "text/javascript"),
}
_LINE = re.compile(r"(.+?) (\w+):(\S+) -?\d+ (\S*) (.*)")
_LONGEST_LINE = 500


class Symbol(NamedTuple):
    """One name in a Sphinx manual, and where it is described."""

    name: str
    role: str  # "function", "module" and so on. A page itself is a "doc".
    page: str
    anchor: str


class Index(NamedTuple):
    """What a Sphinx manual's inventory or search index lists."""

    symbols: list[Symbol]
    words: dict[str, str]  # By the name of the "doc" that has them.


class _SearchIndex(BaseModel):
    docnames: list[str]
    terms: dict[str, int | list[int]]


def read_inventory(body: bytes, url: str) -> Index:
    *header, packed = body.split(b"\n", 4)
    if len(header) != 4 or header[0].strip() != b"# Sphinx inventory version 2":
        raise Refused(f"{url} is not a Sphinx inventory of version 2.")
    lines = printable(inflate(packed, url).decode(errors="replace")).splitlines()
    symbols, words = list[Symbol](), defaultdict[str, set[str]](set)
    for found in filter(None, (_LINE.match(line[:_LONGEST_LINE]) for line in lines)):
        name, domain, role, target, title = found.groups()
        page, _, anchor = (target[:-1] + name if target.endswith("$") else target).partition("#")
        words[page] |= {title, spelled_out(name.rpartition(".")[2])}
        if domain != "std" or role == "doc":
            symbols.append(Symbol(name, role, page, anchor))
    docs = (symbol for symbol in symbols if symbol.role == "doc")
    return Index(symbols, {doc.name: " ".join(words[doc.page]) for doc in docs})


def read_search_index(body: bytes, url: str) -> Index:
    try:
        index = _SearchIndex.model_validate_json(body.partition(b"(")[2].rpartition(b")")[0])
    except ValidationError:
        raise Refused(f"{url} is not a search index of Sphinx 5 or later.") from None
    words = defaultdict[int, list[str]](list)
    for stem, numbers in index.terms.items():
        # The store stems it again, which would take "pars", of "parse", for a plural.
        word = f"{stem}e" if stem.endswith("s") else stem
        for number in [numbers] if isinstance(numbers, int) else numbers:
            words[number].append(word)
    return Index([], {name: " ".join(words[n]) for n, name in enumerate(index.docnames)})
