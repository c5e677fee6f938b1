"""The description of a language, which everything else asks in place of naming one."""

from collections.abc import Iterator, Mapping, Sequence
from types import MappingProxyType

from tree_sitter import Node

from ratchet_repo.paths import name_of
from ratchet_repo.syntax.base.bugs import Bug
from ratchet_repo.syntax.base.functions import Function, Functions
from ratchet_repo.syntax.base.gaming import GamingSigns
from ratchet_repo.syntax.base.imports import Imports
from ratchet_repo.syntax.base.outline import Unit, walk
from ratchet_repo.syntax.base.packaging import Packaging
from ratchet_repo.syntax.base.running import Running
from ratchet_repo.syntax.base.sinks import Sinks
from ratchet_repo.syntax.base.style import Style
from ratchet_repo.syntax.base.tests import Tests
from ratchet_repo.syntax.base.trees import Grammar, suffix_of


class Syntax:
    """What reading tells about one family of languages.

    A language subclasses it, and overrides where it differs. As it stands, it describes a file in
    no known language.
    """

    family = ""  # The toolchain that it belongs to: TypeScript is in JavaScript's.
    grammars: Mapping[str, Grammar] = MappingProxyType({})  # By suffix.
    fence_labels: tuple[str, ...] = ()  # What a model may call it on a Markdown fence.

    imports: type[Imports] = Imports
    packaging = Packaging()
    tests = Tests()
    running = Running()
    functions = Functions()
    style = Style()
    gaming = GamingSigns()
    sinks = Sinks()

    block_end: tuple[str, ...] = ("}",)  # The line that closes a block, if one does.
    negation = "!"
    concurrency = ""  # A pattern for the words that show concurrent code.
    is_compiled = False  # So a test that does not load has met a compiler's error.
    stub_suffixes: tuple[str, ...] = ()  # Of files that only declare types.

    package_marker = ""  # The file that makes a package of its folder.
    facades: tuple[str, ...] = ()  # Files that import their folder, which imports them.
    folder_is_scope = False  # The files of a folder share their names with no import.
    has_receivers = False  # A method stands outside its type, and names it.
    has_impl_blocks = False  # Methods are in blocks of their own, which bear the type's name.

    def parse(self, path: str, text: str) -> Node:
        return self.grammars[suffix_of(path)].parse(text)

    def units(self, path: str, text: str, into_functions: bool = True) -> tuple[Unit, ...]:
        return ()

    def statements(self, path: str, text: str) -> list[range]:
        """Each executable statement's own lines, from 1."""
        return []

    def bugs(self, root: Node, functions: Sequence[Function]) -> Iterator[Bug]:
        """Those that show with none of the project's tools."""
        yield from ()

    def defined_names(self, path: str, text: str) -> set[str]:
        """Of functions and classes, unqualified."""
        return {unit.names[0] for unit in walk(self.units(path, text)) if unit.is_definition}

    def is_public(self, unit: Unit, header: str) -> bool:
        """Whether other modules may use a definition."""
        return True

    def module_name(self, file_name: str) -> str:
        """What an error calls the file when it cannot be imported."""
        return file_name

    def ends_inside_string(self, text: str) -> bool:
        return False

    def is_stub(self, path: str) -> bool:
        return path.endswith(self.stub_suffixes)

    def marks_package(self, path: str) -> bool:
        return bool(self.package_marker) and name_of(path) == self.package_marker
