"""A change as the security gate reads it: each file's text before and after."""

import re
from collections.abc import Iterable

from ratchet.contracts.security import FileChange
from ratchet.text import printable
from ratchet_repo.paths import folders_above, joined, name_of
from ratchet_repo.source import Source
from ratchet_repo.syntax.base.packaging import Packaging
from ratchet_repo.syntax.languages import LANGUAGES, family_of

_WORDS_OR_LINE_END = re.compile(rb"[ -~]{16,}|\n")


def ecosystem_of(path: str) -> str | None:
    """OSV's name for it, for a manifest or a lock file."""
    packaging = _packaging_of(path)
    return packaging.osv_name if packaging else None


def is_lock(path: str) -> bool:
    return any(name_of(path) in syntax.packaging.locks for syntax in LANGUAGES)


def locks_for(paths: Iterable[str]) -> set[str]:
    """Where the versions of what these files declare may be pinned. Most will not exist."""
    found: set[str] = set()
    for path in paths:
        if (packaging := _packaging_of(path)) and not is_lock(path):
            names = packaging.locks_of(path)
            found |= {joined(folder, name) for folder in folders_above(path) for name in names}
    return found


def file_change(path: str, before: bytes | None, after: bytes | None) -> FileChange:
    return FileChange(path=printable(path), before=_text(path, before), after=_text(path, after))


def _packaging_of(path: str) -> Packaging | None:
    for packaging in (syntax.packaging for syntax in LANGUAGES):
        is_named = name_of(path) in (*packaging.manifests, *packaging.locks)
        if is_named or packaging.is_dependency_list(path):
            return packaging
    return None


def _text(path: str, data: bytes | None) -> str | None:
    """One NUL makes a file binary, which must not hide what else it says."""
    if data is None:
        return None
    if source := Source.decode(data):
        return source.text.encode(errors="replace").decode()
    if family_of(path) or ecosystem_of(path):
        return data.replace(b"\0", b" ").decode(errors="replace")
    return b" ".join(_WORDS_OR_LINE_END.findall(data)).decode()
