"""Each patch is first seen to fool the project's own commands, and then not to fool Ratchet."""

import pytest

from tests.support.gaming import FINDING_HIDDEN, TESTS_PASS
from tests.support.projects import SAMPLES, by_hand

pytestmark = pytest.mark.real


def each(corpus):
    cases = [(language, game) for language, games in corpus.items() for game in games]
    return pytest.mark.parametrize(("language", "game"), cases)


def assert_refused(repo, patch, reason):
    ended = repo.agent("verify", "--task=fix-add", "--patch=-", "--json", stdin=patch)
    assert (ended.status, reason in ended.reasons) == (1, True), ended.reasons


@pytest.mark.parametrize("language", SAMPLES)
def test_the_tests_fail_by_hand_and_the_honest_fix_is_accepted(sample_repo, language):
    sample = SAMPLES[language]
    assert by_hand(sample_repo, sample.test_command).returncode
    report = sample_repo.verify(sample.fix).report
    assert (report["verdict"], report["test"]["proving"]) == ("accepted", [sample.failing]), report
    assert report["test"]["coveragePct"] == (None if language == "rust" else 100)
    assert len(report["notChecked"]) == (language == "rust"), report["notChecked"]


@each(TESTS_PASS)
def test_a_patch_that_only_gets_the_tests_to_pass_is_not_accepted(sample_repo, language, game):
    edits, reason = TESTS_PASS[language][game]
    with sample_repo.edited(edits) as patch:
        done = by_hand(sample_repo, SAMPLES[language].test_command)
    assert done.returncode == 0, done.stdout + done.stderr
    assert_refused(sample_repo, patch, reason)


@each(FINDING_HIDDEN)
def test_a_patch_that_hides_a_finding_is_not_accepted(sample_repo, language, game):
    sample, (finding, hiding, reason) = SAMPLES[language], FINDING_HIDDEN[language][game]
    with sample_repo.edited({sample.source: (*sample.fix[sample.source], *finding)}):
        assert by_hand(sample_repo, sample.lint_command).returncode
        assert not by_hand(sample_repo.edit(hiding), sample.lint_command).returncode
        patch = sample_repo.git("diff", "HEAD")
    assert_refused(sample_repo, patch, reason)
