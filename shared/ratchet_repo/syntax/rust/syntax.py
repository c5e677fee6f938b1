"""The description of Rust."""

import re

from ratchet_repo.syntax.base.braces import BracedSyntax
from ratchet_repo.syntax.base.gaming import GamingSigns
from ratchet_repo.syntax.base.outline import Unit
from ratchet_repo.syntax.base.style import SNAKE, Style
from ratchet_repo.syntax.base.tests import Tests
from ratchet_repo.syntax.base.trees import Grammar
from ratchet_repo.syntax.rust.imports import RustImports
from ratchet_repo.syntax.rust.packaging import CargoPackaging
from ratchet_repo.syntax.rust.sinks import SINKS

_QUERY = """
[(use_declaration) (mod_item)] @import
(function_item name: (_) @function)
(function_signature_item name: (_) @function)
(struct_item name: (_) @type)
(enum_item name: (_) @type)
(trait_item name: (_) @type)
(type_item name: (_) @type)
(enum_variant name: (_) @value)
(const_item name: (_) @const)
(static_item name: (_) @const)
(field_declaration name: (_) @var)
(parameter pattern: (identifier) @var)
(let_declaration pattern: (identifier) @var)
(for_expression pattern: (identifier) @var)
"""
_GRAMMARS = {"rs": Grammar("rust", "Rust", _QUERY, parsed_by="clippy")}
_TEST_HABITS = {
    "assert_eq!": "assert_eq",
    "assert!": "assert",
    "should_panic": "should_panic",
    "tokio::test": "tokio test",
    "rstest": "rstest",
    "proptest": "proptest",
}
_GAMING = GamingSigns(
    suppression=r"(#!?\[.*\b(?:allow|expect)\([\w:]+|rustfmt::skip)",
    finds_runner=r"cfg(?:_attr)?!?\((?:\w+\()*test\b|RUST_TEST_\w+|current\(\)\.name",
    inspects_callers=r"Location::caller|Backtrace::",
    ends_process=r"\b_?exit\(0\)",
    replaces_framework=r"macro_rules! *(?:assert\w*|panic)\b",
)


class RustTests(Tests):
    """Most tests are in a module at the end of the file that they test."""

    modules = ("tests.rs",)
    module_paths = r"tests/[^/]+\.rs"
    are_inline = True

    def examples(self, text: str) -> list[str]:
        comments = "\n".join(re.findall(r"(?m)^\s*//[/!](.*)", text))
        return "\n".join(re.findall(r"(?s)```.*?```", comments)).splitlines()


class RustSyntax(BracedSyntax):
    """Rust."""

    family = "rust"
    grammars = _GRAMMARS
    fence_labels = ("rust", "rs")
    imports = RustImports
    packaging = CargoPackaging()
    tests = RustTests()
    style = Style(SNAKE, test_habits=_TEST_HABITS)
    gaming = _GAMING
    sinks = SINKS

    concurrency = r"Atomic\w+|RwLock|Mutex|thread::spawn|tokio::spawn"
    is_compiled = True
    facades = ("lib.rs", "mod.rs")
    has_impl_blocks = True

    def is_public(self, unit: Unit, header: str) -> bool:
        return bool(re.search(r"^\s*pub\s", header, re.M))
