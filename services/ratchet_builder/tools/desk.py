"""One author's private copy of the code. It is put on disk only once a command needs that."""

from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from pathlib import Path

import httpx

from ratchet.concurrency import off_loop
from ratchet_builder.context.library_docs import Lookups
from ratchet_builder.context.shown_lines import ShownLines
from ratchet_ecosystems.base.shell import Ran, Shell, as_one
from ratchet_ecosystems.registry import ecosystem_for
from ratchet_gates.inspection import Gates
from ratchet_repo.snapshot import Snapshot
from ratchet_workspace.live_tree import LiveTree


@dataclass
class Desk:
    """What the tools work on."""

    state: Snapshot
    bare_gates: Gates  # With the base's dependencies.
    lookups: Lookups
    shown_lines: ShownLines
    security: httpx.AsyncClient | None = None
    near: str = ""  # A file of the package whose programs and variables come first.
    installed: tuple[Snapshot, Gates] | None = None  # With the dependencies that state declares.
    _live: tuple[LiveTree, Shell] | None = None
    _stack: AsyncExitStack = field(default_factory=AsyncExitStack)

    @property
    def gates(self) -> Gates:
        return self.installed[1] if self.installed else self.bare_gates

    @property
    def root(self) -> Path:
        """Where commands see the copy."""
        executor = self.gates.executor
        return executor.sandbox.root(self._live[1].tree) if self._live else executor.origin

    async def run(self, command: str, seconds: float) -> tuple[Ran, list[str]]:
        """With the new files that were taken for no source."""
        live, shell = self._live = self._live or await self._open()
        await off_loop(live.write, self.state)
        ran = await shell.run(command, seconds)
        self.state = await off_loop(live.read)
        return ran, live.left_out

    async def aclose(self) -> None:
        """The next command gets a fresh copy."""
        self._live = None
        await self._stack.aclose()

    async def _open(self) -> tuple[LiveTree, Shell]:
        executor, enter = self.gates.executor, self._stack.enter_async_context
        usable = [one for one in self.gates.environments(self.state) if not one.fault]
        tree = await enter(executor.copy(self.state, usable))
        root = executor.sandbox.root(tree)
        usable.sort(key=lambda one: (not one.owns(self.near), -len(one.folder)))
        environment = as_one([ecosystem_for(e.language).for_a_shell(e, root) for e in usable], root)
        shell = Shell(executor, tree, environment, await enter(executor.folder()))
        self._stack.push_async_callback(shell.aclose)
        return await off_loop(LiveTree, tree.copy, self.state), shell
