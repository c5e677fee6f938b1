"""What every sandbox must do, and what an isolating one must do as well."""

import asyncio
import socket
import sys
import uuid
from contextlib import closing

import docker
import psutil
import pytest

from ratchet.errors import EnvironmentFault
from ratchet.settings.load import Settings, load_settings
from ratchet_sandbox.protocol import Command, Limits, Tree
from ratchet_sandbox.selection import open_sandbox
from tests.support.direct.environments import our_python

pytestmark = pytest.mark.anyio
DOCKER = pytest.param("docker", marks=pytest.mark.real(component="docker"))
EVERY = pytest.mark.parametrize("name", ["bwrap", "none", DOCKER])
ISOLATING = pytest.mark.parametrize("name", ["bwrap", DOCKER])


@pytest.fixture
def python(tmp_path, name, request):
    tree = Tree(tmp_path / "copy", tmp_path / "origin")
    tree.copy.mkdir()
    tree.origin.mkdir()
    program, readable = sys.executable, our_python().installation
    if name == "docker":
        request.getfixturevalue("in_docker")
        program, readable = "python3", ()

    async def run(code, extras=None, **limits):
        argv, caps = (program, "-S", "-c", code), Limits(**{"seconds": 60, **limits})
        sandbox = await open_sandbox(load_settings({"sandbox": name}))
        return await sandbox.run(Command(argv, tree, caps, readable=readable, **extras or {}))

    return run


def running(marker):
    processes = psutil.process_iter(["cmdline"])
    return [p for p in processes if any(marker in part for part in p.info["cmdline"] or ())]


@EVERY
async def test_a_failing_command_is_an_outcome_and_writes_go_to_the_copy(python, tmp_path):
    outcome = await python("open('made', 'w'); print('out'); raise SystemExit('err')")
    assert (outcome.status, outcome.stdout, outcome.stderr) == (1, "out\n", "err\n")
    assert [path.parent.name for path in tmp_path.glob("*/made")] == ["copy"]


@EVERY
async def test_the_environment_is_empty(python, monkeypatch):
    monkeypatch.setenv("SOME_API_KEY", "value")
    outcome = await python("import os; print(*os.environ)")
    assert "PATH" in outcome.stdout
    assert "SOME_API_KEY" not in outcome.stdout


@EVERY
@pytest.mark.parametrize(
    ("cap", "code", "limits"),
    [
        ("time", "pass", {"seconds": 0.5}),
        ("memory", "held = b'x' * 120 * 2**20", {"memory_mb": 100}),
        ("output", "print('x' * 10**6, flush=True)", {"output_bytes": 10**5}),
        ("processes", "[os.fork() for _ in range(4)]", {"processes": 8}),
    ],
)
async def test_a_command_is_stopped_at_its_cap(python, cap, code, limits):
    marker = uuid.uuid4().hex
    outcome = await python(f"import os, time; {code}; time.sleep(50)  # {marker}", **limits)
    assert (outcome.exceeded, running(marker)) == (cap, [])


@EVERY
async def test_cancelling_ends_even_a_child_in_its_own_session(python, tmp_path):
    marker = uuid.uuid4().hex
    code = (
        f"import os, time; os.fork() or (os.setsid(), open('up', 'w')); time.sleep(50) # {marker}"
    )
    task = asyncio.create_task(python(code))
    while not (tmp_path / "copy/up").exists() and not task.done():
        await asyncio.sleep(0.02)
    assert running(marker)
    task.cancel()
    await asyncio.gather(task, return_exceptions=True)
    assert not running(marker)


@ISOLATING
async def test_code_cannot_reach_our_listener_or_our_files(python, tmp_path):
    (tmp_path / "private").write_text("secret")
    (tmp_path / "origin/.git").mkdir()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        outcome = await python(f"import socket; socket.create_connection({listener.getsockname()})")
    assert "ConnectionRefusedError" in outcome.stderr
    hidden = [str(tmp_path / "private"), str(tmp_path / "origin/.git")]
    assert (
        await python(f"import os; print(*map(os.path.exists, {hidden}))")
    ).stdout == "False False\n"
    await python(f"open({str(tmp_path / 'escaped')!r}, 'w')")
    assert not (tmp_path / "escaped").exists()
    flags = "import os; print(*(os.statvfs(p).f_flag & os.ST_RDONLY for p in ('/', '/usr', '.')))"
    assert (await python(flags)).stdout == "1 1 0\n"


@ISOLATING
async def test_a_flood_of_processes_cannot_outrun_the_supervisor(python, tmp_path):
    flood = """import os, time
os.fork() and time.sleep(50)
for _ in range(9):  # 512 at most, were there no limit.
    try:
        os.fork() or open(f"born-{os.getpid()}", "w")
    except OSError:
        pass
time.sleep(50)"""
    assert (await python(flood, processes=4)).exceeded == "processes"
    assert len(list(tmp_path.glob("copy/born-*"))) <= 32


@ISOLATING
async def test_only_a_command_that_asks_for_the_network_has_one(python):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        call = f"import socket; socket.create_connection({listener.getsockname()})"
        assert (await python(call, {"network": True})).status == 0
    own = "import socket as s; a = s.create_server(('localhost', 0)); s.create_connection(a.getsockname())"
    assert (await python(own)).status == 0


@EVERY
async def test_a_lent_folder_appears_in_the_copy(python, tmp_path, name):
    (tmp_path / "lent").mkdir()
    (tmp_path / "lent/file").write_text("theirs")
    code = "print(open('deps/x/file').read()); open('deps/x/new', 'w')"
    outcome = await python(code, {"lent": {"deps/x": tmp_path / "lent"}})
    assert outcome.stdout == "theirs\n"
    assert ("Read-only" in outcome.stderr) == (name != "none")


@pytest.mark.parametrize("name", [DOCKER])
async def test_a_container_is_locked_down_and_then_removed(python, tmp_path):
    """An engine with no bridge gives no container a network, so look at what was asked for."""
    task = asyncio.create_task(python("open('up', 'w'); import time; time.sleep(50)"))
    while not (tmp_path / "copy/up").exists() and not task.done():
        await asyncio.sleep(0.02)

    def ours():
        found = client.api.containers(all=True, filters={"label": "ratchet.sandbox"})
        return [item["Id"] for item in found if str(tmp_path) in str(item["Mounts"])]

    with closing(docker.from_env()) as client:
        asked = client.api.inspect_container(*ours())["HostConfig"]
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)
        assert not ours()
    assert (asked["NetworkMode"], asked["CapDrop"], asked["Privileged"]) == ("none", ["ALL"], False)


async def test_with_no_sandbox_auto_stops_and_gives_the_fix(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(EnvironmentFault, match=r"apt install bubblewrap.*\nNo Docker engine"):
        await open_sandbox(Settings())


@ISOLATING
async def test_a_sandbox_that_cannot_start_is_a_fault_and_not_a_failed_command(python, tmp_path):
    (tmp_path / "copy").rmdir()
    with pytest.raises(EnvironmentFault, match=r"does not start|cannot run a container"):
        await python("pass")
