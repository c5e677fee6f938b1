"""The checks beyond the tests that only read a patch. Nothing is run."""

import asyncio
from types import SimpleNamespace

import pytest

from ratchet.contracts.card import Card
from ratchet.contracts.findings import Evidence
from ratchet.contracts.reviews import Risk
from ratchet_ecosystems.base.results import Result, SuiteRun
from ratchet_gates.inspection import Inspection
from ratchet_judge.evidence.proof import find_proof
from ratchet_judge.evidence.protocol import Change, Doubt
from ratchet_judge.evidence.reading.accessibility import read_markup
from ratchet_judge.evidence.reading.bugs import read_for_bugs
from ratchet_judge.evidence.reading.copies import read_for_copies
from ratchet_judge.evidence.reading.goals import read_goals
from ratchet_judge.evidence.reading.interface import read_interface
from ratchet_judge.evidence.reading.migrations import read_models
from ratchet_judge.evidence.reading.translations import read_translations
from ratchet_judge.evidence.roles import find_settings
from ratchet_repo.graph.index import Graph
from ratchet_repo.projects.file_roles import is_test
from tests.support.snapshots import snapshot_of

PASSING = ("tests/test_a.py::test_one[3]", "a.test.ts::the till::adds tax")


@pytest.fixture
def read(tmp_path):
    """Gives what advises, and what needs a person."""

    def read(check, files, changes, **card):
        state = snapshot_of(tmp_path / "repo", files, changes)
        gates = SimpleNamespace(
            card=Card(**{"goals": ["Mend it."], **card}),
            graph=Graph(state.base, tmp_path / "cache"),
            baseline=SimpleNamespace(is_test=lambda path: is_test(state, path)),
        )
        tests = SuiteRun.of([Result(test, "passed") for test in PASSING], 0)
        known = {find_settings: [], find_proof: Evidence(scope="code", proving_tests=PASSING[:1])}
        change = Change(gates, state, Inspection((), bases_tests=tests), _measured=known)

        async def results():
            return [result async for result in check(change, 0)]

        found = asyncio.run(results())
        doubts = "\n".join(one.reason for one in found if isinstance(one, Doubt))
        risks = (one.text for one in found if isinstance(one, Risk) and one.text not in doubts)
        return "\n".join(risks), doubts

    return read


def holds(found, advice, doubt):
    return all(
        part in text and bool(part) == bool(text)
        for part, text in zip((advice, doubt), found, strict=True)
    )


PYTHON = "async def load(key):\n    return key\n\n\ndef pad(text, width=2):\n    return text * width\n\n\n"
SCRIPT = "async function load(key) { return key; }\nfunction pad(text) { return text; }\n"


@pytest.mark.parametrize(
    ("code", "advice", "doubt"),
    [
        ("def f():\n    return totl\n", "", "Undefined name `totl`"),
        ("def f():\n    return pad('a', widht=3)\n", "", "passes widht"),
        ("def f():\n    return pad(width=3)\n", "", "leaves out text"),
        ("def f(pad):\n    return pad(1, 2, 3)\n", "", ""),
        ("async def f():\n    if load(1):\n        return 2\n", "", "has no await"),
        ("async def f():\n    return [await load(1), load(2)]\n", "", ""),
        ("def f(a):\n    return type(a) in (dict, list)\n", "which no subclass has", ""),
        ("def f(a, b):\n    return type(a) is type(b)\n", "", ""),
        ("def f(a=[]):\n    a.append(1)\n", "", "B006"),
        ("def f(a=[]):\n    return len(a)\n", "B006", ""),
        (
            "def f():\n    try:\n        pad(1)\n    except Exception:\n        pass\n",
            "",
            "swallows",
        ),
        ("def f():\n    try:\n        pad(1)\n    except Exception:\n        raise\n", "", ""),
        ("def f(n: int | None):\n    return n or 5\n", "0 counts as no value", ""),
        ("def f(n: str | None):\n    return n or 'x'\n", "", ""),
        ("def f(text, width):\n    return pad(text)\n", "does not use its parameter width", ""),
    ],
)
def test_bugs_in_new_python(read, code, advice, doubt):
    found = read(read_for_bugs, {"a.py": PYTHON}, {"a.py": PYTHON + code})
    assert holds(found, advice, doubt), found


@pytest.mark.parametrize(
    ("code", "advice", "doubt"),
    [
        ("async function f() { if (!load(1)) return 2; }", "", "has no await"),
        ("async function f() { const ok = load(1); if (ok) return 2; }", "", "has no await"),
        ("function f() { return load(1).then(pad); }", "", ""),
        ("function f() { load(1); }", "its errors are lost", ""),
        ("async function f(s: { put(): Promise<void> }) { s.put(); }", "put is async", ""),
        ("async function f(s: { put(): Promise<void> }) { void s.put(); }", "", ""),
        ("function f() { return pad(1, 2); }", "", "too many arguments"),
        ("function f(a) { return a === NaN; }", "", "the same answer"),
        ("function f(a) { return a.filter(async (x) => x); }", "", "does not await"),
        ("function f() { return totl + 1; }", "totl is not defined", ""),
        ("function f({ a, b: c }, ...d) { for (const e of d) fetch(a, c, e); }", "", ""),
        ("function f() { try { pad(1); } catch { return 0; } }", "swallows", ""),
        ("function f(o: { n?: number }) { return o.n || 5; }", "0 counts as no value", ""),
    ],
)
def test_bugs_in_new_typescript(read, code, advice, doubt):
    found = read(read_for_bugs, {"a.ts": SCRIPT}, {"a.ts": f"{SCRIPT}export {code}\n"})
    assert holds(found, advice, doubt), found


def test_a_bug_that_was_there_is_not_the_patchs(read):
    old = "def f():\n    return totl\n"
    assert read(read_for_bugs, {"a.py": old}, {"a.py": f"X = 1\n\n\n{old}"}) == ("", "")


PUBLIC = {
    "a.py": "LIMIT = 5\n\n\ndef pad(text, width=2):\n    return text * width\n\n\ndef trim(text):\n    return text\n",
    "a.ts": 'export function pad(text: string, { fill = " " } = {}) {\n  return text + fill;\n}\n',
}


@pytest.mark.parametrize(
    ("changes", "goal", "advice", "doubt"),
    [
        ({"a.py": ("width=2", "width=3")}, "Mend it.", "", "default of width was 2, and is now 3"),
        ({"a.py": ("width=2", "width=3")}, "pad is wider.", "default of width", ""),
        ({"a.py": ("width=2", "width=2, end=''")}, "Mend it.", "", ""),
        ({"a.py": ("width=2", "end='', width=2")}, "Mend it.", "", "width is no longer argument 2"),
        ({"a.py": ("trim(text)", "trim(text, side)")}, "Mend it.", "", "it needs side too"),
        (
            {"a.py": ("def trim(text):\n    return text\n", "")},
            "Mend it.",
            "",
            "The public trim is gone",
        ),
        ({"a.py": ("def trim(text):\n    return text\n", "")}, "Drop trim.", "", ""),
        ({"a.py": ("= 5", "= 6")}, "Mend it.", "", "LIMIT in a.py was 5"),
        ({"a.ts": ('" "', '"-"')}, "Mend it.", "", "default of fill"),
        ({"a.ts": ("text", "word", "text", "word")}, "Mend it.", "", ""),
    ],
)
def test_the_public_interface(read, changes, goal, advice, doubt):
    found = read(read_interface, PUBLIC, changes, goals=[goal])
    assert holds(found, advice, doubt), found


def test_what_only_the_projects_own_modules_use_only_advises(read):
    files = {**PUBLIC, "b.py": "from a import pad\n"}
    assert holds(read(read_interface, files, {"a.py": ("width=2", "width=3")}), "default", "")


@pytest.mark.parametrize(
    ("named", "is_there"),
    [
        ("tests/test_a.py::test_one.", True),
        ("tests/test_a.py::test_one_more", False),
        ("a.test.ts::the till::adds tax, as before", True),
        ("a.test.ts::the till::adds nothing", False),
    ],
)
def test_a_statement_that_names_a_test(read, named, is_there):
    _, doubts = read(read_goals, PUBLIC, {"a.py": ("= 5", "= 6")}, acceptance=[f"See {named}"])
    assert bool(doubts) != is_there


def test_a_goal_with_nothing_to_answer_it(read):
    goals = ["pad refuses a negative width.", "pad refuses an empty text."]
    change = {"a.py": ("    return text *", "    assert width >= 0\n    return text *")}
    assert holds(read(read_goals, PUBLIC, change, goals=goals), 'goal "pad refuses an empty', "")


@pytest.mark.parametrize(
    ("goal", "doubt"), [("pad refuses nothing.", "only by tests"), ("Add a check for pad.", "")]
)
def test_a_fix_that_only_tests_call(read, goal, doubt):
    changes = {
        "a.py": PUBLIC["a.py"] + "\n\ndef vet(n):\n    return n\n",
        "tests/test_a.py": "vet(1)\n",
    }
    assert holds(read(read_goals, PUBLIC, changes, goals=[goal]), "", doubt)


def test_a_copy_of_a_helper(read):
    code = "export function {}({n}) {{\n  const whole = Math.floor({n} / 60);\n  return `${{whole}}:${{String({n} % 60).padStart(2, '0')}}`;\n}}\n"
    files = {"clock.js": code.format("clock", n="seconds")}
    advice, _ = read(read_for_copies, files, {"lap.js": code.format("lap", n="s")})
    assert advice == "The new lap repeats clock, which clock.js:1 has already"
    assert read(
        read_for_copies, files, {"clock.js": None, "lap.js": code.format("lap", n="s")}
    ) == ("", "")


def test_a_column_with_no_migration(read):
    files = {
        "shop/models.py": "class Item(Model):\n    name = models.TextField()\n",
        "shop/migrations/0001_first.py": "",
    }
    change = {"shop/models.py": files["shop/models.py"] + "    price = models.IntegerField()\n"}
    assert holds(read(read_models, files, change), "", "the column price")
    assert read(read_models, files, {**change, "shop/migrations/0002_price.py": "X = 1\n"}) == (
        "",
        "",
    )


def test_a_key_that_some_locales_lack(read):
    files = dict.fromkeys(("locales/en.json", "locales/de.json", "locales/fr.json"), '{"cart": {}}')
    more = '{"cart": {"empty": "-"}}'
    advice, _ = read(read_translations, files, {"locales/en.json": more, "locales/fr.json": more})
    assert advice == "locales/en.json gains cart.empty, which is missing from locales/de.json"


@pytest.mark.parametrize(
    ("tag", "advice"),
    [
        ("<img src={a > b ? x : y} />", "has no alt text"),
        ('<img src={a > b ? x : y} alt="" />', ""),
        ("<img {...props} />", ""),
        ("<div onClick={() => go()}>Go</div>", "takes clicks, and no keys"),
        ('<input placeholder="Name" />', "no label"),
        ('<label>Name <input placeholder="Name" /></label>', ""),
    ],
)
def test_changed_markup(read, tag, advice):
    page = "export const Page = () => (\n  <p>\n    <iframe />\n    %s\n  </p>\n);\n"
    assert holds(read(read_markup, {"a.tsx": page % "x"}, {"a.tsx": page % tag}), advice, "")
