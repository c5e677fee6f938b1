"""What `agent setup` saves and makes, and what it refuses. tests/real/n8n runs the whole of it."""

import shlex

import pytest

from ratchet.service.credentials import credential, given_secret
from ratchet.settings.load import load_settings
from ratchet_cli.setup.files import save_secrets, save_settings
from ratchet_cli.setup.forge import Repository
from ratchet_cli.setup.units import save_units
from ratchet_cli.setup.webhooks import make_webhooks, move_webhooks
from ratchet_dispatch.app import LABEL_MEANINGS
from tests.support.github_app import APP_ID, GitHubWithApp
from tests.support.repository import agent

CONFIG = """# Ours.
Repositories = [
  "octo/shop",  # The till.
]
publicUrl = "https://old.invalid"  # Behind the proxy.

[glossary]
order = ["basket"]
"""


@pytest.fixture
def github(tmp_path, monkeypatch, dead_url):
    with GitHubWithApp(tmp_path / "shop.git") as github:
        monkeypatch.setenv("AGENT_FORGE_API_URL", github.api_url)
        monkeypatch.setenv("AGENT_GITHUB_APP_ID", str(APP_ID))
        monkeypatch.setenv("AGENT_GITHUB_APP_KEY", github.key)
        monkeypatch.setenv("AGENT_N8N_URL", dead_url)
        monkeypatch.setenv("AGENT_DISPATCH_URL", dead_url)
        yield github


def test_the_settings_file_keeps_what_the_user_wrote(home):
    home.mkdir()
    (home / "config.toml").write_text(CONFIG)
    flags = {
        "repositories": ["octo/shop", "octo/till"],
        "public_url": "https://new.invalid",
        "github_app_id": "7",
    }
    wanted = load_settings(flags)
    assert [save_settings(wanted, flags), save_settings(wanted, flags)] == [True, False]
    assert load_settings() == wanted
    saved = (home / "config.toml").read_text()
    assert [line for line in CONFIG.replace("old.", "new.").split("\n") if line not in saved] == []


def test_a_kept_token_is_private_and_serves_until_another_is_given(home, monkeypatch):
    monkeypatch.setenv("AGENT_GIT_TOKEN", "first-token")
    assert [save_secrets(), save_secrets()] == [True, False]
    monkeypatch.setenv("AGENT_GIT_TOKEN", "second-token")
    assert save_secrets()
    monkeypatch.delenv("AGENT_GIT_TOKEN")
    assert given_secret("git_token") == "second-token"
    assert [path for path in (home, *home.rglob("*")) if path.stat().st_mode & 0o077] == []


def test_a_unit_holds_settings_as_text_and_no_token(monkeypatch):
    monkeypatch.setenv("AGENT_FORGE_TOKEN", "forge-token")
    monkeypatch.setenv("N8N_USER_FOLDER", '/srv/"our" 100%')
    services, n8n = (unit.read_text() for unit in save_units("/opt/n8n"))
    assert "forge-token" not in services + n8n
    assert 'Environment=N8N_USER_FOLDER=/srv/"our" 100%%' in shlex.split(n8n, comments=True)


def test_labels_are_made_once_however_many_there_are(github):
    github.labels = [*({"name": f"area-{n}"} for n in range(120)), {"name": "Agent:Run"}]
    repository = Repository.of(github.repository, load_settings())
    assert repository.make_labels() == [name for name in LABEL_MEANINGS if name != "agent:run"]
    assert repository.make_labels() == []


def test_webhooks_are_mended_and_moved_and_others_left_alone(github):
    theirs = {"active": True, "events": ["push"], "config": {"url": "https://ci.invalid"}}
    by_hand = {"url": "https://old.invalid/webhook/ratchet-run", "content_type": "json"}
    github.hooks = {1: dict(theirs), 2: theirs | {"events": ["pull_request"], "config": by_hand}}
    repository = Repository.of(github.repository, load_settings())
    assert len(make_webhooks(repository, "https://old.invalid")) == 3
    move_webhooks(repository, "https://old.invalid", "https://new.invalid")
    assert make_webhooks(repository, "https://new.invalid") == []
    assert (len(github.hooks), github.hooks[1]) == (4, theirs)
    assert "issue_comment" in github.hooks[2]["events"]
    assert github.hooks[2]["config"]["secret"] == credential("webhook_secret")


@pytest.mark.parametrize(
    ("words", "status", "advice"),
    [
        ("", 2, "Name a repository"),
        ("shop", 2, "not of the form owner/name"),
        ("octo/till", 2, "not installed on octo/till"),
        ("octo/shop --github-app-id 5", 2, "AGENT_GITHUB_APP_ID would overrule"),
        ("octo/shop --slack-channel C0TEAM", 2, "Set AGENT_SLACK_TOKEN"),
        ("octo/shop --no-files", 2, "as variables"),
        ("octo/shop --n8n absent", 3, "needs Node.js 24"),
    ],
)
def test_a_slip_is_named_and_nothing_is_saved(github, home, words, status, advice):
    ended = agent("setup", *words.split())
    assert (ended.status, advice in ended.stderr) == (status, True), ended.stderr
    assert not (home / "config.toml").exists() and not (home / "secrets").exists()
