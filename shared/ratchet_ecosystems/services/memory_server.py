"""mongodb-memory-server starts a mongod of its own, which it would have to download."""

import re
from dataclasses import replace

from ratchet.concurrency import off_loop
from ratchet_ecosystems.base.environment import Environment
from ratchet_ecosystems.base.install import Installer
from ratchet_ecosystems.services.kinds.mongodb import MONGODB
from ratchet_ecosystems.services.programs import find_program

_LIBRARY = re.compile(r"mongodb-memory-server.*|@shelf/jest-mongodb|vitest-mongodb")
_BINARY = "MONGOMS_SYSTEM_BINARY"


async def with_mongod(installer: Installer, environment: Environment) -> Environment:
    library = next(filter(_LIBRARY.fullmatch, environment.versions), None)
    if library is None or _BINARY in environment.overrides.env:
        return environment
    if program := await off_loop(find_program, MONGODB):
        lent = replace(environment, readable=(*environment.readable, *program.readable))
        outcome = await installer.try_out(lent, [str(program.path), "--version"])
        if version := re.search(r"db version v(\S+)", outcome.stdout):
            # It chooses its options by the version.
            own = {_BINARY: str(program.path), "MONGOMS_VERSION": version[1]}
            return replace(lent, env={**environment.env, **own})
    gap = (
        f"{environment.label(library)}: there is no mongod on PATH that runs in the sandbox. "
        f"Install MongoDB ({MONGODB.package})."
    )
    return replace(environment, not_checked=(*environment.not_checked, gap))
