"""What runs and threads left in a repository."""

from tests.released.support.documents import json_lines, read_json
from tests.released.support.installation import ONWARDS
from tests.released.support.losses import losses, missing_fields


def test_a_recording_replays_into_a_folder_that_has_all_that_the_old_one_had(upgraded):
    repo = upgraded.repo
    was = min(repo.path.glob(".agent/artifacts/fix-add/*"))
    ended = repo.agent("replay", was.name, "--json")
    assert (ended.status, ended.report["result"], upgraded.model.requests) == (0, [], [])
    now = repo.path / ended.report["report"]["artifactsDir"]
    assert {file.name for file in was.iterdir()} <= {file.name for file in now.iterdir()}
    for name in ("card.json", "coverage.json"):
        assert losses(read_json(was / name), read_json(now / name), name) == []
    for name in ("report.json", "manifest.json"):
        assert missing_fields(read_json(was / name), read_json(now / name), name) == []
    events = (json_lines((folder / "events.jsonl").read_text()) for folder in (was, now))
    assert missing_fields(*events) == []


def test_an_accepted_patch_is_applied(upgraded):
    assert upgraded.repo.agent("apply", "fix-add", "--json").report["changedFiles"] == ["calc.py"]
    assert "a + b" in (upgraded.repo.path / "calc.py").read_text()


def test_a_rejected_run_is_continued_from_its_best_attempt(upgraded):
    upgraded.model.says(ONWARDS)
    ended = upgraded.repo.agent("fix", "--task=second-try", "--budget=1", "--json")
    assert ended.verdict == "accepted"


def test_a_thread_that_was_built_is_not_built_again(upgraded):
    """Its state holds a digest of its card, which a new field's default must not change."""
    upgraded.model.says("Nothing should be asked.")
    assert losses(upgraded.kept("threads"), upgraded.repo.agent("threads", "--json").report) == []
    assert upgraded.model.requests == []
