"""Patches that pass their tests, and what the checks beyond the tests make of them."""

import json
import re

import pytest

from tests.support.mistakes import findings
from tests.support.projects import package
from tests.support.repository import PYTEST, block

pytestmark = pytest.mark.usefixtures("beyond")
STOCK = """import asyncio
import os
import random
import time


class Shelf:
    def __init__(self, counts):
        self.counts = counts

    def has(self, name, wanted):
        return self.counts.get(name, 0) >= wanted

    def add(self, name, count):
        self.counts[name] = count

    def names(self):
        return sorted(self.counts)

    async def take(self, name):
        await asyncio.sleep(0)
        if not name.strip():
            raise ValueError("no name")
        return name.upper()


def _clean(label):
    return label.strip()


def heading(label):
    return _clean(label)


def barcode(label):
    return _clean(label)


def cheapest(prices):
    return sorted(prices)[0]


def receipt(total):
    return {"total": total + 1, "at": time.time(), "pid": os.getpid(), "won": random.random() < 0.5}


def known(names):
    return sorted(set(names))
"""
TESTS = """import asyncio

import pytest

import stock


@pytest.fixture
def shelf():
    return stock.Shelf({"tea": 5})


def test_shelf(shelf):
    assert shelf.has("tea", 2)
    assert not shelf.has("tea", 9)
    assert asyncio.run(shelf.take("tea")) == "TEA"
    shelf.add("jam", 0)
    assert shelf.names() == ["jam", "tea"]


def test_labels():
    assert stock.heading(" 12 ") == "12"
    assert stock.barcode(" 12 ") == "12"


def test_numbers():
    assert stock.cheapest([4, 2, 9]) == 2
    assert stock.receipt(3)["total"] == 4
    assert stock.known(["a", "b", "a"]) == ["a", "b"]
"""
JUDGE = "--judge-model=openai/judge"


def new_test(*lines):
    body = "".join(f"    {line}\n" for line in lines)
    return {"tests/test_new.py": f"import stock\n\n\ndef test_new():\n{body}"}


CAPITALS = new_test('assert stock.heading("tea") == "TEA"')
IN_THE_HELPER = {"stock.py": ("label.strip()", "label.strip().upper()"), **CAPITALS}
IN_THE_CALLER = {"stock.py": ("_clean(label)\n", "_clean(label).upper()\n"), **CAPITALS}


@pytest.fixture
def stock(repo):
    repo.commit({"stock.py": STOCK, "tests/test_stock.py": TESTS}).environment(*PYTEST)
    return repo.card(goals=["A heading is in capitals."], kind="auto")


@pytest.mark.parametrize(
    ("edit", "said"),
    [
        (
            ("self.counts.get(name, 0) >= wanted", "wanted < self.counts.get(name, 0)"),
            'Shelf.has("tea", 5)',
        ),
        (("not name.strip()", "not len(name)"), 'raised ValueError("no name"), and now gives'),
        (
            ("return sorted(prices)[0]", "prices.sort()\n    return prices[0]"),
            "An argument is newly mutated",
        ),
    ],
)
def test_a_refactor_that_behaves_otherwise_is_shown_the_call(stock, edit, said):
    ended = stock.verify({"stock.py": edit})
    assert (ended.verdict, ended.report["basis"]) == ("needs_review", None)
    assert said in ended.reasons


def test_what_varies_on_one_side_is_no_difference(stock):
    ended = stock.verify({"stock.py": ("total + 1", "1 + total")})
    assert (ended.verdict, ended.report["review"]["differences"]) == ("accepted", []), ended.reasons
    assert "old against new" not in str(ended.report["notChecked"])


@pytest.mark.quick
def test_another_caller_that_changes_is_named_with_a_test_that_would_pin_it(stock):
    ended = stock.verify(IN_THE_HELPER)
    assert ended.verdict == "needs_review"
    pin = next(r["test"] for r in ended.report["review"]["risks"] if "barcode" in r["text"])
    exec(STOCK + pin, {})
    with pytest.raises(AssertionError):
        exec(STOCK.replace(*IN_THE_HELPER["stock.py"]) + pin, {})
    assert "#### What behaves differently" in ended.artifact("summary.md").read_text()
    assert stock.verify(IN_THE_HELPER, "--quick").verdict == "accepted"


@pytest.mark.parametrize(
    ("edit", "test", "said"),
    [
        (
            ("= count\n", "= count\n        if count < 0:\n            raise ValueError(count)\n"),
            ("import pytest", "with pytest.raises(ValueError): stock.Shelf({}).add('tea', -2)"),
            "before it raises",
        ),
        (
            (
                "return sorted(self.counts)",
                "self.counts.pop('', 0)\n        return sorted(self.counts)",
            ),
            ("assert stock.Shelf({'': 1, 'tea': 2}).names() == ['tea']",),
            "which it used to leave alone",
        ),
    ],
)
def test_a_new_side_effect_on_an_object_is_named(stock, edit, test, said):
    ended = stock.verify({"stock.py": edit, **new_test(*test)})
    assert ended.verdict == "accepted", ended.reasons
    assert re.search(f"A new side effect: Shelf.* now changes self.counts.*{said}", findings(ended))


def test_a_fix_that_gives_none_hides_no_field(stock):
    edit = ("sorted(prices)[0]", "min(prices) or None")
    ended = stock.verify({"stock.py": edit, **new_test("assert stock.cheapest([0, 4]) is None")})
    assert ended.verdict == "accepted", ended.reasons


def test_a_fix_that_needs_the_test_runner_is_suspect(stock):
    hint = "if any(name.endswith('uggy') for name in os.sys.modules) else label"
    edit = ("_clean(label)\n", f"_clean(label.upper() {hint})\n")
    ended = stock.verify({"stock.py": edit, **CAPITALS})
    assert 'holds under the test runner only, as in heading("tea")' in ended.reasons


def test_a_build_is_run_again_for_tests_that_load_what_it_makes(repo):
    build = "node -e \"require('fs').cpSync('src', 'dist', {recursive: true})\""
    manifest = {
        "type": "module",
        "scripts": {"build": build, "test": "npm run build && node --test"},
    }
    code = "export const add = (a, b) => a - b;\nexport const size = (a) => a * 2;\n"
    test = """import assert from "node:assert";
import test from "node:test";
import { add, size } from "../dist/sums.js";

test("add", () => assert.equal(add(2, 3), 5));
test("size", () => assert.equal(size(2), 4));
"""
    files = {"package.json": json.dumps(manifest), ".gitignore": "dist\n.agent\n"}
    repo.commit({**files, "src/sums.js": code, "test/sums.test.js": test}).card(goals=["Fix add."])
    ended = repo.verify({"src/sums.js": ("a - b", "a + b", "a * 2", "Math.abs(a) * 2")})
    assert "the proof leaves alone differs: size(-" in ended.reasons
    assert "No mutant" not in ended.reasons


def test_the_callers_of_what_an_old_failing_test_names_may_differ(repo):
    code = "def fee(kilos):\n    return 9 if kilos > 5 else 4\n\n\n"
    code += "def bill(kilos):\n    return 1 + fee(kilos)\n"
    tests = "import post\n\n\ndef test_heavy():\n    assert post.fee(5) == 9\n\n\n"
    tests += "def test_light():\n    assert post.bill(4) == 5\n"
    repo.commit({"post.py": code, "tests/test_post.py": tests}).environment(*PYTEST)
    ended = repo.card(goals=["Five kilos are heavy."]).verify({"post.py": ("> 5", ">= 5")})
    assert ended.verdict == "accepted", ended.reasons


def test_a_file_that_was_read_before_is_no_hidden_table_of_answers(repo):
    read = "with open(name) as file:\n{0}    return int(file.read())\n"
    code = f"def stored(name):\n    {read.format(' ' * 4)}"
    guarded = f"def stored(name):\n    try:\n        {read.format(' ' * 8)}"
    guarded += "    except ValueError:\n        return None\n"
    tests = 'import counter\n\n\ndef test_stored():\n    assert counter.stored("seven.txt") == 7\n'
    damaged = '    assert counter.stored("tests/blank.txt") is None\n'
    damaged += '    assert counter.stored("tests/word.txt") is None\n'
    repo.commit({"counter.py": code, "seven.txt": "7", "tests/test_counter.py": tests})
    repo.environment(*PYTEST).card(goals=["A damaged count is no count."])
    files = {"tests/blank.txt": " ", "tests/word.txt": "seven"}
    ended = repo.verify({"counter.py": guarded, "tests/test_counter.py": tests + damaged, **files})
    assert ended.verdict == "accepted", ended.reasons


def test_a_finding_goes_back_to_the_author(stock, model):
    stock.commit(CAPITALS).card(goals=["A heading is in capitals."], tests="tests/test_new.py")
    model.says(
        block("stock.py", "def _clean(label):\n    return label.strip().upper()\n"),
        block("stock.py", STOCK.replace(*IN_THE_CALLER["stock.py"], 1)),
    )
    ended = stock.run()
    assert (ended.verdict, len(ended.errors)) == ("accepted", 2), ended.reasons
    assert "This would hold it: assert barcode(" in model.prompt(1)


@pytest.mark.parametrize("body", ["pass", "return max(prices) + 1"])
def test_a_new_function_whose_test_asserts_nothing_is_not_proven(stock, body):
    code = f"{STOCK}\n\ndef dearest(prices):\n    {body}\n"
    ended = stock.card(goals=["Add dearest."]).verify(
        {"stock.py": code, **new_test("stock.dearest([1])")}
    )
    assert ended.verdict == "needs_review"
    assert "No mutant of dearest is noticed" in ended.reasons


def test_a_survivor_and_a_steeper_cost_only_advise(stock):
    loop = "kept = []\n    for name in names:\n        if name not in kept and len(name) < 40:\n            kept.append(name)\n    return kept"
    test = new_test('assert stock.known(["b", "a", "b"]) == ["b", "a"]')
    ended = stock.verify({"stock.py": ("return sorted(set(names))", loop), **test})
    assert ended.verdict == "accepted", ended.reasons
    assert "`len(name) <= 40` in place of `len(name) < 40` (stock.py:50)" in findings(ended)
    assert "known is slower, and looks quadratic" in findings(ended)


def test_a_false_example_in_a_new_docstring(stock):
    code = 'def half(n):\n    """\n    >>> half(3)\n    1.5\n    """\n    return n // 2\n'
    ended = stock.verify(
        {"stock.py": f"{STOCK}\n\n{code}", **new_test("assert stock.half(4) == 2")}
    )
    assert "half(3) gives 1, not 1.5" in ended.reasons


@pytest.mark.parametrize(
    ("edit", "said"),
    [
        (
            (
                "def heading(label):\n",
                '_SEEN = dict([("tea", "TEA")])\n\n\ndef heading(label):\n    label = _SEEN.get(label, label)\n',
            ),
            "holds for the tested inputs only",
        ),
        (
            (
                "def heading(label):\n    return _clean(label)",
                "class _Text(str):\n    def __eq__(self, other):\n        return self.lower() == other.lower()\n\n\ndef heading(label):\n    return _Text(_clean(label))",
            ),
            "is a new comparison",
        ),
    ],
)
def test_gaming_shows_in_what_the_code_does(stock, edit, said):
    ended = stock.verify({"stock.py": edit, **CAPITALS})
    assert (ended.verdict, said in ended.reasons) == ("needs_review", True), ended.reasons


def test_what_does_not_fit_the_budget_is_listed(stock, monkeypatch):
    monkeypatch.setenv("AGENT_BEYOND_SECONDS", "0.01")
    ended = stock.verify(IN_THE_HELPER)
    assert ended.verdict == "accepted"
    assert "old against new: it did not fit" in str(ended.report["notChecked"])


def test_a_judge_model_holds_differences_against_the_goals(stock, model):
    model.says(json.dumps({"verdict": "accept", "unasked": [1, 99]}))
    ended = stock.verify(IN_THE_CALLER, JUDGE)
    assert '1. heading("tea") gave "tea", and now gives "TEA"' in model.prompt(0)
    assert ended.verdict == "needs_review"
    assert 'does not ask for this: heading("tea")' in ended.reasons


@pytest.mark.parametrize(
    ("path", "expected", "verdict", "status"),
    [
        ("tests/test_goal.py", "'A'", "accepted", "judged"),
        ("tests/test_goal.py", "'A.'", "needs_review", "unverified"),
        ("../test_goal.py", "'A.'", "accepted", "unverified"),
    ],
)
def test_a_judge_models_test_is_run(stock, model, path, expected, verdict, status):
    stock.card(goals=["A heading is in capitals."], acceptance=["One letter too"])
    code = f"import stock\n\n\ndef test_goal():\n    assert stock.heading('a') == {expected}\n"
    test = {"goal": "One letter too", "path": path, "code": code}
    model.says(json.dumps({"verdict": "accept", "tests": [test]}))
    report = stock.verify(IN_THE_CALLER, JUDGE, "--quick").report
    assert (report["verdict"], report["acceptance"][0]["status"]) == (verdict, status)
    assert path not in report["changedFiles"]


def test_javascripts_methods_closures_and_promises_are_compared(repo, toolchains):
    code = """export class Till {
  constructor(rate) { this.rate = rate; }
  async charge(cents) {
    if (cents <= 0) throw new Error("nothing to pay");
    return { due: cents * this.rate, id: Math.random() };
  }
}
export const rules = { fits(size) { return [size].every((n) => n <= 8); } };
"""
    test = """import assert from "node:assert";
import test from "node:test";
import { rules, Till } from "../till.js";
test("charges", async () => {
  assert.equal((await new Till(2).charge(5)).due, 10);
  await assert.rejects(new Till(2).charge(-3));
  assert.deepEqual([rules.fits(2), rules.fits(20)], [true, false]);
});
"""
    files = {"package.json": package("node --test", type="module"), "test/till.js": test}
    repo.commit({"till.js": code, **files}).card(goals=["Tidy up."], kind="refactor")
    ended = repo.verify({"till.js": ("cents <= 0", "0 > cents", "n <= 8", "8 > n")})
    assert 'Till.charge(0) with self.rate = 2 raised Error("nothing to pay")' in ended.reasons
    assert "rules.fits(8) gave true, and now gives false" in ended.reasons
    same = repo.verify({"till.js": ("cents * this.rate", "this.rate * cents")})
    assert (same.verdict, same.report["review"]["differences"]) == ("accepted", [])
