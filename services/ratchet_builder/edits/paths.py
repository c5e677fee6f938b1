"""Works out which file a reply means, and refuses any that is not the repository's to change."""

import os
import re
import unicodedata
from pathlib import Path, PurePosixPath

from ratchet.errors import did_you_mean
from ratchet_builder.edits.forms import BadReply
from ratchet_repo.snapshot import Snapshot

_SAMPLE_PREFIX = re.compile(r"^(path/to/(your/)?|[ab]/)")


def safe_path(state: Snapshot, given: str) -> str:
    """The path from the repository's root, with symlinks followed so that they survive."""
    path = PurePosixPath(given if state.has(given) else given.replace("\\", "/"))
    if path.is_absolute() or re.match(r"[A-Za-z]:|~/", given) or ".." in path.parts:
        raise BadReply(f"Paths are relative to the repository, with no '..'. Refused: {given}")
    if not given.isprintable() or any(len(part.encode()) > 255 for part in path.parts):
        raise BadReply(f"Not a file name: {given!r}")
    real = Path(os.path.realpath(state.root / path))
    if not real.is_relative_to(state.root):
        raise BadReply(f"A symlink leads out of the repository. Refused: {given}")
    name = str(real.relative_to(state.root))
    if ".git" in (part.lower().rstrip(". ") for part in (*path.parts, *name.split("/"))):
        raise BadReply(f"Nothing in .git may change. Refused: {given}")
    if not state.has(name):
        spellings = (unicodedata.normalize(form, name) for form in ("NFC", "NFD"))
        name = next(filter(state.has, spellings), name)
    if not state.has(name):
        _require_room(state, name)
    return name


def _require_room(state: Snapshot, name: str) -> None:
    is_folder = (state.root / name).is_dir() or any(p.startswith(name + "/") for p in state.changes)
    if is_folder:
        raise BadReply(f"A folder, not a file: {name}")
    for part in (PurePosixPath(name), *PurePosixPath(name).parents):
        is_ours = str(part) in state.tracked and str(part) == name
        if not is_ours and (state.has(str(part)) or (state.root / part).is_file()):
            raise BadReply(f"Git-ignored, in a submodule, or below a file: {name}")


def near_matches(state: Snapshot, path: str) -> list[str]:
    """Existing files that differ from the path only by leading folders, or by case."""
    short = "/" + _SAMPLE_PREFIX.sub("", path).lower()
    if state.has(short[1:]):
        return [short[1:]]
    has_real_folder = (state.root / path).parent.is_dir()
    return [
        other
        for other in state.paths
        if f"/{other.lower()}".endswith(short)
        or (short.endswith(f"/{other.lower()}") and not has_real_folder)
    ]


def is_made_up(path: str) -> bool:
    return path.startswith("path/to/")


def no_such_file(state: Snapshot, path: str, near: list[str]) -> BadReply:
    hint = f" Did you mean {' or '.join(near[:3])}?" if near else did_you_mean(path, state.paths)
    return BadReply(f"No file {path}.{hint}")
