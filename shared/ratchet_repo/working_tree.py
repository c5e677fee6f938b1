"""A checkout as it is now, to read and never to run."""

from pathlib import Path

from ratchet.git.command import Git
from ratchet_repo.snapshot import Snapshot


def working_tree(root: Path) -> Snapshot:
    git = Git(root)
    listed = git.records("ls-files", "--cached", "--others", "--exclude-standard")
    gone = git.records("ls-files", "--deleted")
    # With a slash after it, it is another repository.
    return Snapshot(root, frozenset(p for p in listed if not p.endswith("/")).difference(gone))
