"""Input beyond each stated limit is refused with its cause."""

import base64

import pytest

from ratchet.cards import parse_card
from ratchet.contracts.runs import RunRequest
from ratchet.errors import InputError
from ratchet.service.client import connect
from ratchet.service.job_store import MIGRATIONS, JobStore
from ratchet.service.jobs import Hosting
from ratchet.settings.load import load_settings
from ratchet.storage import open_database
from ratchet_cli.host.services import hosted_builder
from ratchet_judge.app import create_app
from ratchet_security import app as security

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


@pytest.mark.parametrize("megabytes", [17, 50])  # The second is more than a request can hold.
def test_a_patch_that_is_too_large_is_refused_before_any_work(calc, home, megabytes):
    ended = calc.agent("verify", "--task=fix-add", "--patch=-", stdin="+" * (megabytes * 2**20))
    assert (ended.status, "at most 16 MB" in ended.stderr) == (2, True)
    assert not (home / "work").exists() and not (calc.path / ".agent/artifacts").exists()


def nested(depth):
    return [nested(depth - 1)] if depth else []


LONG = {"goals": ["word " * 10_000] * 5}
RUN = {"repo": "/nowhere", "card": {"goals": "Add"}}
REFUSED = (
    ({"card": LONG}, "200,000 characters"),
    ({"card": {"goals": "x", "dataModel": nested(40)}}, "32 levels"),
    ({"card": {"goals": " "}}, "cannot be empty"),
    ({"settings": {"candidates": 33}}, "less than or equal to 32"),
    ({"settings": {"budgte": 1}}, 'Did you mean "budget"'),
    ({"patchBase64": "not base64"}, "not base64"),
)


@pytest.mark.anyio
async def test_a_request_is_held_to_the_limits_of_files_and_leaves_no_job(home):
    hosting, patch = Hosting(home, "t", "", 1, False), base64.b64encode(bytes(2**24 + 1)).decode()
    async with (
        hosted_builder(hosting, chores=True) as builder,
        connect(create_app(hosting, None), "t") as judge,
        connect(security.create_app(hosting), "t") as gate,
    ):
        cases = [
            (service, path, RUN | {"patchBase64": ""} | part, cause)
            for service, path in ((builder, "runs"), (judge, "verifications"))
            for part, cause in (*REFUSED, ({"patchBase64": patch}, "16 MB"))
        ]
        cases += [
            (builder, "runs", RUN | {"replay": {"settings": {}, "startBase64": patch}}, "16 MB"),
            (builder, "threads", {"repo": "/nowhere", "settings": {"budget": 0}}, "budget"),
            (judge, "baselines", RUN | {"card": LONG, "session": "one"}, "200,000"),
            (gate, "scans", {"files": [], "card": LONG}, "200,000"),
        ]
        for service, path, body, cause in cases:
            answer = await service.post(f"/v1/{path}", json=body)
            assert (answer.status_code, cause in answer.json()["detail"]) == (400, True), cause
        assert (await builder.get("/v1/runs")).json()["jobs"] == []
        assert (await judge.get("/v1/verifications")).json()["jobs"] == []
    assert not (home / "work").exists()


@pytest.mark.anyio
async def test_a_job_that_was_taken_before_the_limits_still_answers_to_its_key(home):
    body = RUN | {"card": LONG}
    async with open_database(home / "builder.db", MIGRATIONS) as database:
        job_id = await JobStore(database).add(RunRequest.model_validate(body), "old", False)
    async with hosted_builder(Hosting(home, "t", "", 1, False)) as builder:
        again = await builder.post("/v1/runs", json=body, headers={"Idempotency-Key": "old"})
    assert again.json()["id"] == job_id


def test_a_repository_may_lower_a_budget_and_not_raise_it(home):
    home.mkdir()
    (home / "config.toml").write_text("run_usd = 1\nrun_tokens = 5000")
    settings = load_settings(repo_config=b"run_usd = 50\nrun_tokens = 2000\nrun_seconds = 9")
    assert (settings.run_usd, settings.run_tokens, settings.run_seconds) == (1, 2000, 9)
