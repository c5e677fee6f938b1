"""How servers are started, and how they share one sandbox with their command."""

import re
import shlex
from dataclasses import replace

from ratchet.errors import EnvironmentFault
from ratchet.text import tail
from ratchet_sandbox.protocol import SYSTEM_PATH, Command, Outcome, Server

NOBODY = 65534  # PostgreSQL needs a user with a name, and every system has this one.
START_SECONDS = 120
MEMORY_MB = 2048
PROCESSES = 256  # PostgreSQL has one for each connection.
_FAILED = "ratchet: cannot start server"


def start_argv(server: Server) -> list[str]:
    return ["timeout", str(START_SECONDS), "sh", "-c", server.start]


def start_fault(server: Server, output: str) -> EnvironmentFault:
    words = " ".join(tail(output, 3).split()) or f"it was not ready in {START_SECONDS} s"
    return EnvironmentFault(f"{server.name} does not start: {words}")


def started_within(command: Command) -> Command:
    """A command that first starts its servers, side by side, and has room for them in its caps."""
    servers, limits = command.servers, command.limits
    if not servers:
        return command
    lines = [
        *(f"{_launch(s)} >/tmp/.server{n} 2>&1 & server{n}=$!" for n, s in enumerate(servers)),
        *(
            f"wait $server{n} || {{ echo {_FAILED} {n}; cat /tmp/.server{n}; exit 1; }} >&2"
            for n in range(len(servers))
        ),
        'exec "$@"',
    ]
    seeds = {server.seed: server.writes_seed for server in servers if server.seed}
    return replace(
        command,
        argv=("/bin/sh", "-c", "\n".join(lines), "sh", *command.argv),
        limits=replace(
            limits,
            memory_mb=limits.memory_mb + MEMORY_MB * len(servers),
            processes=limits.processes + PROCESSES * len(servers),
        ),
        readable=(
            *command.readable,
            *(path for server in servers for path in server.readable),
            *(seed for seed, is_written in seeds.items() if not is_written),
        ),
        writable=(*command.writable, *(seed for seed, is_written in seeds.items() if is_written)),
    )


def require_started(command: Command, outcome: Outcome) -> None:
    """For the outcome of a command that `started_within` gave."""
    for number, server in enumerate(command.servers):
        if outcome.status and (said := re.match(rf"(?s){_FAILED} {number}\n(.*)", outcome.stderr)):
            raise start_fault(server, said[1])


def _launch(server: Server) -> str:
    path = ":".join([*map(str, server.programs), SYSTEM_PATH])
    variables = (f"PATH={path}", "HOME=/tmp", f"SEED={server.seed or ''}")
    return shlex.join(["/usr/bin/env", "-i", *variables, *start_argv(server)])
