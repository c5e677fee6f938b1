"""Git with the git token or the GitHub App's, which is in no command line and no sandbox."""

import base64
from collections.abc import Mapping
from pathlib import Path

from ratchet.contracts.runs import Remote
from ratchet.errors import EnvironmentFault, InputError
from ratchet.git.command import Git, GitError
from ratchet.redaction import keep_secret
from ratchet.service.credentials import given_secret
from ratchet.settings.load import load_settings

CANNOT_PUSH = (
    "AGENT_GIT_TOKEN needs write access to the branch, or the GitHub App needs Contents: write."
)


def with_access(url: str, repo: Path) -> Git:
    """An App's token expires, so a long job asks again before each push."""
    env = {"GIT_ALLOW_PROTOCOL": "http:https:file"}
    if token := _token_for(url):
        login = keep_secret(base64.b64encode(f"x-access-token:{token}".encode()).decode())
        env |= {
            "GIT_CONFIG_COUNT": "1",
            "GIT_CONFIG_KEY_0": f"http.{url}.extraHeader",
            "GIT_CONFIG_VALUE_0": f"Authorization: Basic {login}",
        }
    return Git(repo, env)


def _token_for(url: str) -> str:
    settings = load_settings()
    if settings.github_app_id:
        from ratchet.git.github_app import GitHubApp, repository_at  # Its libraries load slowly.

        app = GitHubApp.of(settings)
        if repository := repository_at(url, app.api_url):
            return app.token_for(repository)
    return given_secret("git_token")


def fetch(url: str, refs: Mapping[str, str], repo: Path) -> Git:
    """A bare repository with the remote's refs, as branches named by the keys."""
    repo.mkdir(parents=True, exist_ok=True)
    git = with_access(url, repo)
    git.raw("init", "--bare", "--template=")
    wanted = (f"+{ref}:refs/heads/{name}" for name, ref in refs.items())
    try:
        git.raw("fetch", "--quiet", "--no-tags", "--prune", "--", url, *wanted)
    except GitError as error:
        raise EnvironmentFault(
            f"Cannot fetch {url}. A private repository needs AGENT_GIT_TOKEN or a GitHub App. "
            f"{error}"
        ) from error
    return git


def fetch_pull(remote: Remote, repo: Path) -> Git:
    """With the branches `head` and `trusted`. One job sees the branches at one moment."""
    if repo.is_dir() and Git(repo).succeeds("merge-base", "trusted", remote.commit):
        return Git(repo)
    git = fetch(remote.url, {"head": remote.ref, "trusted": remote.trusted_ref}, repo)
    if not git.succeeds("cat-file", "-e", f"{remote.commit}^{{commit}}"):
        raise InputError(f"Commit {remote.commit[:10]} is no longer on the pull request's branch.")
    return git
