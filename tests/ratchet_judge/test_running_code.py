"""Which changes can alter what runs. Nothing is run."""

import pytest

from ratchet_judge.diff.files import roles_in
from ratchet_repo.projects.file_roles import is_test
from tests.support.snapshots import snapshot_of

PYTHON = '''import os


def cost(price, count=1):
    """In cnts."""
    if count > 9:
        price = price - 1
        count += 1
    else:
        log(f"{price:>5}", 'one')
    return (price + 1) * count


def _unused():
    return os.sep


class Line(Model):
    price: int
'''
TYPESCRIPT = """import { log } from './log';

export function cost(price: number, count?: number): number {
  const each = (x) => x + 1;
  log('one two', [price, count]);
  return each(price) * count;
}
"""
FILES = {"shop.py": PYTHON, "shop.ts": TYPESCRIPT}


def read(folder, edits, files=FILES):
    state = snapshot_of(folder, files, edits)
    return roles_in(state, lambda path: is_test(state, path), ())


@pytest.mark.parametrize(
    "edits",
    [
        {"shop.py": ("cnts", "cents", "count += 1", "count += 1  # One is free.")},
        {
            "shop.py": (
                "'one'",
                '"one"',
                "log(f",
                "log(\n            f",
                '"one")',
                '"one",\n        )',
            )
        },
        {"shop.py": ("(price, count=1)", "(price: int, count: int = 1) -> int")},
        {"shop.py": ("import os", "import os\nfrom typing import Any", "(price,", "(price: Any,")},
        {"shop.py": ("import os", "import os\nif TYPE_CHECKING:\n    import json")},
        {"shop.py": ("def _unused():\n    return os.sep\n", "")},
        {"shop.ts": ("(x) =>", "x =>", "'one two'", '"one two"', "* count;", "* count!")},
        {
            "shop.ts": (
                "cost(price: number",
                "cost<T>(price: T",
                "each(price)",
                "each(price as any)",
            )
        },
        {
            "shop.ts": (
                "export f",
                "export interface A { b: 1 }\nimport type { C } from 'c';\nexport f",
            )
        },
        {"shop.ts": ("{ log }", "{ log, Price }", "price: number", "price: Price")},
        {"shop.ts": None, "lib/store.ts": TYPESCRIPT.replace("./log", "../log")},
        {"shop.d.ts": "export const a: 1;\n", "docs/logo.png": "\0", ".gitignore": "dist\n"},
    ],
)
def test_this_cannot_alter_what_runs(tmp_path, edits):
    roles = read(tmp_path, edits)
    assert (roles.code.lines, roles.others) == ({}, [])


@pytest.mark.parametrize(
    ("edits", "lines"),
    [
        ({"shop.py": ("(price + 1) * count", "price + 1 * count")}, {11}),
        ({"shop.py": ("        count += 1\n    else:\n", "    else:\n        count += 1\n")}, {9}),
        ({"shop.py": (":>5", ":<5")}, {10}),
        ({"shop.py": ("count=1", "count=2")}, {4, 6}),
        ({"shop.py": ("        count += 1\n", "")}, {7}),
        ({"shop.py": ("price: int", "price: str")}, {19}),
        ({"shop.py": ("import os", "import posix as os")}, set()),
        ({"shop.ts": ("one two", "one  two")}, {5}),
        ({"shop.ts": ("[price, count]", "[price, , count]")}, {5}),
        ({"shop.ts": ("./log", "./other")}, set()),
        ({"shop.ts": ("export function", "function")}, {3, 4}),
    ],
)
def test_this_can(tmp_path, edits, lines):
    assert [*read(tmp_path, edits).code.lines.values()] == [lines]


@pytest.mark.parametrize(("imports", "is_a_move"), [("import os\n\n\n", True), ("", False)])
def test_a_definition_moves_only_with_what_it_needs(tmp_path, imports, is_a_move):
    code = "def home():\n    return os.sep\n"
    edits = {"a.py": "from b import home\n", "b.py": imports + code}
    assert (not read(tmp_path, edits, {"a.py": f"import os\n\n\n{code}"}).code.lines) == is_a_move


@pytest.mark.parametrize(
    ("edit", "values"),
    [(("> 9", ">= 9"), [(">", ">=")]), (("> 9", ">= 10"), []), (("- 1", "- 2"), [("1", "2")])],
)
def test_one_other_constant_or_operator_is_seen_to_differ(tmp_path, edit, values):
    assert [value[2:] for value in read(tmp_path, {"shop.py": edit}).code.values] == values


@pytest.mark.parametrize(
    ("edit", "roles"),
    [(("1.0.0", "1.0.1"), (0, 0)), (("^2", "^3"), (1, 0)), (("a.js", "b.js"), (0, 1))],
)
def test_a_manifest_is_read_by_its_keys(tmp_path, edit, roles):
    files = {"package.json": '{"version": "1.0.0", "main": "a.js", "dependencies": {"ms": "^2"}}'}
    found = read(tmp_path, {"package.json": edit}, files)
    assert (len(found.dependencies), len(found.others)) == roles
