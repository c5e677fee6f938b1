"""The builder and the judge as servers."""

import time
from contextlib import closing
from http.client import HTTPConnection

import httpx

from tests.support.repository import FIX, TESTS, add_returning, agent, block
from tests.support.scripted_model import Say
from tests.support.services import agent_up
from tests.support.waiting import eventually, free_ports


def finished(builder, run_id):
    return eventually(
        lambda: (
            (job := builder.get(f"/v1/runs/{run_id}").json())["state"] not in ("queued", "running")
            and job
        )
    )


def test_a_killed_builder_resumes_from_its_best_attempt(calc, model, home, monkeypatch):
    monkeypatch.setenv("AGENT_PORT", str(free_ports(6)))
    onwards = "calc.py\n<<<<<<< SEARCH\na * b\n=======\na + b\n>>>>>>> REPLACE"
    model.says(add_returning("a * b"), Say(pause_before=600), onwards)
    request = {"repo": str(calc.path), "card": {"goals": "Add", "tests": "tests/test_calc.py"}}
    with agent_up(home) as (process, builder):
        second = agent("up")
        assert (second.status, "cannot listen" in second.stderr) == (3, True)
        run_id = builder.post("/v1/runs", json=request).raise_for_status().json()["id"]
        eventually(lambda: len(model.requests) == 2)
        process.kill()
    with agent_up(home) as (_, builder):
        assert finished(builder, run_id)["result"]["report"]["verdict"] == "accepted"
    assert not list((home / "work").iterdir())


def test_a_pull_request_brings_its_card_but_not_its_policy(calc, model, home, monkeypatch):
    monkeypatch.setenv("AGENT_PORT", str(free_ports(6)))
    calc.git("checkout", "-b", "topic")
    calc.card(tests="tests/test_calc.py::test_add", allowTestChanges="tests/**")
    narrowed = {
        "pytest.ini": "[pytest]\naddopts = -k test_add\n",
        ".agent/config.toml": "budget = 1",
    }
    commit = calc.commit(narrowed).git("rev-parse", "HEAD").strip()
    breaks = FIX + block("calc.py", "def double(a):\n    return 0\n")
    hides = block("tests/test_calc.py", TESTS.replace("== 8", "== 0"))
    model.says(breaks, hides, block("calc.py", "def double(a):\n    return a * 2\n"))
    remote = {"url": str(calc.path), "ref": "topic", "trustedRef": "main", "commit": commit}
    with agent_up(home) as (_, builder):
        run_id = builder.post("/v1/runs", json={"remote": {**remote, "fork": True}}).json()["id"]
        report = finished(builder, run_id)["result"]["report"]
    assert (report["slug"], report["verdict"], report["branch"]) == ("fix-add", "accepted", None)
    assert [attempt["errors"] for attempt in report["attempts"]] == [1, 1, 0]
    assert "Existing tests may not change" in report["attempts"][1]["protocolError"]


def test_a_service_keeps_an_idle_connection_for_longer_than_its_clients_do(home, monkeypatch):
    monkeypatch.setenv("AGENT_PORT", str(port := free_ports(6)))
    with agent_up(home), closing(HTTPConnection("127.0.0.1", port)) as connection:
        for pause in (0, httpx.Limits().keepalive_expiry + 1):
            time.sleep(pause)
            connection.request("GET", "/healthz")
            with connection.getresponse() as answer:
                assert (answer.status, bool(answer.read())) == (200, True)
