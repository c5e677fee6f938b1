"""What a push or the night starts, and what the team hears of it."""

import pytest

from ratchet.contracts.runs import Report, RunResult
from tests.support.courier import BUILDERS
from tests.support.github import signed
from tests.support.slack import buttons

pytestmark = pytest.mark.anyio
HEAD = "a" * 40


def push(ref="refs/heads/main", name="octo/shop", after=HEAD):
    repository = {"full_name": name, "clone_url": "http://x.invalid", "default_branch": "main"}
    return {"ref": ref, "before": "0" * 40, "after": after, "repository": repository}


async def tell(n8n, chore, job_id="job", **job):
    job = {"id": job_id, "state": "done", "reference": f"octo/shop {HEAD}", **job}
    for call in (await n8n.post(f"news/{chore}", job))["calls"]:
        assert n8n.send(call)["status"] < 300


def result(**fields):
    report = Report(verdict="accepted", changed_files=("calc.py",), patch_sha256="6" * 64, **fields)
    return RunResult(report=report, diff="+the diff\n").model_dump(mode="json")


@pytest.mark.parametrize(
    ("chore", "event", "builders"),
    [
        ("threads", push("refs/heads/rates"), 1),
        ("threads", push("refs/heads/agent/combined/rates"), 0),
        ("threads", push("refs/tags/v1"), 0),
        ("threads", push(after="0" * 40), 0),
        ("threads", push(name="stranger/shop"), 0),
        ("threads", {"zen": "A ping"}, 0),
        ("observations", push(), 2),
        ("observations", push("refs/heads/rates"), 0),
    ],
)
async def test_only_a_signed_push_to_the_right_branch_starts_a_chore(n8n, chore, event, builders):
    route = f"/v1/chores/{chore}"
    assert (await n8n.http.post(route, **signed(event, "guess"))).status_code == 403
    calls = (await n8n.http.post(route, **signed(event))).json()["calls"]
    assert [call["url"] for call in calls] == [f"{url}/v1/{chore}" for url in BUILDERS[:builders]]


async def test_threads_end_in_one_status_even_if_their_job_fails(n8n):
    thread = {"slug": "cart", "state": "failed", "isRecomputed": True, "reasons": ["<!channel>"]}
    for _ in range(2):
        await tell(n8n, "threads", result={"branch": "rates", "head": HEAD, "threads": [thread]})
    error = {"fault": "input", "message": "dependsOn goes in a circle"}
    await tell(n8n, "threads", "another", state="failed", error=error)
    assert n8n.forge.statuses(HEAD, "ratchet/threads") == ["failure", "error"]
    assert len(n8n.slack.about("&lt;!channel&gt;")) == len(n8n.slack.about("a circle")) == 1


@pytest.mark.parametrize(("reason", "is_shown"), [("It fails.", True), ("Security: a key", False)])
async def test_a_regression_opens_one_issue(n8n, reason, is_shown):
    patch = {"runId": "r", "slug": "add", "state": "regressed", "reasons": [reason]}
    seen = {"branch": "main", "head": HEAD, "patches": [patch | {"revert": result()}]}
    for job_id in ("first push", "second push"):
        await tell(n8n, "observations", job_id, result=seen)
    (issue,) = n8n.forge.issues
    assert (reason in issue["body"], "+the diff" in issue["body"]) == (True, is_shown)


async def test_a_better_patch_is_offered_only_where_nobody_has_decided(n8n):
    waiting, rejected = await n8n.finished_pull(), await n8n.finished_pull()
    await n8n.click(buttons(n8n.message(rejected))["Reject"])
    calls = (await n8n.post("chores/optimizations", None))["calls"]
    assert [run for call in calls for run in call["body"]["openRuns"]] == ["job-0"]
    retries = [
        {
            "runId": old,
            "slug": "Add",
            "fitness": 0.5,
            "result": result(run_id=f"{old}b", replaces=old),
        }
        for old in ("job-0", "job-1")
    ]
    n8n.now += 60
    for _ in range(2):
        await tell(n8n, "optimizations", result={"retries": retries})
        await n8n.work()
    assert [len(n8n.forge.comments(number)) for number in (waiting, rejected)] == [2, 1]
    assert "Replaces" in n8n.forge.comments(waiting)[1]
    assert "Push this patch" in buttons(n8n.message(waiting))


async def test_slack_hears_once_of_a_drop_or_a_fault_and_not_of_a_good_night(n8n):
    calls = (await n8n.post("chores/benches", None))["calls"]
    assert [call["url"] for call in calls] == [f"{url}/v1/benches" for url in BUILDERS]
    await tell(n8n, "benches", "good", result={"name": "good", "baseline": "first"})
    await tell(n8n, "benches", "no baseline", result={})
    assert not n8n.slack.about("canaries")
    for _ in range(2):
        await tell(n8n, "benches", "drop", result={"name": "x", "regressions": ["down from 3"]})
    error = {"fault": "environment", "message": "Ollama is not answering"}
    await tell(n8n, "benches", "fault", state="failed", error=error)
    assert len(n8n.slack.about("down from 3")) == len(n8n.slack.about("Ollama is not")) == 1


async def test_one_builder_practises_and_slack_hears_only_of_a_fault(n8n):
    calls = (await n8n.post("chores/practices", None))["calls"]
    assert [call["url"] for call in calls] == [f"{BUILDERS[0]}/v1/practices"]
    good = {"repo": "/code/shop", "made": 4, "tried": 3, "solved": 3}
    await tell(n8n, "practices", "good", result={"sessions": [good]})
    assert not n8n.slack.about("practice")
    bad = {"repo": "/code/bank", "error": {"fault": "input", "message": "No test passes."}}
    for _ in range(2):
        await tell(n8n, "practices", "bad", result={"sessions": [good, bad]})
    assert len(n8n.slack.about("bank: no practice. No test passes.")) == 1
