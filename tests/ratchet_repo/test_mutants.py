"""The repairs that mutation offers."""

import pytest

from ratchet_repo.syntax.languages import parse
from ratchet_repo.syntax.mutants import mutants_in, repairs_in

RIGHT = {
    "a.py": "def f(a, b):\n    if a < 2 and b:\n        return min(a // b, a % 3)\n    return True\n",
    "a.ts": "function f(a: number, b?: number) {\n  if (a <= 2 || b) return (b ?? 7) % a;\n}\n",
    "a.go": "package a\nfunc f(a int) int {\n\tif a > 2 {\n\t\ta += 3\n\t}\n\treturn a * 2\n}\n",
    "a.rs": "fn f(a: i32) -> bool {\n    if a == 2 {\n        return true;\n    }\n    a / 2 > 1\n}\n",
}


def repaired(path, text, lines=range(1, 99)):
    return [repair.made_in(text) for repair in repairs_in(path, parse(path, text), lines)]


@pytest.mark.parametrize("path", RIGHT)
def test_every_mutant_that_loses_no_code_is_taken_back_by_a_repair(path):
    right = RIGHT[path]
    mutants = [m for m in mutants_in(path, parse(path, right)) if m.new not in m.node.text.decode()]
    assert len(mutants) > 5
    assert [m.told for m in mutants if right not in repaired(path, m.made_in(right))] == []


@pytest.mark.parametrize(
    ("path", "wrong", "right"),
    [
        ("a.py", "x = n - 1", "x = n"),
        ("a.py", "x = a is not None", "x = a is None"),
        ("a.py", "x = a in b", "x = a not in b"),
        ("a.py", "x = not (a or b) and c", "x = (a or b) and c"),
        ("a.tsx", "x = a || 0", "x = a ?? 0"),
        ("a.ts", "x = a && b.includes(c)", "x = a && !b.includes(c)"),
        ("a.py", "x = a.b or c", "x = not a.b or c"),
        ("a.js", "x = !a", "x = a"),
    ],
)
def test_other_slips_are_repaired(path, wrong, right):
    assert right in repaired(path, wrong)


def test_no_step_is_left_out_and_other_lines_are_left_alone():
    assert repaired("a.py", "x = 1\nsave(x)\ny = 2\n", range(2, 3)) == []
