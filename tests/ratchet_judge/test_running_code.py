"""Which changes can alter what runs. Nothing is run."""

import pytest

from ratchet_judge.diff.files import roles_in
from ratchet_judge.evidence.imports import stranded_imports
from ratchet_judge.integrity.special_cases import rigged_lines
from ratchet_repo.graph.index import Graph
from ratchet_repo.projects.file_roles import is_test
from ratchet_repo.syntax.statements import guards_of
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
        ({"shop.py": ("import os", "import posix as os")}, {15}),
        ({"shop.ts": ("one two", "one  two")}, {5}),
        ({"shop.ts": ("[price, count]", "[price, , count]")}, {5}),
        ({"shop.ts": ("./log", "./other")}, {5}),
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


@pytest.mark.parametrize(
    ("manifest", "other", "is_more"),
    [
        (("1.4.0", "1.5.0"), ("1.4.0", "1.5.0"), False),
        (("1.4.0", "1.5.0"), ("1.4.0", "1.5.0", "tag = yes", "tag = no"), True),
        (("1.4.0", "1.5.0"), ("1.4.0", "2.0.0"), True),
        (("shop", "store"), ("1.4.0", "1.5.0"), True),
    ],
)
def test_a_file_may_follow_its_packages_new_number(tmp_path, manifest, other, is_more):
    files = {
        "pyproject.toml": '[project]\ndescription = "shop"\nversion = "1.4.0"\n',
        "release.cfg": "[release]\ncurrent = v1.4.0\ntag = yes\n",
    }
    found = read(tmp_path, {"pyproject.toml": manifest, "release.cfg": other}, files)
    assert found.others == ["release.cfg"] * is_more


APP = """import os
import app.signals  # Registers the app's signals.
from html import escape

os.environ["A"] = "1"
import lib
app.use(Auth)
MIN_TLS_VERSION = 3


@route("/me")
def me():
    return escape(MIN_TLS_VERSION)


@route("/{id}")
def one(user: Annotated[User, Depends(admin)]):
    return 1


def current(user: Annotated[User, Depends(owner)]):
    return user


class View(Base):
    allowed = [IsAdmin]
    size = 1
"""
ROUTE = APP[APP.index('@route("/me")') : APP.index('@route("/{id}")')]


@pytest.mark.parametrize(
    "edit",
    [
        ("    return user", "    if user or t.TYPE_CHECKING:\n        return 0\n    return user"),
        ("import app.signals  # Registers the app's signals.\n", "", "app.use", "use"),
        ("import lib\n", "", "import os\n", "import os\nimport lib\n"),
        (ROUTE, "", "def current", f"{ROUTE}def current"),
        ("Depends(owner)", "Depends(anyone)"),
        ("class View", '_a = os.environ["B"] = ""\nclass View'),
        ("class View", "class _Plugin(Base): ...\nclass View"),
    ],
)
def test_what_happens_as_a_file_loads_is_code(tmp_path, edit):
    assert [*read(tmp_path, {"web.py": edit}, {"web.py": APP}).code.lines] == ["web.py"]


def test_a_name_from_another_module_owes_a_use(tmp_path):
    assert read(tmp_path, {"web.py": ("html", "re")}, {"web.py": APP}).code.lines["web.py"] == {13}


@pytest.mark.parametrize(
    ("edit", "seen"),
    [
        (("app.use(Auth)\n", ""), ("app.use(Auth)", "")),
        (("    allowed = [IsAdmin]\n", ""), ("allowed = [IsAdmin]", "")),
        (("= 3", "= 1"), ("3", "1")),
    ],
)
def test_a_line_that_no_coverage_could_speak_for_is_seen_to_differ(tmp_path, edit, seen):
    [value] = read(tmp_path, {"web.py": edit}, {"web.py": APP}).code.values
    assert value[2:] == seen


HOME = "LIMIT = 5\n\n\ndef most():\n    return LIMIT\n"


@pytest.mark.parametrize(
    "edits",
    [
        {"a.py": None, "docs/a.md": HOME},
        {"tool": None, "tool.py": HOME},
        {"a.py": "LIMIT = 5\n", "b.py": HOME.replace("5", "500")},
        {"main.go": "package main\n\nfunc init() { panic(1) }\n"},
        {"main.rs": "fn main() { panic!() }\n"},
        {"page.js": "function go() { stop() }\n", "page.html": "<a onclick='go()'>"},
    ],
)
def test_this_is_more_than_a_move_or_unused_code(tmp_path, edits):
    files = {"a.py": HOME, "tool": HOME, "b.py": "LIMIT = 500\n", "main.go": "package main\n"}
    assert read(tmp_path, edits, files).code.lines


@pytest.mark.parametrize(
    "path", ["db/changes/2.sql", "app/templates/docs/a.html", ".github/scripts/release.sh"]
)
def test_a_folders_name_deep_in_the_program_excuses_nothing(tmp_path, path):
    assert read(tmp_path, {path: "a\n"}).others == [path]


@pytest.mark.parametrize(
    ("condition", "is_guard"), [('os.name == "nt"', True), ('name == "root"', False)]
)
def test_only_a_question_about_the_platform_excuses_a_branch(condition, is_guard):
    assert bool([*guards_of("a.py", f"if {condition}:\n    go()\n", 2)]) == is_guard


@pytest.mark.parametrize(
    ("edits", "said"),
    [
        ({"pkg/a.py": None, "pkg/b.py": HOME}, ["which is gone"]),
        ({"pkg/a/__init__.py": ""}, ["which no longer means pkg/a.py"]),
        ({"pkg/a.py": "LIMIT = 5\n"}, ["most"]),
        ({"pkg/a.py": None, "pkg/b.py": HOME, "cli.py": ("pkg.a", "pkg.b")}, []),
        ({"pkg/a.py": None, "pkg/a/__init__.py": HOME}, []),
    ],
)
def test_an_import_that_is_left_behind_is_named(tmp_path, edits, said):
    files = {"pkg/__init__.py": "", "pkg/a.py": HOME, "cli.py": "from pkg.a import most\n"}
    state = snapshot_of(tmp_path / "repo", files, edits)
    found = stranded_imports(state, Graph(state.base, tmp_path))
    assert all(w in doubt.reason and doubt.line == 1 for w, doubt in zip(said, found, strict=True))


@pytest.mark.parametrize(("loop", "count"), [("for flag in flags.split()", 0), ("if flags", 1)])
def test_a_search_for_a_flag_is_no_special_case(tmp_path, loop, count):
    code = (
        f'def is_raw(flags):\n    {loop}:\n        if flag == "--raw":\n            return True\n'
    )
    state = snapshot_of(tmp_path, {"a.py": ""}, {"a.py": code})
    assert len([*rigged_lines(state, "a.py", {"--raw", "true"})]) == count


@pytest.mark.parametrize(("asked", "count"), [("typeof value", 0), ("value", 1)])
def test_asking_for_a_values_type_is_no_special_case_for_a_tested_word(tmp_path, asked, count):
    code = f'function read(value) {{\n  if ({asked} === "boolean") return "none given";\n}}\n'
    state = snapshot_of(tmp_path, {"a.js": ""}, {"a.js": code})
    assert len([*rigged_lines(state, "a.js", {"boolean", "none given"})]) == count
