"""The parts of a file: its definitions, imports and other statements."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

Kind = Literal["function", "class", "import", "assignment", "docstring", "other"]


@dataclass(frozen=True)
class Unit:
    """One statement of a module, class or function. Lines are counted from 0."""

    kind: Kind
    lines: range  # With its decorators.
    indent: str
    owner: str = ""  # The qualified name of what it is defined in.
    names: tuple[str, ...] = ()  # What it binds.
    body: int = 0  # The line after a definition's header.
    variant: str = ""  # Tells a property's setter or an overload from its namesakes.
    takes_self: bool = False
    is_test: bool = False  # Marked as a test or a group of tests. Python's go by their names.
    members: tuple["Unit", ...] = ()
    module: str = ""  # Of a `from` import.
    items: tuple[str, ...] = ()  # What an import lists, in the order of `names`.

    @property
    def qualified(self) -> str:
        return ".".join(filter(None, (self.owner, *self.names[:1])))

    @property
    def is_definition(self) -> bool:
        return self.kind in ("function", "class")

    @property
    def docstring(self) -> "Unit | None":
        first = self.members[0] if self.members else None
        return (
            first if first and first.kind == "docstring" and first.lines[0] >= self.body else None
        )

    def of(self, lines: list[str]) -> list[str]:
        return lines[self.lines.start : self.lines.stop]


def walk(units: Iterable[Unit], into_functions: bool = False) -> Iterator[Unit]:
    for unit in units:
        yield unit
        if into_functions or unit.kind != "function":
            yield from walk(unit.members, into_functions)
