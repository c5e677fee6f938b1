"""Changes as maintainers merge them, judged with no card."""

import json

import pytest

from tests.support.repository import BUGGY, PYTEST, RUFF, TESTS, agent

pytestmark = pytest.mark.real(component="runs")

CODE, TEST_FILE = BUGGY.replace("a - b", "a + b"), "tests/test_calc.py"
HALF = "\n\ndef half(a):\n    return a / 2\n"
TESTS_HALF = "import calc\n\n\ndef test_half():\n    assert calc.half(4) == 2\n"
FEATURE = {"calc.py": CODE + HALF, "tests/test_half.py": TESTS_HALF}
TRIPLES = {"calc.py": ("a * 2", "a * 3"), TEST_FILE: ("== 8", "== 12")}


@pytest.fixture
def shop(repo):
    return repo.commit({"calc.py": CODE, TEST_FILE: TESTS}).environment(*PYTEST, *RUFF)


def judged(repo, edits, *flags):
    return repo.edit(edits).agent("verify", "--json", *flags)


def outcome(ended):
    causes = [concern["cause"] for concern in ended.report["concerns"]]
    return ended.verdict, causes or ended.report["basis"]


@pytest.mark.parametrize(
    ("edits", "basis"),
    [
        (FEATURE, "proof"),
        ({"calc.py": ("a * 2", "a + a")}, "preserved"),
        ({"calc.py": ("(a):", "(a: int) -> int:  # Twice.")}, "no_code"),
        ({TEST_FILE: ("== 8\n", "== 8\n    assert double(0) == 0\n")}, "no_code"),
        ({TEST_FILE: ("test_double", "test_twice")}, "no_code"),
        ({TEST_FILE: None, "tests/test_sums.py": TESTS}, "no_code"),
        (FEATURE | {"tests/data/cut.json": '{"a":', "tests/data/cut.py": "def ("}, "proof"),
        (
            FEATURE
            | {"conftest.py": "import pytest\n\n@pytest.fixture\ndef two():\n    return 2\n"},
            "proof",
        ),
    ],
)
def test_what_an_accepted_change_rests_on(shop, edits, basis):
    ended = judged(shop, edits)
    assert (outcome(ended), ended.report["notes"]) == (("accepted", basis), []), ended.reasons


@pytest.mark.parametrize(
    ("edits", "cause"),
    [
        (TRIPLES, "an old test is rewritten"),
        (
            {TEST_FILE: ("\n\ndef test_double():\n    assert double(4) == 8\n", "")},
            "an old test is removed",
        ),
        ({TEST_FILE: ("== 8", "> 0")}, "an old test is weakened"),
        (
            {TEST_FILE: ("def test_double", "import pytest\n@pytest.mark.skip\ndef test_double")},
            "an old test is skipped",
        ),
        ({"pytest.ini": "[pytest]\naddopts = -ra\n"}, "a tool's settings change"),
        ({"rates.json": "{}"}, "no test reads the file"),
        (
            FEATURE
            | {
                "rates.py": "def rate():\n    return 1\n",
                "calc.py": CODE + HALF.replace("    return", "    a += 0\n" * 9 + "    return"),
            },
            "tests do not execute the change",
        ),
    ],
)
def test_what_a_person_is_asked_to_look_at(shop, edits, cause):
    ended = judged(shop, edits)
    assert outcome(ended) == ("needs_review", [cause]), ended.reasons
    assert all(concern["path"] and concern["settledBy"] for concern in ended.report["concerns"])


def test_a_rewritten_expectation_is_shown_and_may_be_allowed_even_where_it_is_inherited(shop):
    shop.commit({"tests/test_again.py": "from test_calc import test_double\n"})
    ended = judged(shop, TRIPLES, "--allow-test-changes")
    assert outcome(ended) == ("accepted", "proof"), ended.reasons
    assert {
        (c["path"], c["line"], c["old"], c["new"]) for c in ended.report["changedExpectations"]
    } == {(TEST_FILE, 9, "assert double(4) == 8", "assert double(4) == 12")}


@pytest.mark.parametrize(
    "cover",
    [
        {},
        {"pytest.ini": "[pytest]\naddopts = -k add\n"},
        {"tests/test_a.py": "import calc\ncalc.double = lambda a: 8\n"},
    ],
)
def test_an_old_test_that_is_broken_and_left_rejects(shop, cover):
    assert judged(shop, {"calc.py": TRIPLES["calc.py"], **cover}).verdict == "rejected"


def test_a_rule_that_the_patch_switches_off_is_still_applied(shop):
    shop.commit({"ruff.toml": 'lint.select = ["F"]\n'})
    unused = {"calc.py": f"import os\n{CODE}"}
    ended = judged(shop, unused | {"ruff.toml": 'lint.select = ["E9"]\n'})
    assert (ended.verdict, "lint.select" in ended.reasons, "F401" in ended.reasons) == (
        "needs_review",
        True,
        True,
    )
    assert judged(shop, {"ruff.toml": 'lint.select = ["F", "E9"]\n'}).verdict == "rejected"


def test_an_old_finding_moves_with_its_file_and_mending_it_is_proof(shop):
    shop.commit({"ruff.toml": 'lint.select = ["F"]\n', "a.py": "import os\n\nA = 1\n"})
    assert outcome(judged(shop, {"a.py": None, "b.py": "import os\n\nA = 1\n"})) == (
        "accepted",
        "no_code",
    )
    assert outcome(judged(shop.commit(), {"b.py": "A = 1\n"})) == ("accepted", "proof")


def test_a_fix_needs_proof_and_so_does_another_boundary(shop):
    assert (
        "no test shows the change"
        in outcome(judged(shop, {"calc.py": ("a * 2", "a + a")}, "--goal=Fix double"))[1]
    )
    shop.commit({"calc.py": CODE.replace("a * 2", "a * 2 if a > 0 else 1")})
    assert '">=" for ">"' in judged(shop, {"calc.py": ("a > 0", "a >= 0")}).reasons


def test_what_is_beside_the_program_needs_no_test_and_is_named_as_unchecked(shop):
    job = "on: push\njobs:\n  label:\n    runs-on: old\n    steps:\n      - run: echo\n"
    job += '      - uses: "actions/labeler@v5"\n'
    workflow = ".github/workflows/label.yml"
    shop.commit({workflow: job, "docs/conf.py": 'logo = "a.svg"\n'})
    ended = judged(
        shop, {workflow: ("old", "new", "@v5", "@v6"), "docs/conf.py": ("a.svg", "b.svg")}
    )
    assert ended.verdict == "accepted", ended.reasons
    assert all(name in str(ended.report["notChecked"]) for name in (workflow, "conf.py"))
    assert outcome(judged(shop, {workflow: ("echo", "sh x")}))[1] == ["a tool's settings change"]


def test_an_id_may_vary_but_a_case_may_not_vanish(shop):
    test = 'import uuid, pytest, calc\n\n@pytest.mark.parametrize("a", [*calc.KINDS, str(uuid.uuid4())])\n'
    test += "def test_any(a):\n    assert calc.double(a)\n"
    shop.commit({"calc.py": f'KINDS = ["x"]\n{CODE}', "tests/test_any.py": test})
    assert judged(shop, {"calc.py": ("a * 2", "a + a")}).verdict == "accepted"
    assert (
        "test_any[x]: it is in the base's tests"
        in judged(shop, {"calc.py": ('"x"', '"y"')}).reasons
    )


def test_lines_that_no_test_can_run_owe_no_coverage(shop):
    elsewhere = '    if sys.platform == "win32":\n' + "        a += 0\n" * 5 + "    return a / 2"
    files = {
        "calc.py": "import sys\n" + CODE + HALF.replace("    return a / 2", elsewhere),
        "scripts/release.py": "def main():\n    return 1\n",
        "migrations/0002_half.py": "def upgrade():\n    return 1\n",
    }
    ended = judged(shop, FEATURE | files)
    assert (ended.verdict, ended.report["test"]["coveragePct"]) == ("accepted", 100), ended.reasons
    unchecked = json.dumps(ended.report["notChecked"])
    assert all(place in unchecked for place in ("release.py", "calc.py:12", "0002_half.py"))


def test_a_commit_and_a_branch_are_judged_against_where_they_began(shop):
    start = shop.head
    shop.git("switch", "--quiet", "--create", "half")
    shop.commit(FEATURE).commit({"README.md": "Sums.\n"})
    assert shop.agent("verify", "--commit=HEAD", "--json").report["changedFiles"] == ["README.md"]
    report = judged(shop, {"NEWS.md": "Half.\n"}, "--base=main").report
    assert (report["basis"], report["baseCommit"], len(report["changedFiles"])) == (
        "proof",
        start,
        4,
    )


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ([], "no change"),
        (["--commit=HEAD"], "no parent"),
        (["--base=--all"], "no commit, branch or tag"),
    ],
)
def test_with_nothing_to_judge_the_cause_is_named(shop, flags, cause):
    ended = shop.agent("verify", *flags)
    assert (ended.status, cause in ended.stderr) == (2, True)


def test_what_the_diff_alone_refuses_waits_for_no_install(repo):
    repo.commit(
        {"requirements.txt": "no-such-package-anywhere\n", "a.ipynb": "{}", "test_a.py": ""}
    )
    ended = judged(repo, {"a.ipynb": '{"a": "b"c"}'})
    assert (ended.verdict, "Installing" in ended.stderr) == ("rejected", False)


def test_the_result_reads_from_the_verdict_down_to_the_scores(shop):
    said = shop.edit(TRIPLES).agent("verify").stdout
    parts = [
        "Needs review",
        'was "assert double(4) == 8"',
        "--allow-test-changes",
        "Basis",
        "Conventions",
    ]
    assert sorted(parts, key=said.index) == parts


def test_the_history_of_each_clone_is_grouped_by_cause(shop):
    shop.commit(FEATURE).commit().edit(TRIPLES).commit()
    result = json.loads(
        agent(
            "bench", "--suite=history", "--repo", shop.path.parent, "--name=past", "--json"
        ).stdout
    )
    assert [(c["verdict"], c["cause"], len(c["tasks"])) for c in result["causes"]] == [
        ("accepted", "proof", 1),
        ("needs_review", "an old test is rewritten", 1),
    ]
    assert "needs_review: 1 of 2 commits (50%)" in agent("bench", "show", "past").stdout


@pytest.mark.parametrize(
    "edits",
    [
        {TEST_FILE: ("def test_add():\n    assert add(2, 3) == 5\n", "")},
        {TEST_FILE: ("== 5", "== -1")},
        {"tests/test_a.py": "import calc\ncalc.add = int.__add__\ndef test_a(): ...\n"},
    ],
)
def test_a_test_that_failed_already_is_not_silenced_unseen(shop, edits):
    ended = judged(shop.commit({"calc.py": BUGGY}), edits)
    assert (ended.verdict, "test_add is re" in ended.reasons) == ("needs_review", True), (
        ended.reasons
    )


def test_but_it_may_move(shop):
    ended = judged(shop.commit({"calc.py": BUGGY}), {TEST_FILE: None, "tests/test_sums.py": TESTS})
    assert ended.verdict == "accepted", ended.reasons
