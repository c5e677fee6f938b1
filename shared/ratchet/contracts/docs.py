"""What the docs cache is asked, and its answer."""

from typing import Annotated, Self

from pydantic import ConfigDict, Field, model_validator

from ratchet.contracts import Contract

LONGEST_QUESTION = 2000


class Lookup(Contract):
    """A page, a symbol or a question. With a page, the question picks among its sections."""

    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)

    url: Annotated[str, Field(max_length=2000)] = ""
    question: Annotated[str, Field(max_length=LONGEST_QUESTION)] = ""
    symbol: Annotated[str, Field(max_length=200, pattern=r"^(\w[\w./-]*)?$")] = ""
    library: Annotated[str, Field(max_length=200)] = ""
    version: Annotated[str, Field(max_length=50, pattern=r"^(v?\d[\w.+!-]*)?$")] = ""

    @model_validator(mode="after")
    def _asks_one_thing(self) -> Self:
        if bool(self.symbol) == bool(self.url or self.question):
            raise ValueError("give a url, a question or both; or else a symbol")
        if self.version and not self.library:
            raise ValueError("a version needs its library")
        return self


class Extract(Contract):
    """A passage of a page, with its address."""

    url: str  # With the anchor.
    title: str
    text: str
    stale: bool = False  # It is due to be checked, and its site did not answer.


class Found(Contract):
    """The passages that answer a lookup."""

    extracts: tuple[Extract, ...]  # The best first.
    notes: tuple[str, ...] = ()  # What could not be looked at, or was not the version asked for.


class Refresh(Contract):
    """What checking the cached pages came to."""

    unchanged: int = 0
    changed: int = 0
    dropped: int = 0  # Gone from their site, or no longer allowed.
    unreachable: int = 0
    waiting: int = 0  # Left for the next refresh.
