"""A command's servers under Docker: a container each, all on one loopback."""

import asyncio
import math
from dataclasses import dataclass, field
from typing import cast

from docker.models.containers import Container
from docker.types import LogConfig, Mount

from ratchet.concurrency import off_loop
from ratchet_sandbox import servers
from ratchet_sandbox.engine import LABEL, Engine
from ratchet_sandbox.protocol import Command, Server

_SEED = "/.ratchet/seed"
_TASKS = servers.PROCESSES * 8


@dataclass
class ServerContainers:
    """The first container has the loopback and the host names. The others join it."""

    engine: Engine
    command: Command
    made: list[Container] = field(default_factory=list)  # For the caller to remove.

    @property
    def network(self) -> str | None:
        return f"container:{self.made[0].id}" if self.made else None

    async def start(self) -> None:
        for server in self.command.servers:
            await off_loop(self._add, server)
        pairs = zip(self.command.servers, self.made, strict=True)
        starts = (off_loop(_start, server, container) for server, container in pairs)
        for fault in filter(None, await asyncio.gather(*starts, return_exceptions=True)):
            raise fault

    def _add(self, server: Server) -> None:
        """Its one process only waits, and so ends the server even if we are killed."""
        limits, is_first = self.command.limits, not self.made
        seed = server.seed and self.engine.outside(server.seed)
        container = self.engine.client.containers.create(
            server.image,
            [str(math.ceil(limits.seconds) + 2 * servers.START_SECONDS)],
            entrypoint=["sleep"],
            environment={"HOME": "/tmp", "SEED": _SEED},
            working_dir="/tmp",
            user=f"{servers.NOBODY}:{servers.NOBODY}",
            hostname="localhost" if is_first else None,
            extra_hosts=dict.fromkeys(self.command.hosts, "127.0.0.1") if is_first else None,
            labels=[LABEL],
            network_mode=self.network or "none",
            read_only=True,
            cap_drop=["ALL"],
            security_opt=["no-new-privileges"],
            healthcheck={"test": ["NONE"]},
            mounts=[Mount(_SEED, str(seed), "bind", not server.writes_seed)] if seed else [],
            tmpfs={"/tmp": f"mode=1777,size={limits.file_bytes}"},
            shm_size=limits.file_bytes,
            mem_limit=servers.MEMORY_MB * 2**20,
            memswap_limit=servers.MEMORY_MB * 2**20,
            pids_limit=_TASKS,
            log_config=LogConfig(type="none"),
        )
        self.made.append(container)
        container.start()


def _start(server: Server, container: Container) -> None:
    status, output = container.exec_run(servers.start_argv(server))
    if status:
        raise servers.start_fault(server, cast(bytes, output).decode(errors="replace"))
