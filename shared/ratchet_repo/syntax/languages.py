"""The languages that Ratchet can read. Ask `syntax_of(path)`, and never compare a name."""

from tree_sitter import Node

from ratchet_repo.syntax.base.syntax import Syntax
from ratchet_repo.syntax.base.trees import Grammar, suffix_of
from ratchet_repo.syntax.go.syntax import GoSyntax
from ratchet_repo.syntax.java.syntax import JavaSyntax
from ratchet_repo.syntax.javascript.syntax import JavaScriptSyntax
from ratchet_repo.syntax.python.syntax import PythonSyntax
from ratchet_repo.syntax.rust.syntax import RustSyntax

LANGUAGES: tuple[Syntax, ...] = (
    PythonSyntax(),
    JavaScriptSyntax(),
    GoSyntax(),
    RustSyntax(),
    JavaSyntax(),
)
DEFAULT_LANGUAGE = LANGUAGES[0]  # Of a repository that has no code yet.

_UNKNOWN = Syntax()
_BY_SUFFIX = {suffix: syntax for syntax in LANGUAGES for suffix in syntax.grammars}
_GRAMMARS = {suffix: syntax.grammars[suffix] for suffix, syntax in _BY_SUFFIX.items()}
_SUFFIXES = {grammar.language: suffix for suffix, grammar in _GRAMMARS.items()}


def syntax_of(path: str) -> Syntax:
    """For a file in no known language, a description in which nothing is found."""
    return _BY_SUFFIX.get(suffix_of(path), _UNKNOWN)


def syntax_named(language: str) -> Syntax:
    """By a family's name, or one that `language_of` gives."""
    return _BY_SUFFIX.get(_SUFFIXES.get(language, ""), _UNKNOWN)


def family_of(path: str) -> str | None:
    """The toolchain that it belongs to: TypeScript is in JavaScript's. None if unknown."""
    return syntax_of(path).family or None


def grammar_of(path: str) -> Grammar:
    """The file's language must be known."""
    return _GRAMMARS[suffix_of(path)]


def language_of(path: str) -> str:
    """As a Markdown fence names it; empty if unknown."""
    return grammar_of(path).language if family_of(path) else ""


def dialect_of(path: str) -> str:
    """As ast-grep names it."""
    return grammar_of(path).dialect or language_of(path)


def title_of(language: str) -> str:
    return _GRAMMARS[_SUFFIXES[language]].title if language in _SUFFIXES else language.capitalize()


def parse(path: str, text: str) -> Node:
    return grammar_of(path).parse(text)


def first_fault(path: str, text: str) -> int | None:
    """The line at which the text stops parsing, if it does."""
    node = parse(path, text)
    if not node.has_error:
        return None
    while broken := [child for child in node.children if child.has_error]:
        node = broken[0]
    return node.start_point.row + 1
