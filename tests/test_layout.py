"""The layout's rules that import-linter cannot state."""

import ast
from collections import Counter
from fnmatch import fnmatch
from functools import cache
from pathlib import Path

import pytest

from ratchet_ecosystems.registry import ECOSYSTEMS
from ratchet_repo.syntax.languages import LANGUAGES

ROOT = Path(__file__).parents[1]
MODULES = sorted(
    str(file.relative_to(ROOT))
    for top in ("shared", "sandbox", "services")
    for file in (ROOT / top).rglob("*.py")
)
MOST_MODULES = 20

NAMES = {
    *(grammar.language for syntax in LANGUAGES for grammar in syntax.grammars.values()),
    *(ecosystem.toolchain.program for ecosystem in ECOSYSTEMS if ecosystem.toolchain),
}
SUFFIXES = tuple(f".{suffix}" for syntax in LANGUAGES for suffix in syntax.grammars)
OWN_PACKAGES = tuple(
    type(one).__module__.rpartition(".")[0] + "." for one in (*LANGUAGES, *ECOSYSTEMS)
)
MAY_KNOW_A_LANGUAGE = (
    *(f"shared/{package.replace('.', '/')}*" for package in OWN_PACKAGES),
    "shared/ratchet_ecosystems/registry.py",
    "shared/ratchet_repo/syntax/languages.py",
    "services/ratchet_builder/repairs/*",
    "services/ratchet_security/dependencies/*",
)
EXEMPT = {
    "services/ratchet_builder/edits/python_*.py": "They merge a reply into a Python file.",
    "services/ratchet_builder/edits/whole_file.py": "Its one-line registry selects that merge.",
    "services/ratchet_security/static/scan.py": "Its one-line registry selects bandit.",
    "shared/ratchet/settings/docs.py": "Its keys name manuals, and a language has one too.",
    "services/ratchet_cli/workflows/github_app.py": "Its nodes are those of an n8n workflow.",
}


def texts(*nodes):
    for node in nodes:
        if isinstance(node, ast.Tuple | ast.List | ast.Set):
            yield from texts(*node.elts)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield node.value


def names_a_language(node):
    match node:
        case ast.Compare():
            return any(t in NAMES or t in SUFFIXES for t in texts(node.left, *node.comparators))
        case ast.MatchValue():
            return not NAMES.isdisjoint(texts(node.value))
        case ast.Dict():
            return any(text in NAMES or text in SUFFIXES for text in texts(*node.keys))
        case ast.Tuple() | ast.List() | ast.Set():
            return len({*NAMES, *SUFFIXES}.intersection(texts(node))) > 1
        case ast.Call(func=ast.Attribute(attr="endswith" | "removesuffix")):
            return any(text.endswith(SUFFIXES) for text in texts(*node.args))
        case ast.ImportFrom():
            return f"{node.module}.".startswith(OWN_PACKAGES)
    return False


def branches_in(code):
    return sorted({node.lineno for node in ast.walk(ast.parse(code)) if names_a_language(node)})


@cache
def branches():
    others = (m for m in MODULES if not any(fnmatch(m, place) for place in MAY_KNOW_A_LANGUAGE))
    return {m: lines for m in others if (lines := branches_in((ROOT / m).read_text()))}


def test_no_folder_has_too_many_modules():
    sizes = Counter(str(Path(m).parent) for m in MODULES if not m.endswith("__init__.py"))
    assert {folder: size for folder, size in sizes.items() if size > MOST_MODULES} == {}


def test_no_module_branches_on_a_language():
    found = {m: at for m, at in branches().items() if not any(fnmatch(m, e) for e in EXEMPT)}
    assert found == {}, "Ask syntax_of(path) or ecosystem_for(language) instead."


def test_every_exemption_is_needed():
    assert [e for e in EXEMPT if not any(fnmatch(module, e) for module in branches())] == []


@pytest.mark.parametrize(
    "code",
    [
        'family_of(path) == "python"',
        'language not in ("go", "")',
        'match language:\n    case "rust": pass',
        'path.endswith(("_test.go", ".txt"))',
        'RAISE = {"java": "throw"}',
        'COMPILED = ["go", "rust"]',
        "from ratchet_repo.syntax.python.syntax import is_python",
        "from ratchet_ecosystems.python.environment import PythonEnvironment",
    ],
)
def test_each_way_to_branch_is_seen(code):
    assert branches_in(code)


def test_every_tool_that_is_detected_has_an_adapter():
    detected = {(s.family, tool) for s in LANGUAGES for tool in s.packaging.tools}
    assert detected == {(e.language, t.name) for e in ECOSYSTEMS for t in (*e.runners, *e.checkers)}
