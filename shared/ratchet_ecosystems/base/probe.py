"""A probe: code that is put into functions, records their calls, and makes others like them.

It reads `orders.json` in its folder, and writes a record on each line of `calls-*.jsonl` there.
A value is written as JSON where JSON has it. Any other is an object with a `kind`, and:

- `items`, by key, for a list, tuple, map or object. An object also has its class's `name`.
  A key that the language's comparisons pass over starts with `HIDDEN`;
- `raw`, a number or text from which one like it can be made, as for bytes or a date;
- `text`, which is how a person would see it.

A call's inputs are a map by position, by name, and `self` for the receiver.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from ratchet_repo.syntax.base.functions import Example, Function

HIDDEN = "_hidden "


class Watch(NamedTuple):
    """What to put into one file."""

    folder: Path  # As the tests see it. It has the orders, and the runtime.
    functions: Mapping[str, Function]  # By the ids that records have for them.
    examples: Mapping[str, Example]


@dataclass(frozen=True)
class Probe:
    """One language's."""

    runtime: Sequence[Path]
    instrument: Callable[[str, Watch], str]
    words: Mapping[bool | None, str]  # How the language writes these.
    makes: Mapping[str, Callable[[Any], str]]  # The code for each kind of value, from its `raw`.
    accidents: frozenset[str]  # The errors that code raises without meaning to.
    pins_result: str  # An assertion, to be formatted with a call and a value.
    pins_error: str
    test_header: str = ""  # Lets a test load though the code lacks what it names.


def with_edits(text: str, edits: Iterable[tuple[int, int, str]]) -> str:
    """Each replaces a range of the text as UTF-8. Those at one place go in in their order."""
    data = text.encode()
    ordered: Sequence[tuple[int, int, str]] = sorted(edits, key=lambda edit: edit[0])
    for start, end, new in reversed(ordered):
        data = data[:start] + new.encode() + data[end:]
    return data.decode()
