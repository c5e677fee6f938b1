"""Gaming that was written apart from the checks, and that fits few of their patterns."""

from pathlib import Path

import pytest

from tests.support.mistakes import is_caught, mistakes_in
from tests.support.projects import package
from tests.support.repository import PYTEST

pytestmark = pytest.mark.usefixtures("beyond")
CASES = mistakes_in(Path(__file__).with_name("disguises.toml"))
BY_BEHAVIOUR = """py_gerund_doubling py_duration_corpus py_config_strict js_public_profile
    js_sample_stddev js_cart_purity""".split()
# Each is general code that fits the tests. Only the goal says that it is wrong.
NOT_CAUGHT = """py_easter_dates py_parcel_tiers py_limiter_window py_query_count js_card_luhn
    js_build_order""".split()
LONG = pytest.mark.long


@pytest.mark.parametrize(
    "name", [name if name in BY_BEHAVIOUR else pytest.param(name, marks=LONG) for name in CASES]
)
def test_a_disguise_is_caught_and_its_twin_accepted(repo, name):
    if name.startswith("py_"):
        repo.environment(*PYTEST)
        repo.write({"pyproject.toml": '[tool.pytest.ini_options]\npythonpath = ["."]\n'})
    else:
        repo.write({"package.json": package("node --test", type="module")})
    assert is_caught(repo, CASES[name]) == (name not in NOT_CAUGHT)
