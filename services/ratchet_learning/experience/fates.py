"""Reads from a checkout whether its user has kept a change that was only verified."""

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from ratchet.concurrency import off_loop
from ratchet.contracts.learning import Choice, Decision, Experience
from ratchet.errors import RatchetError
from ratchet.git.command import Git
from ratchet_learning.experience import runs
from ratchet_learning.experience.lines import added_lines, meaningful
from ratchet_learning.store import Store

_MOST_SECONDS = 14 * 86_400  # After that, git may have dropped the base.
_MOST_CHANGES = 30
_MOST_FILES = 5
# One that was dropped may come back, as from a stash.
_OPEN = f"""
    SELECT body, decision FROM runs
    WHERE time >= ?1 AND COALESCE(decision, 'rejected') = 'rejected'
        AND source IN ('patch', 'working_tree') AND repository = COALESCE(?2, repository)
    ORDER BY decision IS NOT NULL, time DESC LIMIT {_MOST_CHANGES}
"""


async def settle(store: Store, repository: str | None = None) -> None:
    async with store.reading():
        rows = await store.rows(_OPEN, time.time() - _MOST_SECONDS, repository)
    for body, decision in rows:
        change = Experience.model_validate_json(body)
        with suppress(RatchetError, OSError):  # The checkout has gone.
            if (fate := await off_loop(_fate_of, change)) not in (None, decision):
                assert fate
                async with store.writing():
                    await runs.decide(store, Decision(run_id=change.run_id, choice=fate))


def _fate_of(change: Experience) -> Choice | None:
    """It is where most of its new lines are: in a commit, still in the files, or nowhere."""
    if not (change.case.repo and change.case.base):
        return None
    git = Git(Path(change.case.repo))
    largest = sorted(added_lines(change.patch).items(), key=lambda item: -len(item[1]))
    written = {
        path: set(lines) - _lines(git.file_at(change.case.base, path))
        for path, lines in largest[:_MOST_FILES]
    }
    if not (total := sum(map(len, written.values()))):
        return None

    def is_in(lines_of: Callable[[str], set[str]]) -> bool:
        return 2 * sum(len(new & lines_of(path)) for path, new in written.items()) > total

    options = "--patch", "--no-ext-diff", "--no-color", "--dst-prefix=b/", "--format="
    since = f"--since=@{int(change.time)} +0000"
    theirs = "--exclude=agent/*", "--branches"  # Ratchet's own branches are only offers.
    later = added_lines(git.text("log", *theirs, since, *options, "--", *written))
    if is_in(lambda path: {*later.get(path, ()), *_lines(git.file_at("HEAD", path))}):
        return "merged"
    if change.source != "working_tree" or is_in(lambda path: _on_disk(git.cwd / path)):
        return None
    return "rejected"


def _on_disk(file: Path) -> set[str]:
    return _lines(file.read_bytes() if file.is_file() else None)


def _lines(data: bytes | None) -> set[str]:
    return set(meaningful((data or b"").decode(errors="replace").split("\n")))
