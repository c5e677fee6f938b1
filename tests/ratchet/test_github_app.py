"""Git as a GitHub App, against a stand-in that checks the App's signature and expires tokens."""

import pytest

from ratchet.contracts.chores import BranchRequest, Pushed
from ratchet.errors import EnvironmentFault, InputError
from ratchet.git.github_app import GitHubApp, repository_at
from ratchet.git.remotes import fetch, with_access
from ratchet.settings.load import load_settings
from ratchet_upkeep.threads.branches import Branches
from ratchet_workspace.mirrors import open_place
from tests.support.github_app import APP_ID, GitHubWithApp, private_key

MAIN = {"tip": "refs/heads/main"}


@pytest.fixture
def github(tmp_path, calc, monkeypatch):
    with GitHubWithApp(tmp_path / "shop.git") as github:
        calc.git("push", github.remote, "HEAD:refs/heads/main")
        monkeypatch.setenv("AGENT_FORGE_API_URL", github.api_url)
        monkeypatch.setenv("AGENT_GITHUB_APP_ID", str(APP_ID))
        monkeypatch.setenv("AGENT_GITHUB_APP_KEY", github.key)
        yield github


def test_one_token_for_one_repository_serves_a_fetch_and_a_push(github, tmp_path):
    tip = fetch(github.clone_url, MAIN, tmp_path / "copy").text("rev-parse", "tip")
    git = with_access(github.clone_url, tmp_path / "copy")
    git.raw("push", github.clone_url, "tip:refs/heads/other")
    assert tip in git.text("ls-remote", github.clone_url, "other")
    assert github.scopes == [["shop"]]


def test_a_token_is_renewed_before_it_expires(github, tmp_path):
    github.lifetime = 600
    fetch(github.clone_url, MAIN, tmp_path / "copy")
    github.expire_tokens()
    fetch(github.clone_url, MAIN, tmp_path / "copy")
    assert len(github.tokens) == 2


def test_another_server_gets_no_token(github, tmp_path):
    with GitHubWithApp(tmp_path / "other.git") as other:
        other.tokens = github.tokens
        with pytest.raises(EnvironmentFault, match="403"):
            fetch(other.clone_url, MAIN, tmp_path / "copy")
    assert github.tokens == {}


@pytest.mark.parametrize(
    ("url", "api", "found"),
    [
        ("https://github.com/octo/shop.js.git", "https://api.github.com", "octo/shop.js"),
        ("https://octo.ghe.com/octo/shop", "https://api.octo.ghe.com", "octo/shop"),
        ("https://api.example/octo/shop.git", "https://api.example/api/v3", "octo/shop"),
        ("http://github.com/octo/shop.git", "https://api.github.com", None),
        ("https://github.com.example/octo/shop.git", "https://api.github.com", None),
        ("https://github.com@example/octo/shop.git", "https://api.github.com", None),
    ],
)
def test_the_forges_own_repositories_are_told_from_others(url, api, found):
    assert repository_at(url, api) == found


@pytest.mark.parametrize(
    ("key", "repositories", "advice"),
    [
        (lambda _: "", ["octo/shop"], "Set AGENT_GITHUB_APP_KEY_FILE"),
        (lambda _: "private-key.pem", ["octo/shop"], "not an RSA private key"),
        (lambda _: private_key(), ["octo/shop"], "refuses the key of App 4242"),
        (str, ["octo/shop", "octo/till"], "not installed on octo/till"),
        (str, ["octo/shop", "other/shop"], "octo/shop and other/shop are in different"),
    ],
)
def test_what_is_wrong_with_the_app_is_named(github, monkeypatch, key, repositories, advice):
    github.installations["other/shop"] = 8
    monkeypatch.setenv("AGENT_GITHUB_APP_KEY", key(github.key))
    with pytest.raises(InputError, match=advice):
        GitHubApp.of(load_settings()).installation_of(repositories)


def test_a_thread_that_outlasts_its_token_still_pushes(github):
    github.lifetime = 600
    pushed = Pushed(url=github.clone_url, branch="main", default_branch="main")
    place = open_place(BranchRequest(pushed=pushed))
    github.expire_tokens()
    assert Branches(place).point("agent/late", place.head)
    assert github._git("rev-parse", "agent/late") == place.head
