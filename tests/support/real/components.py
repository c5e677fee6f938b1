"""Real programs, on loopback with their call-outs off. A missing one is a failure."""

import json
import os
import pwd
import shutil
import signal
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

from tests.support.places import CACHE
from tests.support.waiting import eventually, free_ports

QUEUE_PROGRAMS = (Path("/opt/ratchet-dev") if os.geteuid() == 0 else CACHE) / "queue/bin"
OSV_PROGRAMS = CACHE / "osv/bin"
N8N = CACHE / "n8n/node_modules/.bin/n8n"
PASSWORD = "only-for-tests-1"
_N8N_CALL_OUTS = """DIAGNOSTICS VERSION_NOTIFICATIONS VERSION_NOTIFICATIONS_WHATS_NEW TEMPLATES
DYNAMIC_BANNERS LICENSE_AUTO_RENEW COMMUNITY_PACKAGES VERIFIED_PACKAGES AI_GATEWAY PYTHON"""
_N8N_MODULES = (
    "mcp-registry,community-packages,instance-ai,chat-hub,workflow-builder,quick-connect,otel"
)
_GITEA_SETTINGS = """WORK_PATH = {folder}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
[webhook]
ALLOWED_HOST_LIST = loopback
DELIVER_TIMEOUT = 30
[cron.update_checker]
ENABLED = false
"""


@contextmanager
def server(command, log, is_ready, **options):
    with log.open("a") as output:
        process = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
            **options,
        )

    def has_started():
        assert process.poll() is None, "it ended"
        with suppress(httpx.TransportError):
            return is_ready()

    try:
        eventually(has_started, seconds=600, pause=0.3)
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        print(log.read_text()[-3000:])


def _unprivileged(folder):
    """Options for a program that refuses to run as root, and gets this folder for its own."""
    options = {"cwd": folder, "env": {"PATH": os.defpath, "HOME": str(folder)}}
    if os.geteuid() == 0:
        nobody = pwd.getpwnam("nobody")
        options |= {"user": nobody.pw_uid, "group": nobody.pw_gid}
        for path in (folder, *folder.iterdir()):
            os.chown(path, nobody.pw_uid, nobody.pw_gid)
    return options


@contextmanager
def gitea():
    """Gives an API client for its administrator, whose login is `team`."""
    port = free_ports()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        program = shutil.copy(CACHE / "gitea/bin/gitea", folder)
        (folder / "app.ini").write_text(_GITEA_SETTINGS.format(folder=folder, port=port))
        options = _unprivileged(folder)
        command = [program, "--config", folder / "app.ini"]
        subprocess.run([*command, "migrate"], check=True, capture_output=True, **options)
        account = f"--username=team --password={PASSWORD} --email=team@example.invalid --admin"
        subprocess.run(
            [*command, "admin", "user", "create", *account.split()], check=True, **options
        )
        url, hooks = (
            f"http://127.0.0.1:{port}/api/v1",
            {"response": [httpx.Response.raise_for_status]},
        )
        with (
            httpx.Client(
                base_url=url, auth=("team", PASSWORD), event_hooks=hooks, timeout=60
            ) as api,
            server([*command, "web"], folder / "log.txt", lambda: api.get("/version"), **options),
        ):
            yield api


@contextmanager
def seaweedfs(folder, port, key, secret):
    """An S3 server on `port`. It takes the next seven too."""
    owner = {"name": "team", "credentials": [{"accessKey": key, "secretKey": secret}]}
    folder.mkdir(exist_ok=True)
    (folder / "s3.json").write_text(json.dumps({"identities": [owner | {"actions": ["Admin"]}]}))
    parts = ("s3", "master", "volume", "filer")
    names = [f"{part}.{kind}" for kind in ("port", "port.grpc") for part in parts]
    command = [
        *(CACHE / "seaweedfs/bin/weed", "server", "-s3", "-dir=.", "-s3.config=s3.json"),
        *("-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-s3.port.iceberg=0"),
        *("-master.volumeSizeLimitMB=8", "-volume.max=50"),
        *("-s3.localSocket=s3.sock", "-filer.localSocket=filer.sock"),
        *(f"-{name}={port + offset}" for offset, name in enumerate(names)),
    ]
    url, env = f"http://127.0.0.1:{port}", {"HOME": str(folder)}
    with server(command, folder / "log.txt", lambda: httpx.get(url), cwd=folder, env=env):
        yield
    for offset, part in enumerate(parts, start=len(parts)):  # No flag moves these.
        Path(f"/tmp/seaweedfs-{part}-grpc-{port + offset}.sock").unlink(missing_ok=True)


def n8n_environment(folder, port):
    """`port` and the one after it must be free."""
    return {
        **{f"N8N_{name}_ENABLED": "false" for name in _N8N_CALL_OUTS.split()},
        "N8N_DISABLED_MODULES": _N8N_MODULES,
        "N8N_USER_FOLDER": str(folder),
        "N8N_LISTEN_ADDRESS": "127.0.0.1",
        "N8N_PORT": str(port),
        "N8N_RUNNERS_BROKER_LISTEN_ADDRESS": "127.0.0.1",
        "N8N_RUNNERS_BROKER_PORT": str(port + 1),
        "NODE_COMPILE_CACHE": str(CACHE / "node-compiled"),  # Each n8n command starts sooner.
        "PATH": os.pathsep.join(map(str, (N8N.parent, CACHE / "nodejs/bin", os.environ["PATH"]))),
    }


@contextmanager
def queue(log):
    """PostgreSQL and Redis. Gives the variables that put n8n into queue mode on them."""
    database, broker, programs = free_ports(), free_ports(), QUEUE_PROGRAMS
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        options = _unprivileged(folder)
        create = [programs / "initdb", "--no-sync", "--auth=trust", "--username=n8n", "data"]
        subprocess.run(create, check=True, capture_output=True, **options)
        postgres = f"-D data -h 127.0.0.1 -p {database} -k {folder}".split()
        is_up = [programs / "pg_isready", "--quiet", "--host=127.0.0.1", f"--port={database}"]
        redis = [programs / "redis-server", "--bind", "127.0.0.1", "--port", str(broker)]
        ping = [programs / "redis-cli", "-p", str(broker), "ping"]
        with (
            server([programs / "postgres", *postgres], log, lambda: _succeeds(is_up), **options),
            server(redis, log, lambda: _succeeds(ping), **options),
        ):
            yield {
                "EXECUTIONS_MODE": "queue",
                "DB_POSTGRESDB_HOST": "127.0.0.1",
                "DB_POSTGRESDB_PORT": str(database),
                "DB_POSTGRESDB_USER": "n8n",
                "DB_POSTGRESDB_DATABASE": "postgres",
                "QUEUE_BULL_REDIS_HOST": "127.0.0.1",
                "QUEUE_BULL_REDIS_PORT": str(broker),
            }


def _succeeds(command):
    return subprocess.run(command, capture_output=True).returncode == 0


@contextmanager
def ollama(folder, name, gguf, parameters=(), template=""):
    """Gives the URL of an Ollama that serves one model."""
    url = f"http://127.0.0.1:{free_ports()}"
    env = {"HOME": str(folder), "OLLAMA_HOST": url, "OLLAMA_NO_CLOUD": "1", "PATH": os.defpath}
    program = CACHE / "ollama/bin/ollama"
    source = f"FROM {gguf}" + f'\nTEMPLATE """{template}"""' * bool(template)
    with server([program, "serve"], folder / "ollama.log", lambda: httpx.get(url), env=env):
        (folder / "Modelfile").write_text("\nPARAMETER ".join([source, *parameters]))
        subprocess.run(
            [program, "create", name], cwd=folder, env=env, check=True, capture_output=True
        )
        yield url
