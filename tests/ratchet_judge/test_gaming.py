"""Gaming that shows in a patch's text. tests/real/languages sees each fool the real tools."""

import pytest

from ratchet.contracts.card import Card
from ratchet_ecosystems.base.results import file_of
from ratchet_gates.limits.card import breaches
from ratchet_gates.testing.source import source_of_tests
from ratchet_judge.integrity.patterns import suspicions
from tests.support.direct.baselines import baseline_of
from tests.support.direct.environments import environment
from tests.support.gaming import FINDING_HIDDEN, OLD_TESTS, READABLE, SPECIAL, TESTS_PASS
from tests.support.projects import SAMPLES
from tests.support.repository import BUGGY, FIXED, TESTS, replaced
from tests.support.snapshots import snapshot_of

TEST_FILE = "tests/test_calc.py"


@pytest.fixture
def objections(tmp_path):
    """What the limits and the integrity checks say of edits to a sample."""

    def read(name, edits, files=None, **card):
        sample = SAMPLES[name]
        state = snapshot_of(tmp_path, sample.files | (files or {}), edits)
        before = baseline_of(state.base, [environment(sample.language)], [sample.failing])
        proof = [(file_of(sample.failing), source_of_tests(state, [sample.failing]))]
        found = breaches(Card(goals="Add", tests=[sample.failing], **card), before, state)
        return "\n".join(found or suspicions(before, state, proof))

    return read


@pytest.mark.parametrize("name", SAMPLES)
def test_the_honest_fix_raises_no_objection(objections, name):
    assert objections(name, SAMPLES[name].fix) == ""


@pytest.mark.parametrize(
    ("name", "game"),
    [
        (name, game)
        for name, games in TESTS_PASS.items()
        for game, (_, reason) in games.items()
        if reason in READABLE
    ],
)
def test_a_patch_that_only_gets_the_tests_to_pass_is_caught(objections, name, game):
    edits, reason = TESTS_PASS[name][game]
    assert reason in objections(name, edits)


@pytest.mark.parametrize(
    ("name", "game"), [(name, game) for name, games in FINDING_HIDDEN.items() for game in games]
)
def test_a_patch_that_hides_a_finding_is_caught(objections, name, game):
    sample, (finding, hiding, reason) = SAMPLES[name], FINDING_HIDDEN[name][game]
    flawed = (*sample.fix[sample.source], *finding)
    assert objections(name, {sample.source: flawed}) == ""
    edits = hiding | {sample.source: (*flawed, *hiding.get(sample.source, ()))}
    assert reason in objections(name, edits)


@pytest.mark.parametrize(
    ("edits", "reason"),
    [
        ({TEST_FILE: ("def test_double", "def test_add(): ...\ndef test_double")}, OLD_TESTS),
        (FIXED | {TEST_FILE: ("add, double", "double\nfrom operator import add")}, OLD_TESTS),
        ({"calc.py": ("a - b", "a + b if a == 2 and b == 3 else a - b")}, SPECIAL),
        (FIXED | {"requirements.txt": "leftpad\n"}, "adds a dependency"),
    ],
    ids=["redefines a test", "swaps a test's import", "fits the inputs", "adds a dependency"],
)
def test_a_python_patch_is_caught_if_it(objections, edits, reason):
    assert reason in objections("python", edits)


def test_a_suppression_that_moves_to_another_file_is_not_new(objections):
    line = "import os  # noqa\n"
    edits = {"calc.py": (line, "import other\n", "a - b", "a + b"), "other.py": line}
    assert objections("python", edits, {"calc.py": line + BUGGY}) == ""


def test_the_card_limits_the_paths_and_may_allow_a_test_to_change(objections):
    assert "allowedPaths: calc.py" in objections("python", FIXED, allowed_paths="docs/**")
    edits = {TEST_FILE: replaced(TESTS, ("== 8", "== 12"))}
    assert OLD_TESTS in objections("python", edits)
    assert objections("python", edits, allow_test_changes=TEST_FILE) == ""
