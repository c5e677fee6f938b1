"""Picks a sandbox that is seen to work on this machine."""

import sys
import tempfile
from pathlib import Path

from ratchet.concurrency import off_loop
from ratchet.errors import EnvironmentFault
from ratchet.settings.load import Settings, agent_home
from ratchet.text import tail
from ratchet_sandbox.bubblewrap import Bubblewrap
from ratchet_sandbox.protocol import Announce, Command, Limits, Sandbox, Tree
from ratchet_sandbox.unconfined import Unconfined


async def open_sandbox(settings: Settings, announce: Announce | None = None) -> Sandbox:
    if settings.sandbox == "none":
        return Unconfined()
    names = ["bwrap", "docker"] if sys.platform == "linux" else ["docker"]
    faults = []
    for name in names if settings.sandbox == "auto" else [settings.sandbox]:
        try:
            sandbox = Bubblewrap() if name == "bwrap" else await _docker(settings, announce)
            await _try_out(sandbox)
            return sandbox
        except EnvironmentFault as fault:
            faults.append(str(fault))
    raise EnvironmentFault("\n".join(faults))


async def _docker(settings: Settings, announce: Announce | None) -> Sandbox:
    # Late, because importing the SDK takes as long as a small test suite.
    from ratchet_sandbox.containers import Docker
    from ratchet_sandbox.engine import Engine, default_image

    engine = await off_loop(Engine.connect)
    image = settings.sandbox_image or default_image()
    if not await off_loop(engine.has_image, image):
        if settings.sandbox_image:
            raise EnvironmentFault(f"Docker has no image {image}. Run `docker pull {image}`.")
        if announce:
            await announce("Building the gate image (about 2 GB). This takes minutes, once")
        await engine.build_default_image()
    return await off_loop(Docker, engine, image)


async def _try_out(sandbox: Sandbox) -> None:
    agent_home().mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=agent_home().resolve()) as name:
        copy = Path(name, "copy")
        copy.mkdir()
        outcome = await sandbox.run(Command(("true",), Tree(copy, copy), Limits(seconds=30)))
    if outcome.status:
        raise EnvironmentFault(f"The sandbox cannot run a command: {tail(outcome.stderr, 2)}")
