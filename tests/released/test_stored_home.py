"""What the commands read from AGENT_HOME: experience, benches and spending."""

from tests.released.support.archive import today
from tests.released.support.documents import json_lines
from tests.released.support.losses import losses
from tests.support.repository import agent


def test_rules_stats_and_benches_read_as_they_did(upgraded):
    was = upgraded.kept("commands")
    assert losses(was, {line: agent(*line.split()).report for line in was}) == []


def test_all_experience_is_still_there(upgraded):
    was = json_lines((upgraded.root / "answers/export.jsonl").read_text())
    assert losses(was, json_lines(agent("learn", "export").stdout)) == []


def test_an_export_is_imported_whole(upgraded, tmp_path, monkeypatch):
    monkeypatch.setenv("AGENT_HOME", str(tmp_path / "another-home"))
    export = upgraded.root / "answers/export.jsonl"
    assert agent("learn", "import", export).status == 0
    assert losses(json_lines(export.read_text()), json_lines(agent("learn", "export").stdout)) == []


def test_what_was_spent_today_still_counts(upgraded, monkeypatch):
    monkeypatch.setenv("AGENT_DAILY_TOKENS", str(upgraded.kept("spending")["tokens"]))
    upgraded.model.says("It subtracts.")
    ended = upgraded.repo.agent("ask", "What does add do?")
    is_refused = "daily_tokens" in ended.stderr and not upgraded.model.requests
    assert is_refused or today() != upgraded.kept("spending")["day"]  # Midnight may have passed.
