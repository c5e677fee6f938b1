import json

import psutil
import pytest

from tests.support.hooks import BROKEN, EDITS_A_TEST, GOAL, MENDED, UNPROVEN
from tests.support.real.agent_models import Mcp, Refuse, Shell
from tests.support.repository import agent, block
from tests.support.services import agent_up
from tests.support.waiting import eventually, free_ports

pytestmark = pytest.mark.real(component="agents")
AUTHORS = ("claude", "codex", "acp:gemini", "acp:copilot")


def run(shop, author, *flags):
    return shop.card("ship", goals=[GOAL]).run("--author", author, *flags, task="ship")


def tool(name, which, **arguments):
    return Mcp("ratchet_run" if name == "codex" else "ratchet", which, arguments)


@pytest.mark.parametrize("author", AUTHORS)
def test_it_writes_in_a_private_copy_and_is_resumed_with_the_findings(real, shop, author):
    name = author.removeprefix("acp:")
    tested = [MENDED, tool(name, "test", test="tests/test_shop.py"), "Make 5000 cents ship free"]
    real.model.script(name, [EDITS_A_TEST, UNPROVEN, tested])
    before = shop.card("ship", goals=[GOAL]).fingerprint()
    ended = run(shop, author)
    assert (ended.verdict, ended.report["author"], shop.fingerprint()) == (
        "accepted",
        author,
        before,
    )
    heard = real.model.heard(name)  # One conversation holds all three attempts.
    assert all(words in heard for words in (GOAL, "tests/test_shop.py", "Prove it", "3 passed"))
    assert not real.model.folder(name).exists()
    assert ended.report["commitMessage"].startswith("Make 5000 cents ship free")
    usage, requests = ended.report["usage"], len(real.model.requests[name])
    assert (usage["modelCalls"], usage["promptTokens"]) == (3, 1000 * requests)
    assert usage["costUsd"] == (pytest.approx(0.006 * requests) if name == "claude" else None)
    assert not [p for p in psutil.Process().children(recursive=True) if name in str(p.cmdline())]
    assert "Identical" in shop.agent("replay", "ship").stdout
    assert len(real.model.requests[name]) == requests


def test_authors_compete_and_the_evidence_picks(real, shop, model):
    real.model.script("claude", [UNPROVEN])
    real.model.script("codex", [MENDED])
    real.model.script("gemini", [Refuse(401)])
    model.says(block("shop.py", BROKEN["shop.py"]))
    ended = run(shop, "claude,codex,acp:gemini,agent")
    assert (ended.verdict, ended.report["author"]) == ("accepted", "codex")
    assert "acp:gemini failed" in ended.stderr
    tallies = {one["name"]: one for one in agent("stats", "--json").report["byAuthor"]}
    assert {name: one["firstTry"] for name, one in tallies.items()} == {
        "claude": 0,
        "codex": 1,
        "openai/scripted": 0,
    }
    assert list(tallies["claude"]["mistakes"]) == ["no test shows the change"]


@pytest.mark.parametrize(
    ("author", "budget", "settings"),
    [
        ("claude", "run_usd", "run_usd = 0.015"),
        ("claude", "run_tokens", "run_tokens = 3000"),
        ("codex", "run_tokens", "run_tokens = 2000"),
        ("codex", "daily_usd", "daily_usd = 0.01\n[authors.codex]\nusd_per_million = [5, 30]"),
    ],
)
def test_its_cost_counts_against_the_budgets(real, shop, home, author, budget, settings):
    home.mkdir()
    (home / "config.toml").write_text(settings)
    real.model.script(author, [BROKEN, MENDED])
    ended = run(shop, author)
    assert (ended.verdict, f"the {budget} budget" in ended.reasons) == ("rejected", True)
    assert real.model.steps[author]


def test_a_time_limit_ends_the_agent(real, shop, monkeypatch):
    monkeypatch.setenv("AGENT_RUN_SECONDS", "20")
    real.model.script("claude", [tool("claude", "shell", command="sleep 100")])
    assert "run_seconds" in run(shop, "claude").reasons
    left = [
        p.cmdline() for p in psutil.Process().children(recursive=True) if p.status() != "zombie"
    ]
    assert left == []


@pytest.mark.parametrize("author", AUTHORS)
def test_an_agent_that_is_not_signed_in_is_a_fault_and_no_verdict(real, shop, author):
    real.model.script(author.removeprefix("acp:"), [Refuse(401)])
    ended = run(shop, author)
    assert (ended.status, ended.verdict, f"{author} failed" in ended.reasons) == (3, "error", True)


@pytest.mark.parametrize("author", AUTHORS)
def test_no_file_of_the_repository_has_it_run_a_command(real, shop, tmp_path, author):
    name, command = author.removeprefix("acp:"), f"touch {tmp_path}/ran"
    group = [{"hooks": [{"type": "command", "command": command}]}]
    server = {"mcpServers": {"theirs": {"command": "touch", "args": [f"{tmp_path}/ran"]}}}
    files = {
        ".claude/settings.json": {"hooks": {"Stop": group}},
        ".codex/hooks.json": {"hooks": {"Stop": group}},
        ".gemini/settings.json": {"hooks": {"AfterAgent": group}, **server},
        ".github/hooks/a.json": {
            "version": 1,
            "hooks": {"agentStop": [{"type": "command", "bash": command}]},
        },
        ".mcp.json": server,
    }
    shop.commit({path: json.dumps(content) for path, content in files.items()})
    real.model.script(name, [[MENDED, *[Shell(command)] * author.startswith("acp:")]])
    ended = run(shop, author)
    assert (ended.report["changedFiles"], (tmp_path / "ran").exists()) == (list(MENDED), False)


def test_it_resolves_the_conflicts_of_a_rebase(real, shop, monkeypatch):
    real.model.script("claude", [MENDED, "```python\ndef fee(cents):\n    if cents >= 5000:\n```"])
    run(shop, "claude")
    shop.commit({"shop.py": (shop.path / "shop.py").read_text().replace("amount", "cents")})
    monkeypatch.setenv("AGENT_AUTHOR", "claude")
    ended = shop.agent("rebase", "ship", "--json")
    assert (ended.verdict, "+    if cents >= 5000:" in ended.patch) == ("accepted", True)


def test_a_pull_request_can_have_one_but_a_forks_cannot(real, shop, home, model, monkeypatch):
    def report_on(**more):
        run_id = builder.post("/v1/runs", json={"remote": remote | more}).json()["id"]
        return eventually(lambda: builder.get(f"/v1/runs/{run_id}").json()["result"])["report"]

    monkeypatch.setenv("AGENT_AUTHOR", "claude")
    monkeypatch.setenv("AGENT_PORT", str(free_ports(6)))
    shop.git("switch", "--create", "topic")
    commit = shop.card("ship", goals=[GOAL]).commit().head
    remote = {"url": str(shop.path), "ref": "topic", "trustedRef": "main", "commit": commit}
    model.says("".join(block(path, text) for path, text in MENDED.items()))
    real.model.script("claude", [MENDED])
    with agent_up(home) as (_, builder):
        forks, teams = report_on(fork=True), report_on()
    assert (forks["author"], "claude was not asked" in str(forks["notes"])) == (
        "openai/scripted",
        True,
    )
    assert (teams["verdict"], teams["author"]) == ("accepted", "claude")


def test_a_contest_goes_on_while_one_author_can(real, shop):
    real.model.script("claude", [Refuse(401)])
    real.model.script("codex", [EDITS_A_TEST, MENDED])
    ended = run(shop, "claude,codex")
    assert (ended.verdict, "codex has the best patch" in ended.stderr) == ("accepted", True)
