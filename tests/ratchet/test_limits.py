"""Input beyond each stated limit is refused with its cause."""

import pytest

from ratchet.cards import parse_card
from ratchet.errors import InputError
from ratchet.service.client import connect
from ratchet.service.jobs import Hosting
from ratchet_judge.app import create_app
from tests.support.scripted_model import Say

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


@pytest.mark.real
def test_a_model_that_floods_is_cut_off(calc, model):
    model.says(Say("x" * 5_000_000))
    ended = calc.run("--budget=1")
    assert (ended.verdict, "cut off" in ended.reasons) == ("rejected", True), ended.reasons
    assert ended.artifact("events.jsonl").stat().st_size < 3_000_000
