"""A change as the security gate reads it: each file's text before and after."""

import re
from collections.abc import Iterable

from ratchet.contracts.security import FileChange
from ratchet.text import printable
from ratchet_repo.paths import folders_above, joined, name_of
from ratchet_repo.projects.requirements import is_requirements_file
from ratchet_repo.source import Source
from ratchet_repo.syntax.languages import family_of

# By OSV's names for the ecosystems.
MANIFESTS = {
    "PyPI": ("pyproject.toml", "setup.cfg", "setup.py", "Pipfile"),
    "npm": ("package.json",),
    "Go": ("go.mod",),
    "crates.io": ("Cargo.toml",),
}
LOCKS = {
    "PyPI": ("uv.lock", "poetry.lock", "pdm.lock", "pylock.toml", "Pipfile.lock"),
    "npm": ("package-lock.json", "npm-shrinkwrap.json", "yarn.lock", "pnpm-lock.yaml"),
    "Go": (),
    "crates.io": ("Cargo.lock",),
}
_WORDS_OR_LINE_END = re.compile(rb"[ -~]{16,}|\n")


def ecosystem_of(path: str) -> str | None:
    """For a manifest or a lock file."""
    if is_requirements_file(path):
        return "PyPI"
    name = name_of(path)
    return next((key for key in MANIFESTS if name in (*MANIFESTS[key], *LOCKS[key])), None)


def is_lock(path: str) -> bool:
    return any(name_of(path) in names for names in LOCKS.values())


def locks_for(paths: Iterable[str]) -> set[str]:
    """Where the versions of what these files declare may be pinned. Most will not exist."""
    found: set[str] = set()
    for path in paths:
        if (ecosystem := ecosystem_of(path)) and not is_lock(path):
            compiled = [name_of(path).removesuffix(".in") + ".txt", "requirements.txt"]
            names = (*LOCKS[ecosystem], *(compiled if ecosystem == "PyPI" else ()))
            found |= {joined(folder, name) for folder in folders_above(path) for name in names}
    return found


def file_change(path: str, before: bytes | None, after: bytes | None) -> FileChange:
    return FileChange(path=printable(path), before=_text(path, before), after=_text(path, after))


def _text(path: str, data: bytes | None) -> str | None:
    """One NUL makes a file binary, which must not hide what else it says."""
    if data is None:
        return None
    if source := Source.decode(data):
        return source.text.encode(errors="replace").decode()
    if family_of(path) or ecosystem_of(path):
        return data.replace(b"\0", b" ").decode(errors="replace")
    return b" ".join(_WORDS_OR_LINE_END.findall(data)).decode()
