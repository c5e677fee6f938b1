"""Which edits make an old test ask less. Nothing is run."""

import pytest

from ratchet_gates.old_tests.assertions import Assertions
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
""",
    JS: """import { add } from "./calc";

describe("add", () => {
  it("adds", () => {
    const total = add(2, 3);
    expect(total).toBe(5);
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
