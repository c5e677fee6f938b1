"""Finds the lines that hold a text."""

from collections.abc import Iterator, Sequence
from itertools import islice

from ratchet.concurrency import off_loop
from ratchet.text import clip, fenced
from ratchet_builder.context.focus import showable
from ratchet_builder.context.shown_lines import ShownLines
from ratchet_builder.tools.desk import Desk
from ratchet_builder.tools.protocol import Tool, inside
from ratchet_repo.projects.changes import is_lock
from ratchet_repo.projects.file_roles import matches
from ratchet_repo.snapshot import Snapshot

_HITS = 30


class Search(Tool, frozen=True):
    """Find the lines that hold a plain text, or any of a|b, within a path or glob."""

    name = "search"
    only_reads = True
    text: str
    path: str = ""

    async def use(self, desk: Desk) -> str:
        within = inside(desk, self.path)
        return await off_loop(hits_of, desk.state, self.text, desk.shown_lines, within)


def hits_of(state: Snapshot, text: str, shown: ShownLines, within: str = "") -> str:
    paths = sorted((p for p in showable(state) if matches([within], p)), key=is_lock)
    hits = list(islice(_hits(state, paths, [text]), _HITS + 1))
    if not hits and "|" in text:
        hits = list(islice(_hits(state, paths, list(filter(None, text.split("|")))), _HITS + 1))
    for path, number, _ in hits[:_HITS]:
        shown.add(state, path, [number])
    lines = [f"{path}:{n + 1}: {clip(line.strip(), 160)}" for path, n, line in hits[:_HITS]]
    more = "\nThere are more. Search for something longer." if len(hits) > _HITS else ""
    return fenced("\n".join(lines)) + more if hits else "It occurs nowhere."


def _hits(
    state: Snapshot, paths: Sequence[str], texts: Sequence[str]
) -> Iterator[tuple[str, int, str]]:
    wanted = [text.lower() for text in texts]
    for path in paths:
        for number, line in enumerate(state.lines(path)):
            if any(text in line.lower() for text in wanted):
                yield path, number, line
