"""The way to private registries, which the user's own settings lend to installers."""

import os
import re
from pathlib import Path

from ratchet.errors import InputError
from ratchet.redaction import keep_secret
from ratchet.settings.load import Settings

_SECRET = re.compile(r"""(?i)(?:token|password|_auth|ident)\w*["']?\s*[=: ]\s*["']?([^\s"']+)""")
_IN_URL = re.compile(r"://([^/\s@]+)@")


def lent_variables(settings: Settings) -> dict[str, str]:
    names = (name for name in settings.registry_variables if name in os.environ)
    return {name: keep_secret(os.environ[name]) for name in names}


def furnish_home(settings: Settings, home: Path) -> None:
    """Each file lies where it does in the user's home, or else at the top, for tools to find."""
    for written in settings.registry_files:
        file = Path(written).expanduser()
        try:
            data = file.read_bytes()
        except OSError as error:
            raise InputError(
                f"{written}, of the registry_files setting, cannot be read: {error.strerror}."
            ) from None
        text = data.decode(errors="replace")
        for secret in (*_SECRET.findall(text), *_IN_URL.findall(text)):
            keep_secret(secret)
        is_at_home = file.is_relative_to(Path.home()) and ".." not in file.parts
        for place in {file.relative_to(Path.home()) if is_at_home else file.name, file.name}:
            (home / place).parent.mkdir(parents=True, exist_ok=True)
            (home / place).write_bytes(data)
