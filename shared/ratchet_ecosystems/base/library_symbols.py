"""The names of other people's code in an error's message."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.structure import imports_in

DOTTED = re.compile(r"(?<![\w./-])[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)+", re.ASCII)


class ErrorPlace(NamedTuple):
    """An error, and the code at which it arose."""

    message: str
    state: Snapshot
    path: str
    line: str  # Its text. Empty in a test, whose own line mostly calls the test runner.


class LibrarySymbol(NamedTuple):
    """Something to look up in a library's manual."""

    library: str
    name: str
    version: str  # Of the library, as installed. Empty if unknown.


def module_members(error: ErrorPlace, prefix: str = "") -> Iterator[tuple[str, str]]:
    """For a language in which a module mostly goes by the last part of its path."""
    imports = imports_in(error.path, error.state.text(error.path))
    modules = (item.module.removeprefix(prefix) for item in imports)
    by_name = {module.rpartition("/")[2]: module for module in modules if module[:1] != "."}
    for name in DOTTED.findall(error.message):
        head, _, member = name.partition(".")
        if head in by_name:
            yield by_name[head], member
