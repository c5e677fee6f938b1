"""A real Docker engine with a locally made Debian image. A missing engine is a failure.

`python -m tests.support.real.engine COMMAND` keeps one engine up for all of that command's tests.
"""

import os
import subprocess
import sys
import tempfile
from contextlib import closing, contextmanager, suppress
from io import BytesIO
from pathlib import Path

import docker
import psutil

from tests.support.places import CACHE, ROOT
from tests.support.waiting import eventually

BASE = "ratchet-test-debian"
GATES = "ratchet-test-gates"
# As in the official images, the programs are on PATH, and the data's folder is a volume.
_SERVERS = f"""FROM {BASE}
RUN apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install --yes \\
    --no-install-recommends postgresql redis-server mariadb-server
ENV PATH=$PATH:/usr/lib/postgresql/15/bin
VOLUME /var/lib/postgresql/data
"""
_NO_NETWORK = "--bridge=none --iptables=false --ip6tables=false --ip-forward=false --ip-masq=false"


@contextmanager
def engine():
    """Gives the value for DOCKER_HOST. It has the images BASE and GATES (Python alone)."""
    with _host() as url, closing(docker.DockerClient(url, timeout=900)) as client:
        if not client.images.list(BASE):
            client.api.import_image_from_file(str(CACHE / "debian.tar"), BASE)
        client.images.build(
            path=str(ROOT / "sandbox"),
            tag=GATES,
            buildargs={"BASE": BASE, "TOOLCHAINS": ""},
            network_mode="host",
            container_limits={"memory": 2**31},
            forcerm=True,
        )
        yield url


def build_servers(url):
    """Makes the images postgres, redis and mariadb from Debian's packages. Gives their prefix."""
    with closing(docker.DockerClient(url, timeout=900)) as client:
        image, _ = client.images.build(
            fileobj=BytesIO(_SERVERS.encode()),
            network_mode="host",
            container_limits={"memory": 2**31},
            forcerm=True,
        )
        for name in ("postgres", "redis", "mariadb"):
            image.tag(f"ratchet-test/{name}")
    return "ratchet-test/"


@contextmanager
def _host():
    if url := os.environ.get("RATCHET_TEST_DOCKER_HOST"):
        yield url
        return
    # A second engine with --bridge=none would take the first one's bridge away.
    assert not any(p.info["name"] == "dockerd" for p in psutil.process_iter(["name"])), (
        "A Docker engine is running. To test with it, set RATCHET_TEST_DOCKER_HOST."
    )
    with tempfile.TemporaryDirectory() as folder, Path(folder, "log").open("w") as log:
        url = f"unix://{folder}/docker.sock"
        places = ["--data-root", CACHE / "docker", "--exec-root", f"{folder}/x"]
        command = ["dockerd", "-H", url, *places, "--pidfile", f"{folder}/pid"]
        process = subprocess.Popen([*command, *_NO_NETWORK.split()], stdout=log, stderr=log)

        def answers():
            assert process.poll() is None, Path(log.name).read_text()
            with suppress(docker.errors.DockerException), closing(docker.DockerClient(url)) as api:
                return api.ping()

        try:
            eventually(answers)
            yield url
        finally:
            process.terminate()
            process.wait()
            subprocess.call(["umount", "--quiet", f"{folder}/x/netns/default"])


if __name__ == "__main__":
    with engine() as host:
        sys.exit(
            subprocess.call(sys.argv[1:], env={**os.environ, "RATCHET_TEST_DOCKER_HOST": host})
        )
