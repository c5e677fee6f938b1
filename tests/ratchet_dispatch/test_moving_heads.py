"""A push while a patch is being written, or waits for a decision."""

import json

import pytest

from tests.support.slack import buttons

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize("is_announced", [True, False])
async def test_a_push_in_mid_run_carries_the_patch_before_anyone_is_asked(n8n, is_announced):
    await n8n.label(number := n8n.open_pull())
    for _ in range(2):  # The second comes while the patch is being carried.
        n8n.now += 1
        n8n.forge.push(n8n.checkout.commit(), number)
        if is_announced:
            await n8n.deliver()
        before = n8n.jobs[-1]
        await n8n.finish_run(rebases=None if before["id"] == "job-0" else "job-0")
        request, (comment,) = n8n.jobs[-1]["request"], n8n.forge.comments(number)
        assert (request["carries"], n8n.jobs[-1]["builder"]) == (before["id"], before["builder"])
        assert request["remote"]["commit"] == n8n.forge.head(number)
        assert "is carried" in comment and "agent:approve" not in comment
    assert n8n.slack.messages == {}
    await n8n.finish_run(rebases="job-0")
    await n8n.label(number, "agent:approve")
    push = n8n.jobs[-1]["request"]
    assert (push["runId"], push["head"]) == ("job-2", n8n.forge.head(number))
    await n8n.finish(result={"commit": "c" * 40})
    assert [(told["runId"], told["choice"]) for told in n8n.decisions] == [("job-0", "approved")]


@pytest.mark.parametrize("is_announced", [True, False])
async def test_an_approval_for_the_old_head_pushes_nothing_and_the_patch_goes_on(n8n, is_announced):
    number = await n8n.finished_pull()
    old = n8n.message(number)
    n8n.forge.push(n8n.checkout.commit(), number)
    if is_announced:
        await n8n.deliver()
    await n8n.click(buttons(old)["Push this patch"])
    assert [job["request"].get("carries") for job in n8n.jobs] == [None, "job-0"]
    assert buttons(n8n.message(number)) == {} and "carried" in json.dumps(n8n.message(number))
    await n8n.finish_run("rejected", "", changed_files=())
    (comment,) = n8n.forge.comments(number)
    assert comment.startswith("### Ratchet: Rejected") and "[the patch](" in comment


@pytest.mark.parametrize("why", ["red", "rejected", "fork", "ours"])
async def test_some_patches_are_not_carried(n8n, why):
    number = await n8n.finished_pull("rejected" if why == "red" else "accepted", fork=why == "fork")
    if why == "rejected":
        await n8n.click(buttons(n8n.message(number))["Reject"])
    if why == "ours":
        await n8n.label(number, "agent:approve")
    await n8n.push(number)
    if why == "ours":  # The event of our own push has come before the builder's word of it.
        await n8n.finish(result={"commit": n8n.forge.head(number)})
    assert not any(job["request"].get("carries") for job in n8n.jobs)


async def test_a_carried_patch_does_not_displace_the_one_that_went_on_from_it(n8n):
    number = await n8n.finished_pull()
    await n8n.say(number, "@ratchet rename it")
    await n8n.push(number)
    for job in (2, 1, 3):  # The first patch's carriage, the request, and its own carriage.
        await n8n.finish_run(job=job, patch_sha256=str(job) * 64)
    await n8n.label(number, "agent:approve")
    assert n8n.jobs[3]["request"]["asked"]["goals"] == ["rename it"]
    assert n8n.jobs[-1]["request"]["runId"] == "job-3"


async def test_closing_ends_what_waits_and_reopening_takes_up_the_rest(n8n):
    await n8n.label(number := n8n.open_pull())
    await n8n.say(number, "@ratchet rename it")
    n8n.forge.close(number, merged=False)
    await n8n.deliver()
    assert "closed before this run" in n8n.forge.comments(number)[-1]
    n8n.now += 5
    n8n.forge.reopen(number)
    await n8n.deliver()
    await n8n.push(number)
    await n8n.finish_run()
    assert [job["request"].get("carries") for job in n8n.jobs] == [None, "job-0"]
