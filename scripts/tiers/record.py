"""For each component, the digest of its files when it last passed."""

import json
import threading
from pathlib import Path

RECORD = "tests/real/passed.json"
_WRITING = threading.Lock()


def read_record(root: Path) -> dict[str, str]:
    """One that is absent, or that a merge has left in conflict, vouches for nothing."""
    try:
        return dict(json.loads((root / RECORD).read_text()))
    except (FileNotFoundError, ValueError):
        return {}


def record_pass(root: Path, name: str, digest: str) -> None:
    with _WRITING:
        passes = read_record(root) | {name: digest}
        (root / RECORD).write_text(json.dumps(passes, indent=2, sort_keys=True) + "\n")
