import re
import subprocess
import time
from datetime import date

import httpx
import pytest

from tests.support.experiences import BANK, experience, post
from tests.support.repository import FIX, add_returning, agent
from tests.support.services import agent_up
from tests.support.waiting import free_ports

HOSTILE = "<img src=x onerror=\"document.title='owned'\"><script>document.write('ran')</script>"


def test_runs_are_added_up_by_model_and_repository():
    assert "No run has been recorded" in agent("stats").stdout
    now = time.time()
    for fields in (
        {"usage": {"costUsd": 0.25}, "seconds": 10},
        {"usage": {"costUsd": None}, "seconds": 20, "verdict": "rejected"},
        {"verdict": "error", "origin": BANK},
        {"servedBy": "", "origin": BANK, "errors": [3, 1, 0]},
        {"time": now - 40 * 86_400},
    ):
        post("runs", experience(**{"time": now, **fields}))
    lines = [re.split(r"  +", line) for line in agent("stats").stdout.splitlines()]
    assert ["cheap", "3", "1", "1", "50%", "$0.25 and 1 unpriced", "10 s"] in lines
    assert ["team/bank", "2", "1", "1", "100%", "$0.00", "0 s"] in lines
    assert ["accepted", "3 → 1 → 0"] in [line[1:3] for line in lines]
    assert agent("stats", "--days=50", "--json").report["byModel"][0]["runs"] == 4


def test_weeks_have_their_pass_rate_and_cost_with_practice_apart():
    now, week = time.time(), 7 * 86_400
    for fields in (
        {"time": now - 2 * week, "verdict": "rejected", "usage": {"costUsd": 2}},
        {"time": now - 2 * week, "usage": {"costUsd": 1}},
        {"time": now, "verdict": "error"},
        {"time": now, "usage": {"costUsd": 0.5}},
        {"time": now, "verdict": "rejected", "source": "practice", "usage": {"costUsd": 4}},
        {"time": now - 60 * week},
    ):
        post("runs", experience(**fields))
    weeks = agent("stats", "--json").report["byWeek"]
    assert [(w["runs"], w["passRate"], w["costUsd"], w["practiceUsd"]) for w in weeks] == [
        (2, 0.5, 3, 0),
        (0, None, 0, 0),
        (1, 1, 0.5, 4),
    ]
    assert {date.fromisoformat(w["monday"]).weekday() for w in weeks} == {0}


def test_verified_changes_are_added_up_by_verdict_with_what_their_tries_cost():
    change = {
        "source": "working_tree",
        "time": time.time(),
        "tries": [{"author": "a", "verdict": "rejected"}],
    }
    post("runs", experience(time=time.time(), seconds=500))
    for patch, verdict in (("one", "rejected"), ("two", "needs_review")):
        spent = {"seconds": 30, "usage": {"costUsd": 0.25}, "findings": [f"Look at {patch}"]}
        post(
            "changes", experience(runId="change-1", patch=patch, verdict=verdict, **change, **spent)
        )
    lines = [re.split(r"  +", line) for line in agent("stats").stdout.splitlines()]
    assert ["needs_review", "1", "2", "30.0 s", "$0.50"] in lines
    report = agent("stats", "--json").report
    assert len(report["byVerdict"]) == 1
    assert sorted(run["findings"] for run in report["recent"]) == [[], ["Look at two"]]


def seen_in_a_browser(url, profile):
    """The page as Chromium holds it, after any script has run."""
    quiet = (
        "--disable-background-networking",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    )
    options = "--headless", "--no-sandbox", f"--user-data-dir={profile}", *quiet, "--dump-dom"
    return subprocess.run(
        ["chromium", *options, url], capture_output=True, text=True, timeout=300
    ).stdout


@pytest.mark.real(component="browser")
def test_the_dashboard_needs_the_token_and_keeps_text_as_text(
    calc, model, home, tmp_path, monkeypatch
):
    monkeypatch.setenv("AGENT_PORT", str(port := free_ports(6)))
    model.says(add_returning("a * b"), FIX.replace("a + b", f"a + b  # {HOSTILE}"))
    calc.card(goals=HOSTILE, tests="tests/test_calc.py").run()
    calc.agent("teach", HOSTILE)
    calc.verify({"calc.py": ("a - b", "a * b")}, "--by=someone")
    with agent_up(home):
        place, token = f"127.0.0.1:{port + 5}", (home / "token").read_text().strip()
        for path, password in (("dashboard/", "guess"), ("v1/rules", token)):
            assert httpx.get(f"http://{place}/{path}", auth=("me", password)).status_code == 401
        url = f"http://me:{token}@{place}/dashboard"
        overview = seen_in_a_browser(url, tmp_path)
        link = re.search(r'href="(run\?.*?)"', overview.partition("<h2>Runs")[2])[1]
        run = seen_in_a_browser(f"{url}/{link}", tmp_path)
    assert "openai/scripted" in overview and "100%" in overview
    verified = overview.partition("<h2>Verifications")[2].partition("<h2>")[0]
    assert all(
        words in verified for words in ("rejected", "assert 6 == 5", "by someone", "mean time")
    )
    assert 'class="chart"' in overview and '<circle class="rate"' in overview
    assert "tests/test_calc.py::test_add" in run and "+    return a + b" in run
    for page in (overview, run):
        assert "1 → 1 → 0" in page and page.count("&lt;img src=x") >= 2
        assert not re.search("<img|<script|https?:", page)
