"""Secrets: those that the user gives, and those that Ratchet makes for itself."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Literal

from ratchet.errors import EnvironmentFault, InputError
from ratchet.redaction import keep_secret
from ratchet.settings.load import agent_home
from ratchet.text import read_saved


def kept_secret_file(name: str) -> Path:
    return agent_home() / "secrets" / name


def given_secret(name: str) -> str:
    """AGENT_<NAME>, the file AGENT_<NAME>_FILE, or what `agent setup` has kept. Else empty."""
    variable = f"AGENT_{name.upper()}"
    value = os.environ.get(variable, "").strip()
    if not value and (file := os.environ.get(f"{variable}_FILE")):
        value = read_saved(Path(file), f"{variable}_FILE ({file})").strip()
        if not value:
            raise InputError(f"{variable}_FILE names {file}, which is empty.")
    if not value and (kept := kept_secret_file(name)).is_file():
        value = read_saved(kept, str(kept)).strip()
    return keep_secret(value)


def credential(name: Literal["token", "webhook_secret"]) -> str:
    """The given secret, or else a file under AGENT_HOME that is generated on first use."""
    if given := given_secret(name):
        return given
    path = agent_home() / name
    try:
        if not path.exists():
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft:
                draft.write(secrets.token_urlsafe(32))
                draft.flush()
                with suppress(FileExistsError):  # Another process was first; use its secret.
                    os.link(draft.name, path)
        value = path.read_text().strip()
    except OSError as error:
        raise EnvironmentFault(f"Cannot use {path}: {error.strerror}. Check AGENT_HOME.") from error
    if not value:
        raise EnvironmentFault(f"{path} is empty. Delete it to get a new one.")
    return keep_secret(value)
