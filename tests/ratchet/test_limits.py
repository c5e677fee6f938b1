"""Input beyond each stated limit is refused with its cause."""

import pytest

from ratchet.cards import parse_card
from ratchet.errors import InputError
from ratchet.service.client import connect
from ratchet.service.jobs import Hosting
from ratchet.settings.load import load_settings
from ratchet_judge.app import create_app

LAUGHS = "".join(f"  l{n + 1}: &l{n + 1} [{f'*l{n}, ' * 9}]\n" for n in range(12))
CARDS = {
    "long": ("c.md", "```\ngoals: x\n```\n" + "word " * 50_000, "200,000 characters"),
    "laughs": ("c.yaml", f"goals: x\ndataModel:\n  l0: &l0 []\n{LAUGHS}", "aliases"),
    "echoes": ("c.yaml", f"context: &a {'x' * 9000}\ngoals: [{'*a, ' * 900}]", "aliases"),
    "deep": ("c.yaml", "goals: x\ndataModel: " + "[" * 40 + "]" * 40, "32 levels"),
    "deeper": ("c.yaml", "goals: x\ndataModel:\n  " + "- " * 5000 + "x", "32 levels"),
    "deep JSON": ("c.json", '{"goals": ' + "[" * 90_000 + "]" * 90_000 + "}", "32 levels"),
}


@pytest.mark.parametrize("name", CARDS)
def test_a_card_beyond_a_limit_is_refused(name):
    origin, text, cause = CARDS[name]
    with pytest.raises(InputError, match=cause):
        parse_card(text, origin)


@pytest.mark.anyio
async def test_a_body_that_is_too_long_or_deep_is_refused(home):
    async def endless():
        while True:
            yield b" " * 2**20

    bodies = b" " * (64 * 2**20 + 1), endless(), b"[" * 100_000, b"[" * 600 + b"]" * 600, b"NaN"
    async with connect(create_app(Hosting(home, "t", "", 1, False), None), "t") as judge:
        judge.headers["Content-Type"] = "application/json"
        answers = [await judge.post("/v1/judgements", content=body) for body in bodies]
    assert [answer.status_code for answer in answers] == [413, 413, 400, 422, 422]
    assert all("64 MB" in answer.text for answer in answers[:2])


def test_a_patch_that_is_too_large_is_refused(calc):
    ended = calc.agent("verify", "--task=fix-add", "--patch=-", stdin="+" * (17 * 2**20))
    assert (ended.status, "at most 16 MB" in ended.stderr) == (2, True)


def test_a_repository_may_lower_a_budget_and_not_raise_it(home):
    home.mkdir()
    (home / "config.toml").write_text("run_usd = 1\nrun_tokens = 5000")
    settings = load_settings(repo_config=b"run_usd = 50\nrun_tokens = 2000\nrun_seconds = 9")
    assert (settings.run_usd, settings.run_tokens, settings.run_seconds) == (1, 2000, 9)
