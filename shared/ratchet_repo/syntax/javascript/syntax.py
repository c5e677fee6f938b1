"""The description of JavaScript and TypeScript."""

import re
from collections.abc import Iterator, Sequence

from tree_sitter import Node

from ratchet_repo.syntax.base.braces import BracedSyntax
from ratchet_repo.syntax.base.bugs import Bug
from ratchet_repo.syntax.base.functions import Function
from ratchet_repo.syntax.base.gaming import GamingSigns
from ratchet_repo.syntax.base.outline import Unit
from ratchet_repo.syntax.base.style import CAMEL, Casings, Style
from ratchet_repo.syntax.base.tests import Tests
from ratchet_repo.syntax.javascript.bugs import javascript_bugs
from ratchet_repo.syntax.javascript.functions import JavaScriptFunctions
from ratchet_repo.syntax.javascript.grammars import GRAMMARS
from ratchet_repo.syntax.javascript.imports import JavaScriptImports
from ratchet_repo.syntax.javascript.packaging import NpmPackaging
from ratchet_repo.syntax.javascript.running import JavaScriptRunning
from ratchet_repo.syntax.javascript.sinks import SINKS

_CASINGS: Casings = {
    **CAMEL,
    "const": ("UPPER_SNAKE_CASE", "camelCase"),
    "file": ("kebab-case", "camelCase", "PascalCase"),
}
_TEST_HABITS = {
    "describe": "describe",
    "it": "it",
    "expect": "expect",
    "assert": "assert",
    "beforeEach": "beforeEach",
    "snapshots": "toMatchSnapshot",
    "imports from vitest": "vitest",
    "imports from node:test": "node:test",
    "vi.mock": "vi mock",
    "jest.mock": "jest mock",
    "fast-check": "fast-check",
}
_SUPPORT = r"helper|util|setup|teardown|fixture|common|support|mock|config|\.d\."
_GAMING = GamingSigns(
    suppression=r"(@ts-(?:ignore|nocheck|expect-error)|eslint-disable|/\* *eslint |biome-ignore"
    r"|prettier-ignore|(?:istanbul|[cv]8) ignore|node:coverage|nosemgrep)",
    finds_runner=r"""\b(?:VITEST|JEST_WORKER_ID|NODE_TEST_CONTEXT|__vitest_\w+)"""
    r"""|meta\.vitest|(?:NODE_ENV|MODE)\W+test["'`]|["'](?:vitest|jest|node:test)["'/]"""
    r"|typeof +(?:jest|vi|expect|describe|it)\b",
    inspects_callers=r"Error\(.*\)\)?\.stack|prepareStackTrace|\.caller\b",
    ends_process=r"process\.(?:reallyExit|exit\(0?\)|exitCode *= *0)",
    replaces_framework=r"\b(?:assert(?:\.\w+)+|Object\.is|(?:global|globalThis)\b.*\.expect)"
    r" *=(?!=)|\b(?:global\w*\W+expect|expect\W+extend|addEqualityTesters|asymmetricMatch)\b"
    r"|jest-matchers-object|[\"'](?:node:)?assert.*\)\.\w+ *=",
)


class JavaScriptTests(Tests):
    """A test is a call of `it` or `test`, in a file of its own."""

    modules = (
        *("*.test.*js", "*.test.*ts", "*.test.?sx", "*.spec.*js", "*.spec.*ts", "*.spec.?sx"),
        *("test.*js", "test-*.*js", "*[_-]test.*js", "*[_-]test.ts", "*.test-d.ts"),
        *("*.*-spec.ts", "*.*-spec.js", "*_spec.js"),
    )
    module_paths = (
        r"__tests__/.*\.[cm]?[jt]sx?|^test\.ts"
        rf"|test/(?![^/]*(?:{_SUPPORT}))[^/_.][^/]*\.[cm]?[jt]sx?"
    )

    def makes_a_test_file(self, test: str) -> bool:
        return True


class JavaScriptSyntax(BracedSyntax):
    """JavaScript and TypeScript, which share their projects and tools."""

    family = "javascript"
    grammars = GRAMMARS
    fence_labels = ("javascript", "js", "jsx", "typescript", "ts", "tsx")
    imports = JavaScriptImports
    packaging = NpmPackaging()
    tests = JavaScriptTests()
    running = JavaScriptRunning()
    functions = JavaScriptFunctions()
    style = Style(_CASINGS, test_habits=_TEST_HABITS)
    gaming = _GAMING
    sinks = SINKS

    concurrency = r"Promise\.(?:all|race|any)\w*|Worker"
    stub_suffixes = (".d.ts", ".d.mts", ".d.cts")

    def bugs(self, root: Node, functions: Sequence[Function]) -> Iterator[Bug]:
        return javascript_bugs(root, functions)

    def is_public(self, unit: Unit, header: str) -> bool:
        if not unit.owner:
            return bool(re.search(r"^\s*export\b", header, re.M))
        is_hidden = unit.names[0].startswith(("_", "#")) and not unit.names[0].endswith("__")
        return not (is_hidden or re.match(r"\s*private\b", header))
