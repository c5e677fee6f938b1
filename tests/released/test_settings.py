import pytest

from tests.released.support.documents import read_json
from tests.released.support.losses import losses
from tests.released.support.schemas import schema_breaks
from tests.released.support.settings import read_settings, refusal, settings_schema


@pytest.fixture
def settings(release):
    return read_json(release / "settings/settings.json")


def values_where(settings, condition):
    return {key: setting["value"] for key, setting in settings.items() if setting[condition]}


def test_every_setting_keeps_its_default(settings, home):
    assert losses({key: s["default"] for key, s in settings.items()}, read_settings(home)) == []


def test_every_setting_still_takes_the_values_that_it_took(release):
    was = read_json(release / "settings/schema.json")
    for setting in was["properties"].values():
        setting.pop("default", None)  # A list of defaults may grow.
    assert schema_breaks(was, settings_schema()) == []


def test_a_users_file_is_read_whole(release, settings, home):
    read = read_settings(home, user=(release / "settings/user.toml").read_bytes())
    assert losses(values_where(settings, "line"), read) == []


def test_a_repositorys_file_is_read_whole(release, settings, home):
    read = read_settings(home, repository=(release / "settings/repository.toml").read_bytes())
    assert losses(values_where(settings, "inRepository"), read) == []
    assert refusal(home, repository=(release / "settings/starter.toml").read_bytes()) is None


def test_every_variable_is_read(settings, home):
    variables = {name: text for s in settings.values() for name, text in s["variable"].items()}
    assert (
        losses(values_where(settings, "variable"), read_settings(home, variables=variables)) == []
    )


def test_a_repository_still_cannot_set_what_was_the_users_alone(settings, home):
    lines = {key: s["line"].encode() for key, s in settings.items() if not s["inRepository"]}
    allowed = [key for key, line in lines.items() if key not in str(refusal(home, repository=line))]
    assert allowed == []
