"""The Docker sandbox: one container for each command."""

import asyncio
import math
import os
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO, Any

from docker.errors import APIError
from docker.models.containers import Container
from docker.types import LogConfig, Mount, Ulimit

from ratchet.concurrency import off_loop
from ratchet.errors import EnvironmentFault
from ratchet_sandbox.engine import LABEL, Engine, as_fault
from ratchet_sandbox.mounts import mounts_of
from ratchet_sandbox.protocol import SYSTEM_PATH, Announce, Cap, Command, Limits, Outcome, Tree
from ratchet_sandbox.server_containers import ServerContainers
from ratchet_sandbox.supervision import ending_of

_HOME = "/tmp/home"
# The output goes to our files, not to the engine's log. `timeout` ends it even if we are killed.
_LAUNCH = f'mkdir -p {_HOME}; exec timeout -s KILL "$0" "$@" >/.ratchet/out 2>/.ratchet/err'
_GRACE_SECONDS = 10
_POLL_SECONDS = 0.03
_INSPECT_SECONDS = 0.25
_KILLED = 137
_IMAGES_OWN = tuple(map(Path, ("/usr", "/bin", "/sbin", "/lib", "/lib64")))


class Docker:
    """Runs each command in a container of the gate image."""

    name = "docker"

    def __init__(self, engine: Engine, image: str) -> None:
        self._engine = engine
        with as_fault(f"read the image {image}"):
            attributes = engine.client.images.get(image).attrs
        self.system: str = attributes["Id"]
        variables = dict(item.partition("=")[::2] for item in attributes["Config"].get("Env") or ())
        self._path = variables.get("PATH", SYSTEM_PATH)

    def root(self, tree: Tree) -> Path:
        return tree.origin

    async def fetch(self, image: str, announce: Announce) -> None:
        if not await off_loop(self._engine.has_image, image):
            await announce(f"Pulling {image}, once")
            await self._engine.pull(image)

    async def run(self, command: Command) -> Outcome:
        made: list[Container] = []
        servers = ServerContainers(self._engine, command)
        beside = command.tree.copy.parent  # The engine can reach this, wherever we run.
        with (
            tempfile.NamedTemporaryFile(dir=beside) as stdout,
            tempfile.NamedTemporaryFile(dir=beside) as stderr,
            as_fault("run a container"),
        ):
            try:
                await servers.start()
                outputs = {"out": stdout.name, "err": stderr.name}
                await off_loop(lambda: made.append(self._create(command, outputs, servers.network)))
                await off_loop(made[0].start)
                started = time.monotonic()
                status, exceeded = await _watch(made[0], command.limits, [stdout, stderr])
                seconds = time.monotonic() - started
            finally:
                await off_loop(_remove, [*made, *reversed(servers.made)])
            return Outcome(status, ending_of(stdout), ending_of(stderr), seconds, exceeded)

    def _create(self, command: Command, outputs: dict[str, str], joined: str | None) -> Container:
        limits, memory = command.limits, command.limits.memory_mb * 2**20
        scratch = f"exec,mode=1777,size={limits.file_bytes}"
        deadline = str(math.ceil(limits.seconds) + _GRACE_SECONDS)
        return self._engine.client.containers.create(
            self.system,
            [deadline, *command.argv],
            entrypoint=["/bin/sh", "-c", _LAUNCH],
            environment=command.environment(self._path, _HOME),
            working_dir=str(command.tree.origin / command.folder),
            user=f"{os.getuid()}:{os.getgid()}",
            hostname=None if command.network or joined else "localhost",
            labels=[LABEL],
            network_mode=self._engine.network if command.network else joined or "none",
            read_only=True,
            cap_drop=["ALL"],
            security_opt=["no-new-privileges"],
            mounts=self._mounts(command, outputs),
            tmpfs={"/tmp": scratch},
            shm_size=limits.file_bytes,
            mem_limit=memory,
            memswap_limit=memory,
            pids_limit=limits.tasks,
            ulimits=[
                Ulimit(name="fsize", soft=limits.file_bytes, hard=limits.file_bytes),
                Ulimit(name="core", soft=0, hard=0),
            ],
            log_config=LogConfig(type="none"),
        )

    def _mounts(self, command: Command, outputs: dict[str, str]) -> list[Mount]:
        wanted = [
            *((Path("/.ratchet", name), Path(file), True) for name, file in outputs.items()),
            *mounts_of(command),
        ]
        mounts = []
        for target, source, is_writable in wanted:
            outside = self._engine.outside(source) if source else None
            if source is None:
                mounts.append(Mount(str(target), None, "tmpfs"))
            elif outside is None and is_writable:
                raise EnvironmentFault(
                    f"The Docker engine cannot reach {source}. Put AGENT_HOME on a volume."
                )
            elif outside and (is_writable or not _belongs_to_the_image(target, source)):
                mounts.append(Mount(str(target), str(outside), "bind", not is_writable))
        return mounts


def _remove(containers: list[Container]) -> None:
    with ExitStack() as stack:  # One that cannot be removed does not keep the others.
        for container in reversed(containers):
            stack.callback(container.remove, force=True, v=True)


def _belongs_to_the_image(target: Path, source: Path) -> bool:
    """This machine's programs and libraries would break the image's own."""
    is_program = target.name in ("bin", "lib", "lib64", "include", "libexec")
    return target == source and is_program and any(map(target.is_relative_to, _IMAGES_OWN))


async def _watch(
    container: Container, limits: Limits, outputs: list[IO[bytes]]
) -> tuple[int, Cap | None]:
    started = inspected = time.monotonic()
    while True:
        await off_loop(container.reload)
        state: dict[str, Any] = container.attrs["State"]
        if not state["Running"]:
            # A child that the kernel ended for memory shows only as its status.
            is_out_of_memory = state["OOMKilled"] or state["ExitCode"] == _KILLED
            return state["ExitCode"], "memory" if is_out_of_memory else None
        if time.monotonic() - inspected >= _INSPECT_SECONDS:
            inspected = time.monotonic()
            written = sum(os.fstat(file.fileno()).st_size for file in outputs)
            processes = await off_loop(_processes, container)
            if cap := limits.exceeded_by(inspected - started, written, processes, memory=0):
                return _KILLED, cap
        await asyncio.sleep(_POLL_SECONDS)


def _processes(container: Container) -> int:
    with suppress(APIError):  # It has just ended.
        return len(container.top().get("Processes") or ())
    return 0
