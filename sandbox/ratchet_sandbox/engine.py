"""The Docker engine: reaching it, the gate image, and how it sees our files."""

import hashlib
import os
import re
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Any

import docker
from docker.errors import DockerException, ImageNotFound, NotFound

from ratchet.concurrency import off_loop
from ratchet.errors import EnvironmentFault

LABEL = "ratchet.sandbox"
_PACKAGED = Path(__file__).with_name("Dockerfile")
_DOCKERFILE = _PACKAGED if _PACKAGED.exists() else Path(__file__).parents[1] / "Dockerfile"
_DESKTOP_SOCKET = Path.home() / ".docker/run/docker.sock"


@contextmanager
def as_fault(doing: str) -> Iterator[None]:
    try:
        yield
    except (DockerException, OSError) as error:
        cause = getattr(error, "explanation", None) or error
        raise EnvironmentFault(f"Docker cannot {doing}: {cause}") from error


@dataclass(frozen=True)
class Engine:
    """A connection to the engine, and how it names this process's files."""

    client: docker.DockerClient
    network: str  # For the steps that may use one.
    volumes: dict[Path, Path] | None  # If we are in one of its containers: our mounts' sources.

    @classmethod
    def connect(cls) -> "Engine":
        try:
            client = _client()
        except DockerException as error:
            raise EnvironmentFault(
                "No Docker engine is answering. Start one, or set DOCKER_HOST."
            ) from error
        with as_fault("be asked about itself"):
            with suppress(DockerException):  # A killed run leaves its last, stopped container.
                client.containers.prune({"label": LABEL, "until": "24h"})
            has_bridge = bool(client.networks.list(filters={"driver": "bridge"}))
            return cls(client, "bridge" if has_bridge else "host", _own_volumes(client))

    def has_image(self, name: str) -> bool:
        with as_fault(f"look for the image {name}"), suppress(ImageNotFound):
            return bool(self.client.images.get(name))
        return False

    async def pull(self, image: str) -> None:
        """Step by step, so that it can be interrupted."""
        with as_fault(f"pull {image}"):
            steps = await off_loop(self.client.api.pull, image, stream=True, decode=True)
            await _follow(steps, f"pull {image}")

    async def build_default_image(self) -> None:
        """Step by step, so that it can be interrupted."""
        doing = "build the gate image (set sandbox_image to use another)"
        with as_fault(doing):
            steps = await off_loop(
                self.client.api.build,
                fileobj=BytesIO(_DOCKERFILE.read_bytes()),
                tag=default_image(),
                network_mode="host" if self.network == "host" else None,
                forcerm=True,
                decode=True,
            )
            await _follow(steps, doing)

    def outside(self, path: Path) -> Path | None:
        """The engine's name for one of our paths; None if it has no way to it."""
        if self.volumes is None or path.is_relative_to("/dev"):
            return path
        inner = max(filter(path.is_relative_to, self.volumes), default=None)
        return self.volumes[inner] / path.relative_to(inner) if inner else None


async def _follow(steps: Iterator[dict[str, Any]], doing: str) -> None:
    while step := await off_loop(lambda: next(steps, None)):
        if "error" in step:
            raise EnvironmentFault(f"Docker cannot {doing}: {step['error']}")


def default_image() -> str:
    return f"ratchet-gates:{hashlib.sha256(_DOCKERFILE.read_bytes()).hexdigest()[:12]}"


def _client() -> docker.DockerClient:
    if not os.environ.get("DOCKER_HOST") and _DESKTOP_SOCKET.exists():
        return docker.DockerClient(f"unix://{_DESKTOP_SOCKET}", timeout=120)
    return docker.from_env(timeout=120)


def _own_volumes(client: docker.DockerClient) -> dict[Path, Path] | None:
    if not Path("/.dockerenv").exists():
        return None
    # With the host's network, the host name is not the container's id, but a mount's path has it.
    mounts = Path("/proc/self/mountinfo").read_text()
    for name in (*re.findall(r"/([0-9a-f]{64})/hostname ", mounts), socket.gethostname()):
        with suppress(NotFound):
            found = client.containers.get(name).attrs["Mounts"]
            return {Path(m["Destination"]): Path(m["Source"]) for m in found if m.get("Source")}
    return None
