import pytest

from ratchet.errors import InputError
from ratchet.settings.load import Settings, load_settings
from ratchet.settings.types import Count, RepositoryMaySet, is_open_to_repositories


def test_flags_beat_variables_which_beat_the_repository_which_beats_the_user(home, monkeypatch):
    home.mkdir()
    (home / "config.toml").write_text("budget = 1\nmin_coverage = 50\n")
    assert load_settings().budget == 1
    assert load_settings({}, b"budget = 2").budget == 2
    monkeypatch.setenv("AGENT_BUDGET", "3")
    assert load_settings({}, b"budget = 2").budget == 3
    settings = load_settings({"budget": "4"}, b"budget = 2")
    assert (settings.budget, settings.min_coverage) == (4, 50)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file_as_people_save_it_reads_like_a_clean_one(encoding):
    text = '# Café\r\nmodels = "a/b, c/d"\r\njudgeModel = ""\r\nmin-coverage = "70"\r\n'
    settings = load_settings({}, text.encode(encoding))
    assert (settings.models, settings.judge_model) == (("a/b", "c/d"), "none")
    assert settings.min_coverage == 70


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\nbudgte = 1", r'config\.toml:2: unknown setting "budgte"\. Did you mean "budget"'),
        ("budget = 0", "greater than 0"),
        ("budget = true", "takes a number"),
        ("budget = ", "not valid TOML"),
        ('sandbox = "none"', "cannot turn the sandbox off"),
        ('python = "./run-me"', 'cannot set "python"'),
        ('n8nUrl = "http://elsewhere.invalid"', 'cannot set "n8n_url"'),
        ('builders = "http://elsewhere.invalid"', 'cannot set "builders"'),
        ('forge_api_url = "api.github.com"', "starts with http"),
        ('repositories = ["https://forge.invalid/team/shop"]', "owner/name"),
        ('slack_approvers = ["@someone"]', "member id"),
        ('models = ["huggingface/https://elsewhere.invalid"]', "where a model lives"),
    ],
)
def test_a_bad_or_overreaching_repository_file_is_refused_by_cause(text, message):
    with pytest.raises(InputError, match=message):
        load_settings({}, text.encode())


def test_a_setting_that_does_not_say_otherwise_is_the_users_alone():
    class Later(Settings):
        unmarked: str = ""
        marked: RepositoryMaySet[Count | None] = None

    fields = Later.model_fields
    assert not is_open_to_repositories(fields["unmarked"])
    assert is_open_to_repositories(fields["marked"])
