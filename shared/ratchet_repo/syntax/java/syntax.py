"""The description of Java."""

import re

from tree_sitter import Node

from ratchet_repo.paths import name_of
from ratchet_repo.syntax.base.braces import BracedSyntax
from ratchet_repo.syntax.base.gaming import GamingSigns
from ratchet_repo.syntax.base.imports import Import, Imports, Written
from ratchet_repo.syntax.base.outline import Unit
from ratchet_repo.syntax.base.style import CAMEL, Casings, Style
from ratchet_repo.syntax.base.tests import Tests
from ratchet_repo.syntax.base.trees import Grammar, text_of
from ratchet_repo.syntax.java.packaging import JavaPackaging
from ratchet_repo.syntax.java.sinks import SINKS

_QUERY = """
(import_declaration) @import
(method_declaration name: (_) @function)
(class_declaration name: (_) @type)
(interface_declaration name: (_) @type)
(enum_declaration name: (_) @type)
(record_declaration name: (_) @type)
(enum_constant name: (_) @const)
(field_declaration (modifiers "static" "final") declarator: (variable_declarator
  name: (_) @const value: [(string_literal) (decimal_integer_literal)]))
(field_declaration declarator: (variable_declarator name: (_) @value))
(formal_parameter name: (_) @var)
(local_variable_declaration declarator: (variable_declarator name: (_) @var))
"""
_GRAMMARS = {"java": Grammar("java", "Java", _QUERY)}
_CASINGS: Casings = {**CAMEL, "file": ("PascalCase",)}
_TEST_HABITS = {
    "JUnit 5": "org.junit.jupiter.api.Test",
    "JUnit 4": "org.junit.Test",
    "assertEquals": "assertEquals",
    "assertThat": "assertThat",
    "@ParameterizedTest": "ParameterizedTest",
    "Mockito": "Mockito",
}
_GAMING = GamingSigns(
    suppression=r"(@SuppressWarnings|NOSONAR|NOPMD|CHECKSTYLE:OFF)",
    finds_runner=r"\bjunit\b|surefire",
    inspects_callers=r"getStackTrace|StackWalker",
    ends_process=r"\b(?:System\.exit|halt)\(0\)",
)


class JavaImports(Imports):
    """An import names a class, whose file lies below some source folder."""

    @staticmethod
    def written_in(node: Node) -> Written:
        if node.type == "import_declaration" and node.named_children:
            yield text_of(node.named_children[0]), ()

    def targets(self, path: str, imported: Import) -> list[str]:
        ending = "/" + imported.module.replace(".", "/") + ".java"
        return [p for p in self.files.by_name.get(name_of(ending), ()) if f"/{p}".endswith(ending)]


class JavaTests(Tests):
    """Tests are classes under src/test."""

    module_paths = r"src/test/.*Test\w*\.java"

    def makes_a_test_file(self, test: str) -> bool:
        return True


class JavaSyntax(BracedSyntax):
    """Java."""

    family = "java"
    grammars = _GRAMMARS
    fence_labels = ("java",)
    imports = JavaImports
    packaging = JavaPackaging()
    tests = JavaTests()
    style = Style(_CASINGS, test_names_have_parts=True, test_habits=_TEST_HABITS)
    gaming = _GAMING
    sinks = SINKS

    concurrency = "synchronized"
    is_compiled = True
    folder_is_scope = True

    def is_public(self, unit: Unit, header: str) -> bool:
        return bool(re.search(r"\b(public|protected)\b", header))
