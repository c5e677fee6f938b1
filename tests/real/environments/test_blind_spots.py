"""Tests that cannot run are mended where a rule or a model can, and are otherwise loud."""

import json

import pytest

from tests.support.repository import BUGGY, FIX, FIXED, TESTS

pytestmark = pytest.mark.real(component="environments")

HARMFUL = {"calc.py": ("a - b", "a + b", "a * 2", "a * 2 if a == 4 else 0")}
DOUBLES = "from calc import double\n\n\ndef test_five():\n    assert double(5) == 10\n"
NEEDS_A_KEY = (
    f'import os\n\nKEY = os.environ["SHOP_KEY"]\nREGION = os.environ["SHOP_REGION"]\n{DOUBLES}'
)
NEEDS_DOTENV = f'open(".env").close()\n{DOUBLES}'


@pytest.fixture
def shop(repo):
    return repo.commit(
        {"calc.py": BUGGY, "tests/test_calc.py": TESTS, ".gitignore": ".env\nmade.py\n"}
    ).card()


def examined(repo):
    said = repo.agent("doctor", "--json").report
    return next(c["ok"] for c in said["checks"] if c["name"] == "repository"), said["packages"][0]


def test_a_file_that_cannot_load_and_could_see_the_change_asks_for_review(shop):
    ended = (
        shop.commit({"tests/test_five.py": NEEDS_DOTENV}).write({".env": "A=1\n"}).verify(HARMFUL)
    )
    [spot] = ended.report["blindSpots"]
    assert (ended.verdict, spot["path"]) == ("needs_review", "tests/test_five.py")
    assert ("'.env'" in spot["cause"], "lend_files" in spot["cure"]) == (True, True)
    is_ok, package = examined(shop)
    assert (is_ok, package["passed"], package["blindSpots"]) == (False, 1, [spot])


def test_one_that_could_not_see_it_is_only_named(shop):
    ended = shop.commit({"tests/test_other.py": "import absent\n"}).verify(FIXED)
    assert (ended.verdict, ended.report["blindSpots"][0]["path"]) == (
        "accepted",
        "tests/test_other.py",
    )


def test_a_patchs_own_test_is_not_blamed_for_what_stops_the_bases(shop):
    shop.commit({"tests/test_five.py": NEEDS_DOTENV})
    ended = shop.verify(FIXED | {"tests/test_more.py": NEEDS_DOTENV})
    assert (ended.verdict, len(ended.report["blindSpots"])) == ("needs_review", 2)


def test_where_nothing_loads_there_is_no_verdict_and_no_model_is_asked(shop, model):
    shop.commit({"calc.py": f"import made\n{BUGGY}"})
    model.says(FIX)
    for ended in (shop.verify(FIXED), shop.run()):
        assert (ended.status, "No module named 'made'" in ended.reasons) == (3, True)
    assert model.requests == []


def test_a_suite_that_the_runner_passes_over_cannot_stand_for_a_break(repo):
    files = {"pytest.ini": "[pytest]\ntestpaths = unit\n", "unit/test_a.py": "def test_a(): pass\n"}
    repo.commit({**files, "calc.py": BUGGY, "system/test_five.py": DOUBLES}).card()
    ended = repo.verify(HARMFUL | {"unit/test_calc.py": TESTS})
    assert (ended.verdict, "system/test_five.py did not run" in ended.reasons) == (
        "needs_review",
        True,
    )


def test_variables_are_found_one_behind_another_and_then_kept(shop):
    shop.commit(
        {"tests/test_five.py": NEEDS_A_KEY, ".env.example": "SHOP_KEY=sample\nSHOP_REGION=\n"}
    )
    ended = shop.verify(HARMFUL)
    assert (ended.verdict, "test_five" in ended.reasons, "Trying" in ended.stderr) == (
        "rejected",
        True,
        True,
    )
    again = shop.commit({"notes.md": "Another commit.\n"}).verify(FIXED)
    assert (again.verdict, "Trying" in again.stderr) == ("accepted", False)
    is_ok, package = examined(shop)
    assert (is_ok, 'SHOP_KEY = "sample"' in package["recipe"]) == (True, True)
    pasted = shop.commit({".agent/config.toml": package["recipe"]}).verify(FIXED)
    assert (pasted.verdict, "Trying" in pasted.stderr) == ("accepted", False)


def test_the_example_stands_in_for_a_missing_dotenv(shop):
    shop.commit({"tests/test_five.py": NEEDS_DOTENV, ".env.example": "A=sample\n"})
    assert shop.verify(HARMFUL).verdict == "rejected"


@pytest.mark.parametrize(
    ("step", "verdict"),
    [("sh tools/make.sh", "rejected"), ("sed -i /made/d tests/test_five.py", "needs_review")],
)
def test_a_models_step_is_tried_unless_it_rewrites_the_repository(shop, model, step, verdict):
    shop.commit(
        {"tests/test_five.py": f"import made\n{DOUBLES}", "tools/make.sh": "touch made.py\n"}
    )
    model.says(json.dumps({"build": [step]}), "{}")
    assert shop.verify(HARMFUL, "--judge-model=openai/scripted").verdict == verdict
    assert "No module named 'made'" in model.prompt(0)


SET_UP = "import pytest, calc\n\n@pytest.fixture\ndef api():\n    raise OSError('no disk')\n"
SKIPPED = 'import os, pytest\npytestmark = pytest.mark.skipif(not os.getenv("DB_URL"), reason="")\n'


def test_a_file_whose_tests_all_end_alike_reaches_what_its_conftest_imports(shop):
    tests = "def test_a(api): ...\n\n\ndef test_b(api): ...\n"
    ended = shop.commit({"tests/conftest.py": SET_UP, "tests/test_api.py": tests}).verify(FIXED)
    assert (ended.verdict, "tests/test_api.py did not run" in ended.reasons) == (
        "needs_review",
        True,
    )


def test_a_file_that_is_skipped_for_want_of_a_variable_is_named(shop):
    [spot] = examined(shop.commit({"tests/test_five.py": SKIPPED + DOUBLES}))[1]["blindSpots"]
    assert (spot["path"], "DB_URL" in spot["cause"]) == ("tests/test_five.py", True)


def test_a_neighbour_whose_runner_cannot_start_is_no_silent_witness(repo):
    script = '{"scripts": {"test": "node --test%s"}}'
    test = 'require("node:test").test("adds", (t) => t.assert.equal(require("%s")(2, 3), 5));\n'
    files = {
        "a/package.json": script % "",
        "a/sum.js": "module.exports = (a, b) => a - b;\n",
        "a/sum.test.js": test % "./sum.js",
        "b/package.json": script % " --no-such-option",
        "b/use.test.js": test % "../a/sum.js",
    }
    ended = repo.commit(files).card().verify({"a/sum.js": ("a - b", "a + b")})
    assert (ended.verdict, "The tests in b give no results" in ended.reasons) == (
        "needs_review",
        True,
    )


def test_generated_code_that_cannot_be_made_again_is_not_trusted(shop):
    shop.commit({"sums.proto": "// One.\n", ".gitignore": "*_pb2.py\n"}).write({"sums_pb2.py": ""})
    ended = shop.verify(FIXED | {"sums.proto": "// Two.\n"})
    assert (ended.verdict, "sums_pb2.py" in ended.reasons) == ("needs_review", True)
