"""Runs a process tree on this machine within its caps, and leaves none of it behind."""

import asyncio
import os
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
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
        started, pids = time.monotonic(), set(psutil.pids())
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
        exceeded, ended = None, _ending(process)
        try:
            while not (exceeded or (await asyncio.wait([ended], timeout=_INSPECT_SECONDS))[0]):
                now = set(psutil.pids())
                family, pids = _grown(family, process.pid, now - pids), now
                written = sum(os.fstat(file.fileno()).st_size for file in (stdout, stderr))
                used = time.monotonic() - started, written, len(family), _resident(family)
                exceeded = limits.exceeded_by(*used)
        finally:
            _end(process, family)
        seconds = time.monotonic() - started
        return Outcome(process.returncode, ending_of(stdout), ending_of(stderr), seconds, exceeded)


def _ending(process: subprocess.Popen[bytes]) -> asyncio.Future[object]:
    """On a thread of its own, since a pool's would all be taken by long commands."""
    ended: Future[object] = Future()
    threading.Thread(target=lambda: ended.set_result(process.wait()), daemon=True).start()
    return asyncio.wrap_future(ended)


def _grown(known: set[psutil.Process], root: int, new: set[int]) -> set[psutil.Process]:
    """Only the new processes are read: a machine may have thousands."""
    family, parents = {member for member in known if member.is_running()}, {}
    for pid in new:
        with suppress(psutil.Error):
            found = psutil.Process(pid)
            parents[found] = found.ppid()
    while True:
        ours = {root, *(member.pid for member in family)}
        born = {one for one, parent in parents.items() if parent in ours or one.pid == root}
        if born <= family:
            return family
        family |= born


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
    if process.returncode is None:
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
