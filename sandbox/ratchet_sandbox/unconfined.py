"""`--sandbox none`: the caps and an empty environment, but no isolation."""

import tempfile
from pathlib import Path

from ratchet.errors import EnvironmentFault
from ratchet_sandbox.protocol import HOST, SYSTEM_PATH, Command, Outcome, Tree
from ratchet_sandbox.supervision import supervise


class Unconfined:
    """Runs commands directly on this machine."""

    name = "none"
    system = HOST

    def root(self, tree: Tree) -> Path:
        return tree.copy

    async def run(self, command: Command) -> Outcome:
        if command.servers:
            raise EnvironmentFault("With no sandbox, a server has no loopback of its own.")
        for inner, source in command.lent.items():
            place = command.tree.copy / inner
            if not place.is_symlink():
                place.mkdir(parents=True, exist_ok=True)
                place.rmdir()
                place.symlink_to(source)
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
            env = {"TMPDIR": home, **command.environment(SYSTEM_PATH, home)}
            folder = command.tree.copy / command.folder
            try:
                return await supervise(command.argv, command.limits, folder, env)
            except FileNotFoundError as error:
                return Outcome(127, "", str(error), 0)
