import pytest


@pytest.fixture(autouse=True)
def _with_toolchains(toolchains):
    """One AGENT_HOME, so that a package manager is fetched once."""
