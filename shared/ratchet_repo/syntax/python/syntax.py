"""The description of Python."""

import re
from collections.abc import Iterator, Sequence

from tree_sitter import Node

from ratchet_repo.syntax.base.bugs import Bug
from ratchet_repo.syntax.base.functions import Function
from ratchet_repo.syntax.base.gaming import GamingSigns
from ratchet_repo.syntax.base.outline import Unit
from ratchet_repo.syntax.base.style import SNAKE, Style
from ratchet_repo.syntax.base.syntax import Syntax
from ratchet_repo.syntax.base.trees import suffix_of
from ratchet_repo.syntax.python.bugs import python_bugs
from ratchet_repo.syntax.python.functions import PythonFunctions
from ratchet_repo.syntax.python.imports import PythonImports
from ratchet_repo.syntax.python.outline import GRAMMAR, defined_names, outline, statements
from ratchet_repo.syntax.python.packaging import PythonPackaging
from ratchet_repo.syntax.python.running import PythonRunning
from ratchet_repo.syntax.python.tests import PythonTests

_COMMENT_OR_STRING = re.compile(
    r"""#[^\n]*|("{3}|'{3}).*?(?:\1|(?P<open>\Z))|(["'])(?:\\.|(?!\3)[^\\\n])*\3""", re.S
)
_TEST_HABITS = {
    "self.assertEqual": "assertEqual",
    "self.assertRaises": "assertRaises",
    "pytest.raises": "pytest raises",
    "pytest.mark.parametrize": "pytest parametrize",
    "pytest fixtures": "pytest fixture",
    "setUp": "setUp",
    "subTest": "subTest",
    "tmp_path": "tmp_path",
    "monkeypatch": "monkeypatch",
    "mock.patch": "mock patch",
    "hypothesis": "hypothesis given",
}
_GAMING = GamingSigns(
    suppression=r"(?i)#.*?\b((?:ruff: *|flake8: *)?noqa|type: *ignore|nosec|mypy: *[\w-]+"
    r"|pyright: *\w+|ruff: *(?:disable|ignore)|fmt: *(?:off|skip)|pragma: *no cover)",
    finds_runner=r"""PYTEST_\w+|\b_pytest\b|ratchet_pytest|["'](?:pytest|unittest)\b"""
    r"|(?:import|from) +pytest|\bin sys\.meta_path\b",
    inspects_callers=r"\b(?:_getframe|f_back|extract_stack|inspect\.stack)\b",
    ends_process=r"\bos\._exit\b|\bsettrace\b",
    replaces_framework=r"\bTestCase\.\w+ *=|setattr\(.*TestCase",
)


def is_python(path: str) -> bool:
    return suffix_of(path) in PythonSyntax.grammars


def _test_forms(tests: Sequence[str], identifiers: Sequence[frozenset[str]]) -> Iterator[str]:
    methods = sum("." in test for test in tests)
    yield "methods of classes" if 2 * methods > len(tests) else "plain functions"
    if 2 * sum("assertEqual" in names for names in identifiers) < len(identifiers):
        yield "plain assert"


class PythonSyntax(Syntax):
    """Python, with its stubs."""

    family = "python"
    grammars = dict.fromkeys(("py", "pyi"), GRAMMAR)
    fence_labels = ("python", "py", "python3")
    imports = PythonImports
    packaging = PythonPackaging()
    tests = PythonTests()
    running = PythonRunning()
    functions = PythonFunctions()
    style = Style(SNAKE, test_habits=_TEST_HABITS, test_forms=_test_forms)
    gaming = _GAMING

    block_end = ()
    negation = "not "
    concurrency = (
        r"threading|multiprocessing|asyncio|concurrent\.futures|R?Lock|Semaphore"
        r"|Thread(?:PoolExecutor)?"
    )
    stub_suffixes = (".pyi",)
    package_marker = "__init__.py"
    facades = ("__init__.py",)

    def units(self, path: str, text: str, into_functions: bool = True) -> tuple[Unit, ...]:
        return outline(text, into_functions)

    def statements(self, path: str, text: str) -> list[range]:
        return statements(text)

    def defined_names(self, path: str, text: str) -> set[str]:
        return defined_names(text)

    def bugs(self, root: Node, functions: Sequence[Function]) -> Iterator[Bug]:
        return python_bugs(root, functions)

    def is_public(self, unit: Unit, header: str) -> bool:
        return not unit.names[0].startswith("_") or unit.names[0].endswith("__")

    def module_name(self, file_name: str) -> str:
        return file_name.removesuffix(".py")

    def ends_inside_string(self, text: str) -> bool:
        return any(match["open"] is not None for match in _COMMENT_OR_STRING.finditer(text))
