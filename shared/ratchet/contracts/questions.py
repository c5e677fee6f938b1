"""A question about the code, and its answer."""

from typing import Annotated

from pydantic import Field, JsonValue

from ratchet.contracts import Contract
from ratchet.contracts.jobs import JobRequest
from ratchet.contracts.usage import Usage


class Question(JobRequest):
    """What is asked, and of which working tree."""

    repo: str
    text: Annotated[str, Field(min_length=1)]
    settings: dict[str, JsonValue] = Field(default_factory=dict)


class Citation(Contract):
    """Lines that an answer refers to."""

    path: str
    line: int
    end_line: int
    quote: str | None  # The first line's text. None: the model was never shown those lines.


class Answer(Contract):
    """A model's answer, with its citations checked."""

    schema_version: int = 1
    answer: str
    citations: tuple[Citation, ...] = ()
    anchors: tuple[str, ...] = ()  # What the model was shown.
    usage: Usage = Usage()
