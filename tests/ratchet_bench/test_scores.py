"""The bench's intervals, its stored form, and what it refuses."""

import shutil
from pathlib import Path

import pytest

from ratchet_bench import scores
from tests.support.repository import agent


def ends(estimate):
    return round(estimate.low, 3), round(estimate.high, 3)


def test_a_shares_interval_agrees_with_newcombes_published_examples():
    assert ends(scores.share(81, 263)) == (0.255, 0.366)
    assert ends(scores.share(0, 20)) == (0, 0.161)


def test_only_a_lead_in_many_tasks_is_clear():
    assert scores.paired_share([1, 0, 0]).low < 0 < scores.paired_share([1] * 8 + [0] * 4).low
    assert scores.paired_share([0] * 12).high > 0
    assert scores.resampled_mean([5, -4, 3, -5]).high > 0 > scores.resampled_mean([-4, -5]).high


def test_the_first_format_opens(home):
    shutil.copytree(Path(__file__).with_name("benches"), home / "benches")
    shown = agent("bench", "show", "version-1")
    assert (shown.status, "1 of 1" in shown.stdout) == (0, True)
    assert "version-1" in agent("bench", "show").stdout
    file = home / "benches/version-1/bench.json"
    file.write_text(file.read_text().replace('"schemaVersion": 1', '"schemaVersion": 2'))
    assert "from a later Ratchet" in agent("bench", "show", "version-1").stderr


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ([], "Choose --suite from real-bugs"),
        (["--suite=trick"], 'Did you mean "tricks"?'),
        (["--suite="], "--suite"),
        (["--suite=tricks", "--limit=0"], "--limit"),
        (["--suite=tricks", "--name=../out"], "--name"),
        (["--suite=tricks", "--models=nobody"], 'Unknown model "nobody"'),
        (["--suite=swe-bench"], "go together"),
        (["--suite=swe-bench", "--instances={repo}/tests/test_it.py"], "is empty"),
        (["--suite=cards", "--hidden=/nowhere"], "/nowhere is not a folder"),
        (["--suite=cards", "--hidden={repo}/tests"], "Move it out of the repository"),
        (["--resume=none"], 'There is no bench "none"'),
        (["--resume=none", "--budget=1"], "takes no other flag"),
    ],
)
def test_bad_input_is_refused_by_its_cause(repo, model, flags, cause):
    repo.commit({"tests/test_it.py": ""}).card()
    ended = repo.agent("bench", *(flag.format(repo=repo.path) for flag in flags))
    assert (ended.status, cause in ended.stderr, model.requests) == (2, True, []), ended.stderr
