"""A person's decision: by whom, on what, and only once."""

import asyncio
import json

import pytest

from tests.support.slack import BYSTANDER, SECOND_APPROVER, buttons

pytestmark = pytest.mark.anyio
COMMIT = "c" * 40


@pytest.fixture
async def number(n8n):
    return await n8n.finished_pull()


@pytest.fixture
def push(n8n, number):
    return buttons(n8n.message(number))["Push this patch"]


async def test_the_first_approver_wins_once_even_the_next_morning(n8n, number, push):
    reject = buttons(n8n.message(number))["Reject"]
    n8n.now += 16 * 3600
    await n8n.start()
    await n8n.click(reject, member=BYSTANDER)
    await asyncio.gather(n8n.click(push), n8n.click(push))
    await n8n.click(reject, member=SECOND_APPROVER)
    assert buttons(n8n.message(number)) == {}
    run, pushing = n8n.jobs
    asked = [pushing["request"][key] for key in ("runId", "head", "patchSha256", "approver")]
    assert asked == [run["id"], n8n.forge.head(number), "5" * 64, "first in Slack"]
    assert [text[:15] for _, text in n8n.slack.whispers] == [
        "You are not one",
        *["Nothing was don"] * 2,
    ]

    await n8n.finish(result={"commit": COMMIT})
    words = "Pushed as cccccccccc, approved by first in Slack."
    assert words in n8n.forge.comments(number)[0] and words in json.dumps(n8n.message(number))
    assert len(n8n.slack.messages) == 1


async def test_a_click_needs_the_signature_a_fresh_timestamp_and_the_same_patch(n8n, push):
    assert "signature" in (await n8n.click(push, secret="guess")).json()["detail"]
    assert "timestamp" in (await n8n.click(push, at=n8n.now - 301)).json()["detail"]
    assert (await n8n.http.post("/v1/clicks", content="payload=1")).status_code == 403
    assert (await n8n.click({"action_id": "merge", "value": push["value"]})).status_code == 400
    await n8n.click(push | {"value": push["value"][:-1] + "6"})
    assert "does not have" in n8n.slack.whispers[0][1]
    assert len(n8n.jobs) == 1


async def test_rejecting_pushes_nothing_and_ends_the_matter(n8n, number):
    await n8n.click(buttons(n8n.message(number))["Reject"])
    await n8n.label(number, "agent:approve")
    result, answer = n8n.forge.comments(number)
    assert "Rejected by first in Slack" in result and "decided on already" in answer
    assert (len(n8n.jobs), buttons(n8n.message(number))) == (1, {})


@pytest.mark.parametrize("when", ["after the click", "closed"])
async def test_a_decision_on_a_branch_that_has_moved_is_stale(n8n, number, push, when):
    if when == "closed":
        n8n.forge.pulls[number]["state"] = "closed"
    await n8n.click(push)
    assert len(n8n.jobs) == 1 + (when == "after the click")
    if when == "after the click":
        await n8n.finish(result={"commit": None})
    (comment,) = n8n.forge.comments(number)
    assert "> Stale: " in comment and "[diffs.patch](" in comment
    assert "Stale" in json.dumps(n8n.message(number))


async def test_without_slack_a_writers_label_approves_and_can_repeat_a_failed_push(n8n):
    await n8n.start(slack_channel=None)
    number = await n8n.finished_pull()
    await n8n.label(number, "agent:approve", login="triager")
    assert len(n8n.jobs) == 1
    await n8n.label(number, "agent:approve")
    await n8n.finish("failed", error={"fault": "environment", "message": "It is protected."})
    assert "the push failed: It is protected." in n8n.forge.comments(number)[0]
    await n8n.label(number, "agent:approve")
    await n8n.finish(result={"commit": COMMIT})
    assert "Pushed as cccccccccc, approved by maintainer." in n8n.forge.comments(number)[0]
    assert n8n.slack.requests == []


async def test_a_label_cannot_approve_a_patch_that_was_not_yet_shown(n8n):
    await n8n.label(number := n8n.open_pull())
    n8n.forge.label(number, "agent:approve")
    n8n.now += 5
    await n8n.finish_run()
    await n8n.poll()
    assert (len(n8n.jobs), "No result was waiting" in n8n.forge.comments(number)[1]) == (1, True)


@pytest.mark.parametrize(("verdict", "fork"), [("rejected", False), ("accepted", True)])
async def test_a_red_patch_and_a_forks_cannot_be_pushed(n8n, verdict, fork):
    number = await n8n.finished_pull(verdict, fork=fork)
    await n8n.click(buttons(n8n.message(number))["Reject"] | {"action_id": "push"})
    await n8n.label(number, "agent:approve")
    assert (len(n8n.jobs), "Nothing was approved" in n8n.forge.comments(number)[1]) == (1, True)


@pytest.mark.parametrize("button", ["Run a fix", "Reject"])
async def test_a_reason_reaches_the_next_run_and_learning(n8n, number, button):
    reason = "Use <!channel> Decimal"
    await n8n.click(buttons(n8n.message(number))[button], reason=f" {reason}\x1b[0m ")
    if button == "Reject":
        await n8n.label(number, "agent:fix")
    request = n8n.jobs[1]["request"]
    part = "goals" if button == "Run a fix" else "constraints"
    assert request["asked"][part][0].endswith(reason) and request["continues"] == "job-0"
    assert [(told["choice"], told["reason"]) for told in n8n.decisions] == [("rejected", reason)]
    assert f"Reason: ` {reason} `" in n8n.forge.comments(number)[0]


@pytest.mark.parametrize(
    "newer",
    [{}, {"slug": "other"}, {"verdict": "rejected"}],
    ids=["again", "by another card", "red"],
)
async def test_a_rejected_patch_cannot_be_pushed_from_an_older_message(n8n, number, push, newer):
    await n8n.label(number)
    await n8n.finish_run(**newer)
    await n8n.click(buttons(n8n.message(number))["Reject"])
    await n8n.click(push)
    assert (len(n8n.jobs), n8n.slack.whispers[0][1][:16]) == (2, "Nothing was done")
    assert [buttons(message) for message in n8n.slack.messages.values()] == [{}, {}]
