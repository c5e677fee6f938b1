"""What is said of a service or a migration that cannot be had."""

import json
import os
import socket

import pytest

from tests.support.direct.services import served

pytestmark = pytest.mark.anyio
MONGODB = {"URL": "mongodb://localhost/shop"}


@pytest.fixture
def programs(tmp_path, monkeypatch):
    """A folder that is first on PATH. No other there has a mongod."""
    folder = tmp_path / "prefix/bin"
    folder.mkdir(parents=True)
    others = [path for path in os.get_exec_path() if not os.access(f"{path}/mongod", os.X_OK)]
    monkeypatch.setenv("PATH", os.pathsep.join([str(folder), *others]))
    return folder


def with_migration(repo, script):
    steps = [{"run": "sh migrate.sh db upgrade"}, {"run": "pytest"}]
    workflow = json.dumps({"jobs": {"test": {"steps": steps}}})
    return repo.commit({".github/workflows/ci.yml": workflow, "migrate.sh": script})


async def test_a_missing_program_is_named_with_the_cure_and_is_no_fault(programs, repo):
    versions = {"mongodb-memory-server": "10.0.0"}
    shop = await served(repo.commit(), MONGODB, versions=versions)
    environment = shop.environment
    assert shop.said[-1].startswith("Going on without MongoDB: the tests need it, and mongod")
    assert (environment.services, environment.fault) == ((), "")
    names = [gap.partition(":")[0] for gap in environment.not_checked if "conda-forge" in gap]
    assert names == ["mongodb-memory-server", "MongoDB"]


async def test_a_server_that_does_not_start_is_left_out_with_its_own_error(programs, repo):
    (programs / "mongod").write_text("#!/bin/sh\necho 'Fatal: this CPU lacks AVX'; exit 1\n")
    (programs / "mongod").chmod(0o755)
    shop = await served(with_migration(repo, "exit 1"), MONGODB)
    (gap,) = shop.environment.not_checked
    assert "does not start: Fatal: this CPU lacks AVX" in gap
    assert (await shop.run("echo ran")).stdout == "ran\n"


async def test_a_migration_runs_quietly_and_before_test_commands_alone(repo):
    shop = await served(with_migration(repo, "echo done | tee schema"))
    assert (await shop.run("cat schema")).stdout == "done\n"
    assert (await shop.run("cat schema", is_test=False)).status == 1


async def test_a_migration_that_fails_on_the_base_is_left_out_and_named(repo):
    shop = await served(with_migration(repo, "echo Error: no engine; seq 9; exit 1"))
    (gap,) = shop.environment.not_checked
    assert gap.startswith("CI's migrations: ") and gap.endswith("no engine")
    assert (await shop.run("true")).status == 0


@pytest.mark.parametrize("is_listening", [True, False])
async def test_with_no_sandbox_nothing_starts_and_a_real_server_stops_the_tests(repo, is_listening):
    with socket.create_server(("127.0.0.1", 0)) as theirs:
        port = theirs.getsockname()[1]
        if not is_listening:
            theirs.close()
        env = {"URL": f"postgres://localhost:{port}/shop"}
        found = (await served(with_migration(repo, "true"), env, "none")).environment
    assert (found.services, found.migrations) == ((), ())
    assert (f"a real PostgreSQL on this machine's port {port}" in found.fault) == is_listening
    assert ("not started with no sandbox" in "".join(found.not_checked)) != is_listening
