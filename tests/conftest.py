import os
import socket

import pytest

from scripts.tiers.marks import pytest_collection_modifyitems  # noqa: F401  A hook.
from tests.support.osv import Osv
from tests.support.projects import TOOLCHAIN_PATH
from tests.support.real.engine import GATES, engine
from tests.support.repository import Repository, calculator
from tests.support.scripted_model import ScriptedModel

_FOREIGN = (
    "AGENT_",
    "OPENAI_",
    "ANTHROPIC_",
    "GEMINI_",
    "OLLAMA_",
    "VIRTUAL_ENV",
    "CONDA_PREFIX",
    "GIT_CONFIG",
    "FORCE_COLOR",
)


@pytest.fixture(scope="session")
def dead_url():
    """A port that is ours, and where nothing answers."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch, dead_url):
    """No test sees the developer's settings, keys or Ollama, or reaches a public API."""
    for name in list(os.environ):
        if name.startswith(_FOREIGN):
            monkeypatch.delenv(name)
    monkeypatch.setenv("AGENT_HOME", str(tmp_path / "agent-home"))
    monkeypatch.setenv("OLLAMA_API_BASE", dead_url)
    monkeypatch.setenv("AGENT_OSV_URL", dead_url)
    monkeypatch.setenv("AGENT_LICENSES_URL", dead_url)
    monkeypatch.setenv("AGENT_DOCS_SITES", "none")
    monkeypatch.setenv("AGENT_RERUNS", "1")  # For speed. The tests of flakiness raise it.
    monkeypatch.setenv("AGENT_QUICK", "true")  # Likewise. See the fixture `beyond`.
    monkeypatch.setenv("DOCKER_HOST", dead_url.replace("http", "tcp"))
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    return tmp_path / "agent-home"


@pytest.fixture
def beyond(home, monkeypatch):
    """The checks beyond the tests, with time enough on any machine."""
    monkeypatch.delenv("AGENT_QUICK")
    monkeypatch.setenv("AGENT_BEYOND_SECONDS", "120")


@pytest.fixture
def model(monkeypatch):
    with ScriptedModel() as server:
        monkeypatch.setenv("OPENAI_API_BASE", f"{server.url}/v1")
        monkeypatch.setenv("AGENT_MODELS", "openai/scripted")
        yield server


@pytest.fixture
def one_shot(home, monkeypatch):
    """The authors of a model that cannot keep up a conversation, for any model."""
    monkeypatch.setenv("AGENT_AUTHOR", "lines")


@pytest.fixture
def osv(monkeypatch):
    with Osv() as server:
        monkeypatch.setenv("AGENT_OSV_URL", server.origin)
        monkeypatch.setenv("AGENT_LICENSES_URL", server.origin)
        yield server


@pytest.fixture
def repo(tmp_path):
    """An empty git repository."""
    return Repository(tmp_path / "repo")


@pytest.fixture
def calc(repo):
    """A repository whose `add` subtracts, with a failing test and the card `fix-add`."""
    return calculator(repo)


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="session")
def docker_host():
    with engine() as url:
        yield url


@pytest.fixture
def in_docker(docker_host, home, monkeypatch):
    monkeypatch.setenv("DOCKER_HOST", docker_host)
    monkeypatch.setenv("AGENT_SANDBOX", "docker")
    monkeypatch.setenv("AGENT_SANDBOX_IMAGE", GATES)


@pytest.fixture
def toolchains(home, monkeypatch, tmp_path_factory):
    """Go, Rust and Node.js on PATH, and one AGENT_HOME, so that its caches serve every test."""
    monkeypatch.setenv("PATH", TOOLCHAIN_PATH)
    monkeypatch.setenv("AGENT_HOME", str(tmp_path_factory.getbasetemp() / "shared-home"))
