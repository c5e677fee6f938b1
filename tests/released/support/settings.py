"""The settings as they are read. No command prints them, so this alone imports the product."""

import os
from unittest.mock import patch

from ratchet.settings.load import Settings, load_settings


def settings_schema():
    return Settings.model_json_schema()


def read_settings(home, user=b"", repository=b"", variables=None):
    home.mkdir(exist_ok=True)
    (home / "config.toml").write_bytes(user)
    with patch.dict(os.environ, {"AGENT_HOME": str(home), **(variables or {})}, clear=True):
        return load_settings({}, repository).model_dump(mode="json")


def refusal(home, **sources):
    try:
        read_settings(home, **sources)
    except Exception as error:
        return str(error)
    return None
