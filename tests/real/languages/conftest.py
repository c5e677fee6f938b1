import pytest

from tests.support.projects import SAMPLES


@pytest.fixture(scope="session")
def sample_checkouts():
    return {}


@pytest.fixture
def sample_repo(language, sample_checkouts, toolchains, tmp_path_factory):
    """The same checkout for every test of a language, so that its baseline is measured once."""
    if language not in sample_checkouts:
        sample_checkouts[language] = SAMPLES[language].check_out(tmp_path_factory.mktemp(language))
    return sample_checkouts[language].card(tests=[SAMPLES[language].failing])
