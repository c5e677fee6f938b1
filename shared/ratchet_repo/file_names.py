"""What a path alone says of a file, in any language. It loads at once, for hooks."""

import re
from collections.abc import Sequence
from fnmatch import translate
from functools import cache
from pathlib import PurePosixPath

INSTALLED = frozenset({".venv", "venv", "node_modules", "site-packages", "__pycache__"})
_SECRETS = (
    *(".env", ".env.*", "*.env", ".envrc", ".netrc", ".npmrc", ".pypirc", ".pgpass", ".htpasswd"),
    *("*.pem", "*.key", "*.p12", "*.pfx", "*.jks", "id_rsa*", "id_ed25519*", "id_ecdsa*"),
    *("*credentials*", "*secret*", "token", "token.*", "*.token", "*.tfstate*", "*.tfvars"),
    *(".ssh", ".aws", ".gnupg", ".kube", ".docker", "service*account*.json"),
)
_PROSE_SUFFIXES = (".md", ".markdown", ".rst", ".adoc")
_PROSE_NAMES = ("readme", "changes", "changelog", "news", "authors", "notice", "notes", "license")


def is_named(path: str, patterns: Sequence[str]) -> bool:
    return bool(_any_of(tuple(patterns)).match(path.rpartition("/")[2].lower()))


@cache
def _any_of(patterns: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile("|".join(map(translate, patterns)))


def is_prose(path: str) -> bool:
    file = PurePosixPath(path)
    if file.suffix.lower() in ("", ".txt"):
        is_doc = path.startswith(("doc/", "docs/")) and file.suffix and "require" not in file.name
        return bool(is_doc) or file.stem.lower() in _PROSE_NAMES
    return file.suffix.lower() in _PROSE_SUFFIXES


def may_hold_secrets(path: str) -> bool:
    return any(is_named(part, _SECRETS) for part in path.split("/"))
