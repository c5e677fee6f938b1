"""What a language's users do. It holds wherever a repository shows nothing else."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

Casing = Literal["snake_case", "camelCase", "PascalCase", "UPPER_SNAKE_CASE", "kebab-case"]
Casings = Mapping[str, tuple[Casing, ...]]
"""By role, or "file": the usual casing, then any others that are common."""


SNAKE: Casings = {
    "function": ("snake_case",),
    "var": ("snake_case",),
    "type": ("PascalCase",),
    "const": ("UPPER_SNAKE_CASE",),
    "file": ("snake_case",),
}
CAMEL: Casings = {**SNAKE, "function": ("camelCase",), "var": ("camelCase",)}


TestForms = Callable[[Sequence[str], Sequence[frozenset[str]]], Iterable[str]]
"""Takes all tests' qualified names and each test file's identifiers. Says how tests are written."""


@dataclass(frozen=True)
class Style:
    """The customs that the brief looks for."""

    casings: Casings = field(default_factory=lambda: SNAKE)
    capital_exports: bool = False  # The first letter says who may use a name.
    test_names_have_parts: bool = False  # As in `TestCart_empty`.
    # Each habit, and the identifiers or imported modules that all show in a file with it.
    test_habits: Mapping[str, str] = field(default_factory=dict)
    test_forms: TestForms = lambda tests, identifiers: ()
