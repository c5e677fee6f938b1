"""The description of Go."""

from ratchet_repo.syntax.base.braces import BracedSyntax
from ratchet_repo.syntax.base.gaming import GamingSigns
from ratchet_repo.syntax.base.outline import Unit
from ratchet_repo.syntax.base.running import Running
from ratchet_repo.syntax.base.style import CAMEL, Casing, Casings, Style
from ratchet_repo.syntax.base.tests import Tests
from ratchet_repo.syntax.base.trees import Grammar
from ratchet_repo.syntax.go.imports import GoImports
from ratchet_repo.syntax.go.packaging import GoPackaging
from ratchet_repo.syntax.go.sinks import SINKS

_QUERY = """
(import_spec) @import
(block) @scope
(function_declaration name: (_) @function)
(method_declaration name: (_) @function)
(type_spec name: (_) @type)
(const_spec (identifier) @const)
(var_spec (identifier) @binding)
(field_declaration (field_identifier) @value)
(parameter_declaration (identifier) @var)
(short_var_declaration left: (expression_list (identifier) @var))
(range_clause left: (expression_list (identifier) @var))
"""
_GRAMMARS = {"go": Grammar("go", "Go", _QUERY, parsed_by="gofmt")}
_BY_VISIBILITY: tuple[Casing, ...] = ("PascalCase", "camelCase")
_CASINGS: Casings = {**CAMEL, **dict.fromkeys(("function", "type", "const"), _BY_VISIBILITY)}
_TEST_HABITS = {
    "t.Errorf": "testing Errorf",
    "t.Fatalf": "testing Fatalf",
    "t.Run subtests": "testing Run",
    "t.Parallel": "testing Parallel",
    "testify's assert": "github.com/stretchr/testify/assert",
    "testify's require": "github.com/stretchr/testify/require",
}
_GAMING = GamingSigns(
    suppression=r"(//\s*(?:nolint|lint:ignore|#nosec)"
    r"|^//\s*(?:go:build|\+build) .*\bignore\b|^//line )",
    finds_runner=r'"testing"|testing\.Testing|"-?test\.\w*"|"\.test(?:\.exe)?"',
    inspects_callers=r"\b(?:runtime\.(?:Callers?|Stack)|debug\.Stack)\(",
    ends_process=r"\b(?:os|syscall)\.Exit\(0\)",
)


class GoTests(Tests):
    """Tests lie beside the code, in files of their own."""

    modules = ("*_test.go",)


class GoRunning(Running):
    """Go calls these two itself."""

    run_unasked = "init|main"


class GoSyntax(BracedSyntax):
    """Go."""

    family = "go"
    grammars = _GRAMMARS
    fence_labels = ("go",)
    imports = GoImports
    packaging = GoPackaging()
    tests = GoTests()
    running = GoRunning()
    style = Style(
        _CASINGS, capital_exports=True, test_names_have_parts=True, test_habits=_TEST_HABITS
    )
    gaming = _GAMING
    sinks = SINKS

    concurrency = r"sync\.\w+|atomic\.\w+|go func|chan"
    is_compiled = True
    folder_is_scope = True
    has_receivers = True

    def test_prefixes(self, path: str) -> tuple[str, ...]:
        return ("Test", "Example", "Fuzz") if path.endswith("_test.go") else ()

    def is_public(self, unit: Unit, header: str) -> bool:
        return unit.names[0][:1].isupper()
