"""Runs a command in the author's live copy."""

from collections.abc import Iterator

from ratchet.text import listed, printable
from ratchet_builder.tools.desk import Desk
from ratchet_builder.tools.protocol import Tool, ToolFailed
from ratchet_ecosystems.base.shell import Ran
from ratchet_repo.snapshot import Snapshot

_MOST_NAMED = 12


class Shell(Tool, frozen=True):
    """Run a bash command, offline, with the project's tools installed. The shell lasts."""

    name = "shell"
    command: str
    seconds: int = 0

    async def use(self, desk: Desk) -> str:
        settings, before = desk.gates.executor.settings, desk.state
        seconds = min(max(self.seconds, 0) or settings.test_timeout, settings.gate_timeout)
        try:
            ran, left_out = await desk.run(self.command, seconds)
        except OSError as error:  # Such as a folder that a command has put in a file's place.
            await desk.aclose()
            raise ToolFailed(f"The copy had to be made afresh: {error.strerror}.") from None
        remarks = (f"[{remark}]" for remark in _remarks(ran, desk, before, left_out))
        said = "\n".join(filter(None, (printable(ran.output).rstrip(), *remarks)))
        if ran.status != 0:
            raise ToolFailed(said)
        return said or "[no output]"


def _remarks(ran: Ran, desk: Desk, before: Snapshot, left_out: list[str]) -> Iterator[str]:
    state = desk.state
    if ran.status != 0:
        yield f"stopped: {ran.why_stopped}" if ran.why_stopped else f"exit status {ran.status}"
    changed = [p for p in {**before.changes, **state.changes} if state.read(p) != before.read(p)]
    if changed:
        yield f"changed in your patch: {listed(changed, _MOST_NAMED)}"
    if left_out:
        yield f"not in your patch, unless you use write: {listed(left_out, _MOST_NAMED)}"
    if ran.folder not in ("", str(desk.root)):
        yield f"now in {ran.folder.removeprefix(f'{desk.root}/')}"
