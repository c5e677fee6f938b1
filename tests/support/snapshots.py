from ratchet_repo.snapshot import Snapshot
from tests.support.repository import replaced


def snapshot_of(folder, files, changes=None):
    """A base with these files, and changes on top of it, as `Repository.edit` takes them."""
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    edits = {}
    for name, change in (changes or {}).items():
        text = replaced(files[name], change) if isinstance(change, tuple) else change
        edits[name] = None if text is None else text.encode()
    return Snapshot(folder, frozenset(files)).updated(edits)
