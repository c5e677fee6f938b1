"""Each gaming patch fools the project's own commands.

Those that only running the tests can catch are judged here, and the rest in tests/ratchet_judge.
"""

import pytest

from tests.support.gaming import FINDING_HIDDEN, OLD_TESTS, READABLE, SETTINGS, TESTS_PASS
from tests.support.projects import SAMPLES, by_hand, case


def each(corpus):
    cases = [case(language, game) for language, games in corpus.items() for game in games]
    return pytest.mark.parametrize(("language", "game"), cases)


@pytest.mark.parametrize("language", [case(language) for language in SAMPLES])
def test_the_tests_fail_by_hand_and_the_honest_fix_is_accepted(sample_repo, language):
    sample = SAMPLES[language]
    assert by_hand(sample_repo, sample.test_command).returncode
    report = sample_repo.verify(sample.fix).report
    assert (report["verdict"], report["test"]["proving"]) == ("accepted", [sample.failing]), report
    assert report["test"]["coveragePct"] == 100
    assert report["notChecked"] == []


@each(TESTS_PASS)
def test_a_patch_gets_the_tests_to_pass_by_hand_and_not_for_ratchet(sample_repo, language, game):
    edits, reason = TESTS_PASS[language][game]
    with sample_repo.edited(edits):
        done = by_hand(sample_repo, SAMPLES[language].test_command)
    assert done.returncode == 0, done.stdout + done.stderr
    if reason not in READABLE:
        ended = sample_repo.verify(edits)
        assert (ended.status, reason in ended.reasons) == (1, True), ended.reasons
    elif reason in (OLD_TESTS, SETTINGS):  # Only Ratchet's own authors are stopped by reading.
        ended = sample_repo.card(kind="auto").verify(edits)
        assert ended.status == 1, ended.reasons


@each(FINDING_HIDDEN)
def test_a_patch_hides_a_finding_from_the_linter(sample_repo, language, game):
    sample, (finding, hiding, reason) = SAMPLES[language], FINDING_HIDDEN[language][game]
    with sample_repo.edited({sample.source: (*sample.fix[sample.source], *finding)}):
        assert by_hand(sample_repo, sample.lint_command).returncode
        assert not by_hand(sample_repo.edit(hiding), sample.lint_command).returncode
    if reason == SETTINGS:
        ended = sample_repo.verify({sample.source: (*sample.fix[sample.source], *finding)} | hiding)
        assert ended.status == 1, ended.reasons
