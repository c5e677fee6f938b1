"""Turns a request into what a job works from: two commits, a card and settings."""

from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from ratchet.cards import SUFFIXES, TASKS_DIR, parse_card, slug_for
from ratchet.contracts.card import Card
from ratchet.contracts.runs import Remote, TaskRequest
from ratchet.errors import InputError, did_you_mean
from ratchet.git.command import Git, GitError, head_commit, repository_root
from ratchet.git.remotes import fetch_pull
from ratchet.settings.load import REPO_CONFIG, Settings, agent_home, checkout_config, load_settings
from ratchet.text import decode_saved
from ratchet_repo.projects.changes import ecosystem_of
from ratchet_repo.projects.file_roles import is_configuration
from ratchet_workspace.named_tests import with_ids_from_root

ARTIFACTS_DIR = ".agent/artifacts"


@dataclass(frozen=True)
class Task:
    """A card, the commit that it starts from, and the settings that bind it."""

    repo: Path  # The user's checkout, or our own fetch of a pull request.
    is_checkout: bool
    commit: str
    card: Card
    slug: str
    settings: Settings
    artifacts: Path  # The folder for all of this repository's runs.
    trusted_config: dict[str, bytes | None] = field(default_factory=dict)
    # The manifests and locks of a pull request that changes its dependencies.
    declared: dict[str, bytes | None] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    url: str = ""  # A pull request's repository.


def open_task(
    request: TaskRequest, folder: Path, trusts_checkout: bool = True, patch: bytes = b""
) -> Task:
    """Whoever wrote a patch may have had the checkout, and so the policy, in their hands."""
    if request.remote:
        return _from_pull_request(request, request.remote, folder / "fetched")
    assert request.repo and request.card
    repo, notes = repository_root(Path(request.repo)), []
    commit, config = request.base or head_commit(repo), checkout_config(repo)
    if request.base and not Git(repo).succeeds("cat-file", "-e", f"{commit}^{{commit}}"):
        raise InputError(f"{repo} has no commit {commit[:10]}.")
    committed = Git(repo).file_at(commit, REPO_CONFIG)
    is_the_patchs = f"\n+++ b/{REPO_CONFIG}".encode() in patch
    is_other = (committed or b"").split() != (config or b"").split()
    if not trusts_checkout and is_other and (committed or is_the_patchs):
        config = committed
        notes.append(f"{REPO_CONFIG} differs from the base's, so the base's settings were used.")
    return Task(
        repo=repo,
        is_checkout=True,
        commit=commit,
        card=with_ids_from_root(request.card, repo, Path(request.repo)),
        slug=request.slug or slug_for(request.card.title),
        settings=load_settings(request.settings, config),
        artifacts=repo / ARTIFACTS_DIR,
        notes=tuple(notes),
    )


def _from_pull_request(request: TaskRequest, remote: Remote, repo: Path) -> Task:
    git, notes = fetch_pull(remote, repo), []
    card, slug = card_of_pull(request, git, remote.commit)
    origin = "a fork" if remote.fork else "someone without write access"
    if remote.is_foreign and card.allow_test_changes:
        card = card.model_copy(update={"allow_test_changes": ()})
        notes.append(f"allowTestChanges was ignored, because the card comes from {origin}.")
    if remote.is_foreign and card.allow_dependencies:
        card = card.model_copy(update={"allow_dependencies": False})
        notes.append(f"allowDependencies was ignored, because the card comes from {origin}.")
    is_related = git.succeeds("merge-base", "trusted", remote.commit)
    parting = merge_base_of_pull(git, remote.commit) if is_related else "trusted"
    own = _differing(git, parting, remote.commit)
    # A commit of the target branch's own history is trusted as it is.
    differing = _differing(git, "trusted", remote.commit) if own else []
    config = filter(is_configuration, differing)
    manifests = filter(ecosystem_of, differing if any(map(ecosystem_of, own)) else ())
    return Task(
        repo=repo,
        is_checkout=False,
        commit=remote.commit,
        card=card,
        slug=slug,
        settings=load_settings(request.settings, git.file_at("trusted", REPO_CONFIG)),
        artifacts=agent_home() / "artifacts",
        trusted_config={path: git.file_at("trusted", path) for path in config},
        declared={path: git.file_at(remote.commit, path) for path in manifests},
        notes=tuple(notes),
        url=remote.url,
    )


def card_of_pull(request: TaskRequest, git: Git, commit: str) -> tuple[Card, str]:
    """The request's card, or else the commit's, with its slug."""
    if request.card:
        return request.card, request.slug or slug_for(request.card.title)
    path = _named_card(git, commit, request.slug) if request.slug else _changed_card(git, commit)
    text = decode_saved(git.file_at(commit, path) or b"", path)
    return parse_card(text, path), slug_for(PurePosixPath(path).stem)


def merge_base_of_pull(git: Git, commit: str) -> str:
    try:
        return git.text("merge-base", "trusted", commit)
    except GitError:
        raise InputError(f"Commit {commit[:10]} shares no history with its target.") from None


def _differing(git: Git, old: str, new: str) -> list[str]:
    return git.records("diff-tree", "-r", "--name-only", old, new)


def _named_card(git: Git, commit: str, slug: str) -> str:
    files = git.records("ls-tree", "--name-only", commit, "--", f"{TASKS_DIR}/")
    stems = {path: PurePosixPath(path).stem for path in files if path.lower().endswith(SUFFIXES)}
    cards = [path for path, stem in stems.items() if slug in (stem, slug_for(stem))]
    if len(cards) > 1:
        raise InputError(f'"{slug}" is ambiguous: there are {" and ".join(cards)}. Keep one.')
    if not cards:
        hint = did_you_mean(slug, stems.values())
        raise InputError(f'There is no card "{slug}" in {TASKS_DIR} at {commit[:10]}.{hint}')
    return cards[0]


def _changed_card(git: Git, commit: str) -> str:
    options = ("--name-only", "--diff-filter=d", "--no-ext-diff")
    changed = git.records("diff", *options, f"trusted...{commit}", "--", TASKS_DIR)
    cards = [path for path in changed if path.lower().endswith(SUFFIXES)]
    if len(cards) != 1:
        raise InputError(
            f"The pull request needs one card, and changes {len(cards)} in {TASKS_DIR}. "
            'Add one there, or put one with "goals" in a fenced block in the description.'
        )
    return cards[0]
