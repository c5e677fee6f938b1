"""Keeps the settings and the secrets in AGENT_HOME, where the services find them after a reboot."""

from collections.abc import Iterable
from pathlib import Path

import tomlkit
from tomlkit.items import Array

from ratchet.service.credentials import given_secret, kept_secret_file
from ratchet.settings.load import Settings, agent_home
from ratchet.storage import replace_file
from ratchet.text import read_saved, unpasted
from ratchet.validation import bare

_SECRETS = (
    "forge_token",
    "git_token",
    "github_app_key",
    "slack_token",
    "slack_signing_secret",
    "token",
    "webhook_secret",
)


def save_settings(settings: Settings, names: Iterable[str]) -> bool:
    """Whether the file changed. All else in it stays as the user wrote it."""
    file = agent_home() / "config.toml"
    before = unpasted(read_saved(file, str(file))) if file.exists() else ""
    document = tomlkit.parse(before)
    for name, value in settings.model_dump(mode="json", include=set(names)).items():
        key = next((key for key in document if bare(key) == bare(name)), name)
        old = document.get(key)
        if isinstance(old, Array) and value[: len(old)] == old:
            old.extend(value[len(old) :])
        elif old != value:
            document[key] = value
    if (after := document.as_string()) == before:
        return False
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    replace_file(file.resolve(), after.encode())
    return True


def save_secrets() -> bool:
    """Whether any changed."""
    given = {name: value for name in _SECRETS if (value := given_secret(name))}
    changes = [save_private(kept_secret_file(name), value) for name, value in given.items()]
    return any(changes)


def save_private(file: Path, text: str) -> bool:
    for folder in (agent_home(), file.parent):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    file.touch(0o600)
    file.chmod(0o600)
    if file.read_text() == text:
        return False
    replace_file(file, text.encode())
    return True
