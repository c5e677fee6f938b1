"""Lost replies, dead executions, full builders and outages."""

import pytest

from ratchet_dispatch.outbound.calls import Call, Reply, pause_before_retry
from ratchet_dispatch.workflow.leases import LEASE_SECONDS
from tests.support.courier import BUILDERS
from tests.support.stand_in import Outage

pytestmark = pytest.mark.anyio
FULL, DOWN = {"status": 429}, {"error": "ECONNREFUSED"}


@pytest.mark.parametrize(
    ("reply", "retry", "is_retried"),
    [
        ({"status": 503}, "always", True),
        ({"error": "ETIMEDOUT"}, "always", True),
        ({"status": 403, "headers": {"retry-after": "1"}}, "always", True),
        ({"status": 200, "body": {"ok": False, "error": "ratelimited"}}, "always", True),
        ({"status": 200, "body": {"ok": False, "error": "invalid_auth"}}, "always", False),
        ({"status": 403}, "always", False),
        ({"status": 422}, "always", False),
        ({"status": 429, "headers": {"retry-after": "900"}}, "always", False),
        (FULL, "if_refused", True),
        (DOWN, "if_refused", True),
        ({"status": 502}, "if_refused", False),
    ],
)
def test_only_a_passing_fault_is_retried_and_only_when_that_is_safe(reply, retry, is_retried):
    call = Call(to="forge", url="http://forge.invalid", retry=retry)
    assert bool(pause_before_retry(call, Reply(**reply), 1, 0)) == is_retried


def test_pauses_grow_vary_obey_retry_after_and_end():
    call = Call(to="forge", url="http://forge.invalid")
    reply = Reply(status=429, headers={"retry-after": "10"})
    first, third, fourth = (
        {pause_before_retry(call, reply, n, 0) for _ in range(50)} for n in (1, 3, 4)
    )
    assert len(first) > 1 and 10 < min(first) <= max(first) < min(third) and fourth == {None}


@pytest.mark.parametrize("deaths", [0, 1, 2], ids=["comment", "start", "label"])
async def test_an_execution_that_dies_before_its_receipt_doubles_nothing(n8n, deaths):
    number = n8n.open_pull()
    for index in range(132):
        n8n.forge.add_comment(number, f"Remark {index}")
    await n8n.label(number, work=False)
    step = await n8n.post("steps", {})
    for _ in range(deaths):
        step = await n8n.post("steps", {"lease": step["lease"], "reply": n8n.send(step["call"])})
    n8n.send(step["call"])
    await n8n.start()
    assert (await n8n.post("steps", {}))["name"] == "none"
    await n8n.poll(after=LEASE_SECONDS + 1)
    await n8n.finish_run()
    comments = n8n.forge.comments(number)
    assert (len(comments), len(n8n.jobs)) == (133, 1)
    assert comments[-1].startswith("### Ratchet: Accepted")


async def test_a_step_stays_on_loan_through_a_back_off_and_not_once_it_is_lost(n8n):
    await n8n.label(n8n.open_pull(), work=False)
    step = await n8n.post("steps", {})
    failed = step | {"reply": {"status": 429, "headers": {"retry-after": "40"}}, "tries": 1}
    assert (await n8n.post("retries", failed))["waitSeconds"] > 40
    n8n.now += LEASE_SECONDS + 1
    assert (await n8n.post("steps", {}))["name"] == "none"
    n8n.now += 60
    assert (await n8n.post("steps", {}))["name"] == "comment"
    assert (await n8n.post("retries", failed))["waitSeconds"] is None


async def test_a_callback_that_comes_early_or_twice_counts_once(n8n):
    await n8n.label(number := n8n.open_pull(), work=False)
    step = await n8n.post("steps", {})
    step = await n8n.post("steps", {"lease": step["lease"], "reply": n8n.send(step["call"])})
    taken = n8n.send(step["call"])
    await n8n.finish_run()
    late = await n8n.post("steps", {"lease": step["lease"], "reply": taken})
    late = await n8n.post("steps", {"lease": late["lease"], "reply": n8n.send(late["call"])})
    assert late["call"]["body"]["body"].startswith("### Ratchet: Accepted")
    await n8n.finish_run("rejected")
    await n8n.poll()
    (comment,) = n8n.forge.comments(number)
    assert comment.startswith("### Ratchet: Accepted")
    assert (len(n8n.jobs), len(n8n.slack.messages)) == (1, 1)


async def test_a_result_with_no_callback_is_fetched_and_a_deleted_comment_is_posted_again(n8n):
    await n8n.label(number := n8n.open_pull())
    n8n.forge.delete_comments()
    n8n.jobs[0]["state"] = "cancelled"
    await n8n.poll()
    (comment,) = n8n.forge.comments(number)
    assert "The run was cancelled." in comment


@pytest.mark.parametrize(("reply", "builder"), [(FULL, 1), (DOWN, 1), ({"error": "ETIMEDOUT"}, 0)])
async def test_a_run_moves_to_another_builder_only_if_the_first_surely_lacks_it(
    n8n, reply, builder
):
    n8n.builder_says[BUILDERS[0]] = reply
    await n8n.label(n8n.open_pull())
    n8n.builder_says.clear()
    await n8n.poll()
    assert [job["builder"] for job in n8n.jobs] == [BUILDERS[builder]]


async def test_a_run_waits_for_a_full_builder_and_starts_when_another_ends(n8n):
    await n8n.start(builders=BUILDERS[:1])
    await n8n.label(n8n.open_pull())
    n8n.builder_says[BUILDERS[0]] = FULL
    await n8n.label(n8n.open_pull())
    n8n.builder_says.clear()
    await n8n.work()
    assert len(n8n.jobs) == 1
    await n8n.finish_run()
    assert (len(n8n.jobs), n8n.faults) == (2, [])


@pytest.mark.parametrize(("reply", "polls"), [({"status": 404}, 1), (DOWN, 11)])
async def test_a_run_whose_builder_has_lost_it_or_never_returns_gets_a_result(n8n, reply, polls):
    await n8n.label(number := n8n.open_pull())
    n8n.builder_says[BUILDERS[0]] = reply
    for _ in range(polls):
        assert "Queued" in n8n.forge.comments(number)[0]
        await n8n.poll(after=1800)
    assert "The builder failed" in n8n.forge.comments(number)[0]
    assert [fault[:22] for fault in n8n.faults] == ["Cannot reach a builder"]


async def test_a_lasting_fault_is_told_once_and_tried_again_after_a_restart(n8n):
    await n8n.label(number := n8n.open_pull())
    n8n.forge.outages.append(refusal := Outage("PATCH", 401, times=2))
    await n8n.finish_run()
    await n8n.poll(after=3600)
    assert n8n.faults == ["Cannot write a comment for octo/shop: HTTP 401 Scripted outage"]
    assert (refusal.times, len(n8n.slack.messages)) == (1, 1)
    refusal.times = 0
    await n8n.start()
    await n8n.poll()
    assert "Accepted" in n8n.forge.comments(number)[0]


async def test_polling_keeps_quiet_until_a_rate_limit_is_reset(n8n):
    headers = {"x-ratelimit-remaining": "0", "x-ratelimit-reset": str(int(n8n.now) + 600)}
    n8n.forge.outages.append(Outage("pulls", 403, headers=headers))
    n8n.forge.label(n8n.open_pull(), "agent:run")
    await n8n.poll()
    await n8n.poll()
    assert (len(n8n.forge.requests), n8n.faults) == (1, [])
    await n8n.poll(after=600)
    assert len(n8n.jobs) == 1


async def test_a_builder_is_offered_one_run_at_a_time(n8n):
    await n8n.start(builders=BUILDERS[:1])
    for _ in range(2):
        await n8n.label(n8n.open_pull(), work=False)
    comments = [await n8n.post("steps", {}) for _ in range(2)]
    receipts = [{"lease": step["lease"], "reply": n8n.send(step["call"])} for step in comments]
    following = [(await n8n.post("steps", receipt))["call"]["to"] for receipt in receipts]
    assert following == ["service", "forge"]


async def test_the_secondary_rate_limit_silences_every_call_to_the_forge_for_a_minute(n8n):
    first, second = n8n.open_pull(), n8n.open_pull()
    words = "You have exceeded a secondary rate limit. Please wait a few minutes."
    n8n.forge.outages.append(Outage("POST", 403, message=words))
    await n8n.label(first)
    n8n.forge.requests.clear()
    await n8n.label(second)
    await n8n.poll(after=50)
    assert n8n.forge.requests == []
    await n8n.poll(after=15)
    assert [len(n8n.forge.comments(number)) for number in (first, second)] == [1, 1]
    assert (len(n8n.jobs), n8n.faults) == (2, [])
