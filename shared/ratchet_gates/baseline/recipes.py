"""Keeps what was added to a checkout's recipes to make its tests run."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from ratchet.settings.load import agent_home
from ratchet.settings.overrides import Package
from ratchet.storage import replace_file
from ratchet_ecosystems.base.install import Installer
from ratchet_ecosystems.registry import Additions
from ratchet_repo.projects.file_roles import is_configuration


class _Kept(BaseModel):
    schema_version: Literal[1] = 1
    read_from: str  # A digest of the files that the recipes were read from.
    additions: list[tuple[str, str, Package]]


def kept_additions(installer: Installer) -> Additions:
    """None once the repository's manifests, workflows or settings have changed."""
    with suppress(OSError, ValueError):
        kept = _Kept.model_validate_json(_file(installer).read_bytes())
        if kept.read_from == _digest(installer):
            return {(folder, language): added for folder, language, added in kept.additions}
    return {}


def keep_additions(installer: Installer, additions: Additions) -> None:
    executor = installer.executor
    if not executor.origin.is_relative_to(executor.scratch):  # A pull request's are its own.
        listed = [(*key, added) for key, added in additions.items()]
        kept = _Kept(schema_version=1, read_from=_digest(installer), additions=listed)
        with suppress(OSError):  # It only saves time.
            _file(installer).parent.mkdir(parents=True, exist_ok=True)
            replace_file(_file(installer), kept.model_dump_json(exclude_unset=True).encode())


def _file(installer: Installer) -> Path:
    name = hashlib.sha256(os.fsencode(installer.executor.origin)).hexdigest()[:24]
    return agent_home() / "cache/recipes" / f"{name}.json"


def _digest(installer: Installer) -> str:
    trusted = installer.trusted
    files = [(path, trusted.read(path)) for path in trusted.where(is_configuration)]
    return hashlib.sha256(ascii((files, installer.executor.settings.packages)).encode()).hexdigest()
