"""Python's tests, as pytest names them."""

import ast
import re
from collections.abc import Iterator, Sequence

from ratchet_repo.syntax.base.outline import Unit
from ratchet_repo.syntax.base.tests import Tests


class PythonTests(Tests):
    """A test is known by its name, in a file that is known by its name."""

    modules = ("test_*.py", "*_test.py", "tests.py")
    support = ("conftest.py",)
    acts_unasked = (
        r"\bpytest_\w|\bautouse\b|\bcollect_ignore|\A0 0\0 (?!import|future|\w+_definition)"
        r"(?!expression_statement\0 assignment\0\w)"
    )
    id_pattern = r"[\w./-]+\.py::[\w:]+(?:\[[^\]]*\])?|[\w./-]*\btest_\w+\.py"

    def is_test(self, unit: Unit, in_module: bool) -> bool:
        return in_module and unit.names[0].startswith("test")

    def function_named(self, functions: Sequence[Unit], names: Sequence[str]) -> Unit | None:
        name = ".".join(names).partition("[")[0]
        return next((unit for unit in functions if unit.qualified == name), None)

    def makes_a_test_file(self, test: str) -> bool:
        return bool(re.search(r"::(\w+::)*test\w*(\[|$)", test, re.I))

    def without_case(self, test: str) -> str:
        return re.sub(r"(\.py::[^\[]*)\[.*", r"\1", test)

    def statements(self, text: str) -> list[tuple[str, str]]:
        return list(_statements(ast.parse(text).body))


def _statements(body: list[ast.stmt], owner: str = "") -> Iterator[tuple[str, str]]:
    """Each one's text, with the name that it binds: binding that again would undo it."""
    for node in body:
        if isinstance(node, ast.ClassDef):
            header = [ast.dump(part) for part in (*node.decorator_list, *node.bases)]
            yield owner + node.name, str(header)
            yield from _statements(node.body, f"{owner}{node.name}.")
        elif isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                yield alias.asname or alias.name, f"{getattr(node, 'module', '')} {alias.name}"
        else:
            target = node.targets[0] if isinstance(node, ast.Assign) else node
            name = getattr(target, "name", None) or getattr(target, "id", None)
            yield owner + name if name else "", owner + ast.dump(node)
