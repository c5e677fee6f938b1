"""The bubblewrap sandbox, for Linux."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from ratchet.errors import EnvironmentFault
from ratchet.text import tail
from ratchet_sandbox import servers
from ratchet_sandbox.cgroup import task_limit
from ratchet_sandbox.mounts import mounts_of
from ratchet_sandbox.protocol import HOST, SYSTEM_PATH, Command, Outcome, Tree
from ratchet_sandbox.supervision import supervise

_ISOLATION = "--unshare-all --die-with-parent --new-session --cap-drop ALL --clearenv"
_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store")
_ETC = (
    *("alternatives", "ld.so.cache", "localtime", "mime.types", "os-release", "ssl/certs"),
    *("passwd", "group", "protocols", "services", "fonts", "maven/m2.conf", "maven/logging"),
)
_CPUS = "/sys/devices/system/cpu/possible"  # mongod's allocator aborts without it.
_HOSTS = "127.0.0.1 localhost sandbox\n::1 localhost\n"
_NETWORK = ("/etc/hosts", "/etc/resolv.conf", "/etc/nsswitch.conf", "/etc/pki")
# Databases refuse to run as root. Only the number changes: the files' owner is mapped to it too.
_NOT_ROOT = ("--unshare-user", "--uid", str(servers.NOBODY), "--gid", str(servers.NOBODY))
_HOME = "/tmp/home"
_INSTALL = "Install it (`sudo apt install bubblewrap`, or your system's equivalent)"


class Bubblewrap:
    """Namespaces of its own for each command, with only the lent files in view."""

    name = "bwrap"
    system = HOST

    def __init__(self) -> None:
        program = shutil.which("bwrap")
        if program is None:
            raise EnvironmentFault(f"bubblewrap is missing. {_INSTALL}.")
        self._program = program

    def root(self, tree: Tree) -> Path:
        """The checkout's own path, so that an editable install imports the copy."""
        return tree.origin

    async def run(self, command: Command) -> Outcome:
        command = servers.started_within(command)
        limits = command.limits
        # RLIMIT_AS would break node and the JVM. The supervisor enforces the caps on the whole
        # tree; these hold between its looks.
        backstops = (
            f"--data={limits.memory_mb * 2**21}",
            f"--fsize={limits.file_bytes}",
            f"--nproc={limits.tasks}",
            "--core=0",
        )
        with (
            tempfile.TemporaryFile() as status,
            tempfile.NamedTemporaryFile("w") as hosts,
            task_limit(limits.tasks) as launcher,
        ):
            hosts.write(_HOSTS + "".join(f"127.0.0.1 {host}\n" for host in command.hosts))
            hosts.flush()
            argv = [
                *launcher,
                *(self._program, *_ISOLATION.split(), "--hostname", "sandbox"),
                *(_NOT_ROOT if command.servers and os.geteuid() == 0 else ()),
                *("--json-status-fd", str(status.fileno())),
                *_system(hosts.name, limits.file_bytes),
                *(_network() if command.network else ()),
                *_mounts(command),
                *("--remount-ro", "/", "--chdir", str(command.tree.origin / command.folder)),
            ]
            for name, value in command.environment(SYSTEM_PATH, _HOME).items():
                argv += ["--setenv", name, value]
            argv += ["--", "prlimit", *backstops, "--", *command.argv]
            outcome = await supervise(argv, limits, pass_fds=[status.fileno()])
            status.seek(0)
            # bubblewrap reports an exit code only if it got as far as running the command.
            if b"exit-code" not in status.read() and not outcome.exceeded:
                raise EnvironmentFault(
                    f"bubblewrap does not start: {tail(outcome.stderr, 2)}\n"
                    "It needs user namespaces; see docs/sandbox.md for Ubuntu and containers."
                )
        servers.require_started(command, outcome)
        return outcome


def _system(hosts: str, scratch_bytes: int) -> Iterator[str]:
    for folder in map(Path, _SYSTEM):
        if folder.is_symlink():
            yield from ("--symlink", str(folder.readlink()), str(folder))
        else:
            yield from ("--ro-bind-try", str(folder), str(folder))
    for name in (*_ETC, *(path.name for path in Path("/etc").glob("java-*"))):
        yield from ("--ro-bind-try", f"/etc/{name}", f"/etc/{name}")
    yield from ("--ro-bind-try", _CPUS, _CPUS)
    yield from ("--ro-bind", hosts, "/etc/hosts", "--proc", "/proc", "--dev", "/dev")
    for scratch in ("/tmp", "/dev/shm"):
        yield from ("--size", str(scratch_bytes), "--tmpfs", scratch)
    yield from ("--remount-ro", "/dev", "--dir", _HOME)


def _network() -> Iterator[str]:
    yield "--share-net"
    for path in _NETWORK:
        yield from ("--ro-bind-try", path, path)


def _mounts(command: Command) -> Iterator[str]:
    for target, source, is_writable in mounts_of(command):
        if source is None:
            yield from ("--tmpfs", str(target))
        else:
            yield from ("--bind" if is_writable else "--ro-bind", str(source), str(target))
