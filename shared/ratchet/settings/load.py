"""Settings: flags, then AGENT_* variables, then the repository's file, then the user's."""

import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, ConfigDict, Field, JsonValue

from ratchet.contracts.card import Mantra, as_word
from ratchet.errors import InputError
from ratchet.settings.authors import OWN_AUTHORS, AuthorNames, OutsideAgent, OutsideName
from ratchet.settings.docs import DocsSettings
from ratchet.settings.learning import LearningSettings
from ratchet.settings.overrides import OwnPatcher, Package
from ratchet.settings.security import SecuritySettings
from ratchet.settings.types import (
    BucketUrl,
    Count,
    Dollars,
    ImportRule,
    Names,
    RepositoryMaySet,
    RepositoryName,
    SandboxName,
    Seconds,
    SlackMember,
    Url,
    as_names,
    is_open_to_repositories,
    lower,
    not_a_flag,
)
from ratchet.text import decode_saved, read_saved, unpasted
from ratchet.validation import place_in, validate

REPO_CONFIG = ".agent/config.toml"


class Settings(SecuritySettings, DocsSettings, LearningSettings):
    """Each one is described in docs/settings.md."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    schema_version: RepositoryMaySet[Annotated[int, Field(ge=1, le=1)]] = 1
    models: RepositoryMaySet[Names] = ()
    judge_model: RepositoryMaySet[str] = "none"
    budget: RepositoryMaySet[Count] = 6
    candidates: RepositoryMaySet[Annotated[Count, Field(le=32)]] = 1
    mantra: RepositoryMaySet[
        Annotated[Mantra | Literal["auto"] | None, BeforeValidator(as_word)]
    ] = None
    steps: RepositoryMaySet[Annotated[int, Field(ge=0), BeforeValidator(not_a_flag)]] = 8
    author: RepositoryMaySet[AuthorNames] = "auto"
    turns: RepositoryMaySet[Count] = 80
    mutant_seconds: Annotated[int, Field(ge=0), BeforeValidator(not_a_flag)] = 60
    contracts_first: RepositoryMaySet[bool] = False
    run_tokens: RepositoryMaySet[Count | None] = None
    run_usd: RepositoryMaySet[Dollars | None] = None
    run_seconds: RepositoryMaySet[Seconds | None] = None
    min_coverage: RepositoryMaySet[
        Annotated[float, Field(ge=0, le=100), BeforeValidator(not_a_flag)]
    ] = 80
    max_fix_lines: RepositoryMaySet[Count] = 300
    context_tokens: RepositoryMaySet[Annotated[int, Field(ge=1024)] | None] = None
    first_token_timeout: RepositoryMaySet[Seconds] = 600
    idle_timeout: RepositoryMaySet[Seconds] = 120
    reply_timeout: RepositoryMaySet[Seconds] = 1800
    overload_timeout: RepositoryMaySet[Seconds] = 240
    test_timeout: RepositoryMaySet[Seconds] = 120
    gate_timeout: RepositoryMaySet[Seconds] = 1200
    memory_mb: RepositoryMaySet[Count] = 4096
    sandbox: RepositoryMaySet[Annotated[SandboxName, BeforeValidator(lower)]] = "auto"

    quick: RepositoryMaySet[bool] = False
    beyond_seconds: RepositoryMaySet[Seconds | None] = None
    reruns: RepositoryMaySet[Count] = 3
    packages: RepositoryMaySet[dict[str, Package]] = Field(default_factory=dict)
    layers: RepositoryMaySet[Names] = ()
    forbidden_imports: RepositoryMaySet[
        Annotated[tuple[ImportRule, ...], BeforeValidator(as_names)]
    ] = ()
    exemplary: RepositoryMaySet[Names] = ()
    glossary: RepositoryMaySet[dict[str, Names]] = Field(default_factory=dict)
    patchers: RepositoryMaySet[dict[str, OwnPatcher]] = Field(default_factory=dict)
    flag_required: RepositoryMaySet[Names] = ()
    model_options: dict[str, dict[str, JsonValue]] = Field(default_factory=dict)
    authors: dict[OutsideName, OutsideAgent] = Field(default_factory=dict)
    python: str | None = None
    registry_files: Names = ()
    registry_variables: Names = ()
    sandbox_image: str | None = None
    lend_files: Names = ()
    host: str = "127.0.0.1"
    port: Annotated[int, Field(gt=0, le=65530)] = 8710
    max_runs: Count = 2
    max_queued: Annotated[int, Field(ge=0), BeforeValidator(not_a_flag)] = 100
    hook_seconds: Annotated[Seconds, Field(le=570)] = 540  # An agent ends its hook after 600.
    n8n_url: Url = "http://127.0.0.1:5678"
    public_url: Url | None = None
    dispatch_url: Url | None = None
    builders: Annotated[tuple[Url, ...], BeforeValidator(as_names)] = ()
    forge_api_url: Url | None = None
    repositories: Annotated[tuple[RepositoryName, ...], BeforeValidator(as_names)] = ()
    github_app_id: Count | None = None
    review_pulls: bool = True
    needs_review_blocks: bool = True
    mention: Annotated[str, Field(pattern=r"^[\w-]+$")] = "ratchet"
    open_issues: bool = False
    daily_runs: Count = 50
    daily_tokens: Count | None = None
    daily_usd: Dollars = 10
    daily_seconds: Seconds | None = None
    optimize_below: Annotated[float, Field(ge=0, le=1), BeforeValidator(not_a_flag)] = 0.95
    optimize_runs: Count = 5
    optimize_usd: Dollars = 1
    keep_days: Annotated[Count, Field(ge=14, le=36_500)] = 30
    link_days: Annotated[Count, Field(le=3650)] = 7
    archive_url: BucketUrl | None = None
    archive_endpoint: Url | None = None
    slack_channel: str | None = None
    slack_approvers: Annotated[tuple[SlackMember, ...], BeforeValidator(as_names)] = ()
    slack_api_url: Url = "https://slack.com/api"

    @property
    def reviewer(self) -> str | None:
        """The judge model, if there is one."""
        return None if self.judge_model == "none" else self.judge_model

    @property
    def outside_authors(self) -> list[str]:
        return [name for name in self.author.split(",") if name not in OWN_AUTHORS]

    @property
    def own_author(self) -> str | None:
        """How the models write. None if only outside agents do."""
        return next((name for name in self.author.split(",") if name in OWN_AUTHORS), None)

    @property
    def kept_days(self) -> int:
        return max(self.keep_days, self.link_days)


_RUN_BUDGETS = ("run_tokens", "run_usd", "run_seconds")


def agent_home() -> Path:
    """Where all state outside a repository lives."""
    if home := os.environ.get("AGENT_HOME", "").strip():
        return Path(home).expanduser().absolute()
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share") / "ratchet"


def load_settings(
    flags: Mapping[str, Any] | None = None, repo_config: bytes | None = None
) -> Settings:
    user_file = agent_home() / "config.toml"
    user_text = read_saved(user_file, str(user_file)) if user_file.exists() else ""
    variables = {name: os.environ.get(f"AGENT_{name.upper()}") for name in Settings.model_fields}
    users = _from_toml(user_text, str(user_file))
    layers = (
        users,
        _within_budgets(_from_repository(repo_config or b""), users),
        validate(Settings, variables, lambda key: f"AGENT_{key.upper()}", "setting"),
        validate(Settings, flags or {}, lambda key: f"--{key.replace('_', '-')}", "setting"),
    )
    merged: dict[str, Any] = {}
    for layer in layers:
        merged |= layer.model_dump(exclude_unset=True)
    return Settings(**merged)


def checkout_config(repo: Path) -> bytes | None:
    path = repo / REPO_CONFIG
    return path.read_bytes() if path.is_file() else None


def _from_toml(text: str, origin: str) -> Settings:
    try:
        data = tomllib.loads(unpasted(text))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{origin}: not valid TOML: {error}.") from None
    return validate(Settings, data, place_in(text, origin), "setting")


def _within_budgets(repositorys: Settings, users: Settings) -> Settings:
    """A repository may lower the user's budgets and turn learning off, and not the reverse."""
    pairs = {name: (getattr(repositorys, name), getattr(users, name)) for name in _RUN_BUDGETS}
    lowest = {name: min(pair) for name, pair in pairs.items() if None not in pair}
    return repositorys.model_copy(update=lowest | ({} if users.learning else {"learning": False}))


def _from_repository(config: bytes) -> Settings:
    """A cloned repository is someone else's text, so it gets no say over this machine."""
    layer = _from_toml(decode_saved(config, REPO_CONFIG), REPO_CONFIG)
    allowed = {n for n, field in Settings.model_fields.items() if is_open_to_repositories(field)}
    if refused := sorted(layer.model_fields_set - allowed):
        raise InputError(
            f'{REPO_CONFIG}: a repository cannot set "{refused[0]}". '
            f"Move it to {agent_home() / 'config.toml'}."
        )
    if layer.sandbox == "none":
        raise InputError(
            f"{REPO_CONFIG}: a repository cannot turn the sandbox off. "
            "Remove that line, and pass --sandbox none if you mean it."
        )
    if layer.outside_authors:
        raise InputError(
            f"{REPO_CONFIG}: a repository cannot choose a program to write for it. "
            f"Pass --author {layer.author}, or move that line to {agent_home() / 'config.toml'}."
        )
    for name in (*layer.models, layer.judge_model):
        if "://" in name or name.endswith(".gguf"):
            raise InputError(f"{REPO_CONFIG}: a repository cannot choose where a model lives.")
    return layer
