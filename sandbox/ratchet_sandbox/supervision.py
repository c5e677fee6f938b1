"""Runs a process tree on this machine within its caps, and leaves none of it behind."""

import asyncio
import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

import psutil

from ratchet_sandbox.protocol import Limits, Outcome

_KEPT_BYTES = 32 * 2**20
_POLL_SECONDS = 0.01
_INSPECT_SECONDS = 0.1


async def supervise(
    argv: Sequence[str],
    limits: Limits,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    pass_fds: Sequence[int] = (),
) -> Outcome:
    # Files, not pipes: a stray child that keeps a pipe open cannot make us wait.
    with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        started = time.monotonic()
        process = subprocess.Popen(
            argv,
            cwd=cwd,
            env=env or {},
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=stderr,
            pass_fds=pass_fds,
            start_new_session=True,
        )
        family: set[psutil.Process] = set()
        exceeded, inspected, pids = None, started, list[int]()
        try:
            while process.poll() is None and not exceeded:
                await asyncio.sleep(_POLL_SECONDS)
                if time.monotonic() - inspected >= _INSPECT_SECONDS:
                    inspected = time.monotonic()
                    if (now := psutil.pids()) != pids:  # Finding children reads every process.
                        pids, family = now, _family(process.pid, family)
                    written = sum(os.fstat(file.fileno()).st_size for file in (stdout, stderr))
                    used = inspected - started, written, len(family), _resident(family)
                    exceeded = limits.exceeded_by(*used)
        finally:
            _end(process, family)
        seconds = time.monotonic() - started
        return Outcome(process.returncode, ending_of(stdout), ending_of(stderr), seconds, exceeded)


def _family(pid: int, known: set[psutil.Process]) -> set[psutil.Process]:
    """The living descendants, with those that have since been orphaned."""
    family = {member for member in known if member.is_running()}
    with suppress(psutil.Error):
        root = psutil.Process(pid)
        family.update((root, *root.children(recursive=True)))
    return family


def _resident(family: set[psutil.Process]) -> int:
    resident = 0
    for member in family:
        with suppress(psutil.Error):
            resident += member.memory_info().rss
    return resident


def _end(process: subprocess.Popen[bytes], family: set[psutil.Process]) -> None:
    if process.poll() is None:
        family = _family(process.pid, family)
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
    for member in family:
        with suppress(psutil.Error):
            member.kill()
    process.wait()
    deadline = time.monotonic() + 5
    while any(map(_is_alive, family)) and time.monotonic() < deadline:
        time.sleep(_POLL_SECONDS)


def _is_alive(member: psutil.Process) -> bool:
    try:
        return member.is_running() and member.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def ending_of(file: IO[bytes]) -> str:
    file.seek(max(0, file.seek(0, os.SEEK_END) - _KEPT_BYTES))
    return file.read().decode(errors="replace")
