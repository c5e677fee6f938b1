"""Shows a part of a file, or what a folder holds."""

from ratchet.concurrency import off_loop
from ratchet.errors import did_you_mean
from ratchet.text import clip, counted, fenced
from ratchet_builder.context.file_listing import listing
from ratchet_builder.context.focus import showable
from ratchet_builder.context.shown_lines import ShownLines
from ratchet_builder.tools.desk import Desk
from ratchet_builder.tools.protocol import Tool, ToolFailed, inside
from ratchet_repo.snapshot import Snapshot

_MOST_LINES = 500
_LISTING_CHARACTERS = 6000


class Read(Tool, frozen=True):
    """Show a file, or its lines from start to end. A folder is listed."""

    name = "read"
    only_reads = True
    path: str
    start: int = 1
    end: int = 0

    async def use(self, desk: Desk) -> str:
        path, state = inside(desk, self.path).rstrip("/"), desk.state
        if below := [p for p in state.paths if path in ("", ".") or p.startswith(f"{path}/")]:
            return "\n".join(listing(below, _LISTING_CHARACTERS))
        last = min(self.end or 2**31, max(self.start, 1) + _MOST_LINES - 1)
        return await off_loop(lines_of, state, path, self.start, last, desk.shown_lines)


def lines_of(
    state: Snapshot, path: str, first: int, last: int, shown: ShownLines, numbered: bool = False
) -> str:
    if path not in (paths := showable(state)):
        raise ToolFailed(f"There is no such file to show.{did_you_mean(path, paths)}")
    lines = state.lines(path)
    first, last = max(first, 1), min(last, len(lines))
    if first > last:
        raise ToolFailed(f"Nothing is there. The file has {counted(len(lines), 'line')} of text.")
    shown.add(state, path, range(first - 1, last))
    text = (f"{n}: " * numbered + clip(lines[n - 1], 1000) for n in range(first, last + 1))
    return f"Lines {first}-{last} of {len(lines)}:\n" + fenced("\n".join(text))
