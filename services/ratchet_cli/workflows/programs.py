"""Runs n8n's commands, and keeps a server running for as long as a check takes."""

import os
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from ratchet.errors import EnvironmentFault
from ratchet.text import tail

SECONDS = 300
_NEEDS_NODE = "n8n 2.40 needs Node.js 24 or later."
_NOT_FOUND = 127
_CALL_OUTS = """DIAGNOSTICS VERSION_NOTIFICATIONS VERSION_NOTIFICATIONS_WHATS_NEW TEMPLATES
DYNAMIC_BANNERS LICENSE_AUTO_RENEW COMMUNITY_PACKAGES VERIFIED_PACKAGES AI_GATEWAY PYTHON"""
WITHOUT_CALL_OUTS = {
    **{f"N8N_{name}_ENABLED": "false" for name in _CALL_OUTS.split()},
    "N8N_DISABLED_MODULES": (
        "mcp-registry,community-packages,instance-ai,chat-hub,workflow-builder,quick-connect,otel"
    ),
}


@dataclass(frozen=True)
class Running:
    """A program that we started, and what it has printed."""

    name: str
    process: subprocess.Popen[bytes]
    log: IO[bytes]

    @property
    def output(self) -> str:
        size = os.fstat(self.log.fileno()).st_size
        return os.pread(self.log.fileno(), size, 0).decode(errors="replace")

    def failure(self) -> EnvironmentFault:
        output = self.output
        # n8n checks the version of Node.js itself, and names the one that it found.
        lacks_node = self.process.returncode == _NOT_FOUND or "Node.js version" in output
        advice = f"\n{_NEEDS_NODE} Put it first on PATH." if lacks_node else ""
        return EnvironmentFault(f"`{self.name}` failed:\n{tail(output)}{advice}")

    def require_alive(self) -> None:
        if self.process.poll() is not None:
            raise self.failure()


@contextmanager
def started(name: str, command: Sequence[str], env: Mapping[str, str]) -> Iterator[Running]:
    # To a file: n8n's commands can spin for ever on a pipe.
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, env=env, process_group=0
        )
        try:
            yield Running(name, process, log)
        finally:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(60)
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)  # n8n starts a task runner of its own.
            process.wait()


def find_n8n(program: str) -> str:
    if found := shutil.which(program):
        return str(Path(found).absolute())
    raise EnvironmentFault(f"Cannot run {program}. Install n8n, or pass --n8n. {_NEEDS_NODE}")


def started_n8n(program: str, *args: str, **variables: str) -> AbstractContextManager[Running]:
    env = {**WITHOUT_CALL_OUTS, **os.environ, **variables}
    return started(f"n8n {args[0]}", [find_n8n(program), *args], env)


def call_n8n(program: str, *args: str) -> None:
    with started_n8n(program, *args) as n8n:
        try:
            status = n8n.process.wait(SECONDS)
        except subprocess.TimeoutExpired as error:
            raise EnvironmentFault(f"n8n {args[0]} took over {SECONDS} s.") from error
        if status or "An error occurred" in n8n.output or "Error updating database" in n8n.output:
            raise n8n.failure()
