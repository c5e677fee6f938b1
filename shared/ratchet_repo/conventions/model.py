"""The Project Brief, as `agent brief --json` prints it. docs/conventions.md has each field."""

from pydantic import Field

from ratchet.contracts import Contract
from ratchet_repo.conventions.render import worded
from ratchet_repo.paths import folders_above
from ratchet_repo.syntax.base.style import Casing

MOST_TOKENS = 2000


class Naming(Contract):
    """In the main language. None where there is no code."""

    var: Casing | None = None
    type: Casing | None = None
    const: Casing | None = None
    function: Casing | None = None
    file: Casing | None = None


class Capabilities(Contract):
    """The languages, tools and kinds of schema in use."""

    langs: tuple[str, ...] = ()
    formatters: tuple[str, ...] = ()
    linters: tuple[str, ...] = ()
    typecheckers: tuple[str, ...] = ()
    tests: tuple[str, ...] = ()
    schemas: tuple[str, ...] = ()


class InstructionScope(Contract):
    """Whose rule file it is, and where it holds. With no globs and no occasion, everywhere."""

    tool: str
    globs: tuple[str, ...] = ()
    occasion: str = ""


class Brief(Contract):
    """A repository's conventions, as its own code and instructions show them."""

    schema_version: int = 1
    naming: Naming = Naming()
    casing: dict[str, dict[str, tuple[Casing, ...]]] = Field(default_factory=dict)
    glossary: tuple[str, ...] = ()
    aliases: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    layers: tuple[str, ...] = ()
    layers_below: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    capabilities: Capabilities = Capabilities()
    test_idioms: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    schema_names: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    generated: tuple[str, ...] = ()
    exemplary: tuple[str, ...] = ()
    instructions: dict[str, str] = Field(default_factory=dict)
    instruction_scopes: dict[str, InstructionScope] = Field(default_factory=dict)

    def text(self, tokens: int = MOST_TOKENS) -> str:
        """For a prompt: the most useful parts that fit. Empty if nothing is known."""
        return worded(self, min(tokens, MOST_TOKENS))

    def is_generated(self, path: str) -> bool:
        places = {path, *(f"{folder}/" for folder in folders_above(path))}
        return not places.isdisjoint(self.generated)
