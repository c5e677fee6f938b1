import pytest

from tests.support.hooks import shop as build_shop
from tests.support.real.agents import agents


@pytest.fixture
def real(home, monkeypatch):
    """The plain programs are on PATH, and talk to a scripted model."""
    with agents() as running:
        for name, value in running.env.items():
            monkeypatch.setenv(name, value)
        yield running


@pytest.fixture
def shop(repo):
    return build_shop(repo)
