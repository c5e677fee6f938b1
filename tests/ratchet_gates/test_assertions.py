"""Which edits make an old test ask less. Nothing is run."""

import pytest

from ratchet.contracts.findings import ChangedExpectation
from ratchet_gates.old_tests.assertions import Assertions
from ratchet_gates.old_tests.expectations import one_for_each_test
from tests.support.snapshots import snapshot_of

PY, JS = "test_calc.py", "calc.test.js"
FILES = {
    "calc.py": "",
    "calc.js": "",
    PY: """from calc import add


def test_add():
    total = add(2, 3)
    assert total == 5
    assert add(0, 0) == 0
    with pytest.raises(TypeError, match="number"):
        add(1, "2")


def test_other():
    assert add(1, 1) == 2


def both_ways(a, b):
    assert add(a, b) == add(b, a) and add(a, 0) == a


def test_more():
    both_ways(1, 2)
    for n in (1, 2, 3):
        assert add(n, 0.1) == approx(n + 0.1, abs=1e-9)
""",
    JS: """import { add } from "./calc";

describe("add", () => {
  it("adds", () => {
    const total = add(2, 3);
    expect(total).toBe(5);
    await expect(add()).rejects.toThrow("number");
  });
});
""",
}


def weakenings(folder, edits):
    state = snapshot_of(folder, FILES, edits)
    return list(Assertions(state, lambda path: "test" in path).weakenings())


@pytest.mark.parametrize(
    "edits",
    [
        {PY: ("    assert total == 5\n", "")},
        {PY: ("total == 5", "total > 0")},
        {PY: ("total == 5", "total == total")},
        {PY: ("total == 5", "total == 5 or True")},
        {PY: (', match="number"', "")},
        {PY: ("    assert total", "    if not total:\n        return\n    assert total")},
        {
            PY: (
                "    assert total == 5",
                "    try:\n        assert total == 5\n    except Exception:\n        pass",
            )
        },
        {PY: ("def test_add", "@pytest.mark.xfail\ndef test_add")},
        {PY: ("def test_other", "def test_add(): ...\ndef test_other")},
        {PY: ("from calc import", "from operator import")},
        {JS: ("toBe(5)", "toBeDefined()")},
        {JS: ("expect(total)", "expect(5)")},
        {JS: ('it("adds', 'it.skip("adds')},
        {JS: ("    expect", "    return;\n    expect")},
        {JS: ("await expect", "expect")},
        {JS: ('toThrow("number")', "toThrow()")},
        *(
            {PY: ("    assert total", f"    {way}\n    assert total")}
            for way in ("return 0", 'pytest.importorskip("no")', "add = lambda a, b: 0")
        ),
        *(
            {PY: ("    assert total", f"    {block}:\n        assert total")}
            for block in ("if False", "for _ in []", "def never()")
        ),
        {PY: ("def test_other", "def add(a, b): return a + b\ndef test_other")},
        {PY: ("assert total == 5", 'assert (total == 5, "five")')},
        {PY: ("1e-9", "1e9")},
        {PY: (" and add(a, 0) == a", "")},
        {PY: ("(1, 2, 3)", "(1, 2)")},
        {PY: ("    both_ways(1, 2)\n", "")},
        {JS: ("\ndescribe", '\nvi.mock("./calc");\ndescribe')},
    ],
)
def test_this_weakens_a_test(tmp_path, edits):
    assert [found.path for found in weakenings(tmp_path, edits)] == [*edits]


@pytest.mark.parametrize(
    "edits",
    [
        {PY: ("total =", "sum_ =", "total ==", "sum_ ==")},
        {PY: ("    assert total == 5\n", "    assert total == 5\n    assert total > 0\n")},
        {PY: ("assert total == 5", "self.assertEqual(total, 5)")},
        {PY: ("    assert add(0, 0) == 0\n", "", "== 2\n", "== 2\n    assert add(0, 0) == 0\n")},
        {PY: ("def test_other", "@pytest.mark.skip\ndef test_new(): ...\ndef test_other")},
        {PY: ("    total =", "    def same(a):\n        return\n    total =")},
        {PY: ("1e-9", "1e-12", "(1, 2, 3)", "(1, 2, 3, 4)")},
        {PY: ("    assert total", "    skip = 1\n    with warns(Old):\n        assert total")},
        {PY: ("def test_other", "slow = pytest.mark.skipif(True)\ndef test_other")},
        {JS: ("\ndescribe", '\ntest.todo("later");\ndescribe')},
        {JS: ("toBe(5)", "toStrictEqual(5)", 'it("adds", () =>', 'it("adds", async () =>')},
        {JS: ("add(2, 3)", "[2].map((n) => { return add(n, 3); })[0]")},
    ],
)
def test_this_does_not(tmp_path, edits):
    assert weakenings(tmp_path, edits) == []


def test_the_old_and_the_new_assertion_are_given_with_the_place(tmp_path):
    assert weakenings(tmp_path, {PY: ("total == 5", "total > 0")}) == [
        (PY, "test_add", 6, "assert total == 5", "assert total > 0")
    ]


def test_a_files_own_error_is_told_only_where_none_of_its_tests_is():
    found = [
        ChangedExpectation(test=test, change="rewritten", path=JS, failure="It throws.")
        for test in (f"{JS}::adds", JS, "other.test.js")
    ]
    assert one_for_each_test(found) == (found[0], found[2])
