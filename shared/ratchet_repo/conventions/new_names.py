"""What a patch brings that the files it changes did not have."""

from functools import lru_cache

from ratchet_repo.conventions.model import Brief
from ratchet_repo.graph.facts import Facts
from ratchet_repo.projects.file_roles import is_named_as_generated
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.languages import family_of
from ratchet_repo.syntax.names import Name

_read = lru_cache(maxsize=64)(Facts.read)  # Rival patches share their base.


def written_files(brief: Brief, state: Snapshot) -> dict[str, Facts]:
    """The code that the patch edits, without what a tool generates."""
    paths = (p for p in state.edited if not (brief.is_generated(p) or is_named_as_generated(p)))
    files = {p: facts_of(state, p) for p in paths if family_of(p) and state.is_small(p)}
    return {path: facts for path, facts in files.items() if not facts.is_generated}


def new_names(brief: Brief, state: Snapshot) -> list[tuple[str, Name]]:
    """Each once, with its file. A name that only moves between files is not new."""
    before = (facts_of(state.base, path) for path in state.changes if family_of(path))
    seen, found = {name.text for facts in before for name in facts.names}, []
    for path, facts in written_files(brief, state).items():
        for name in facts.names:
            if name.text not in seen:
                seen.add(name.text)
                found.append((path, name))
    return found


def facts_of(snapshot: Snapshot, path: str) -> Facts:
    return _read(path, snapshot.text(path)) if snapshot.is_small(path) else Facts()
