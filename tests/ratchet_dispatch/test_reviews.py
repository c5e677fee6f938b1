"""Every pull request's own verdict: its status, its one review, and who may clear it."""

import asyncio

import pytest

from ratchet.contracts.findings import Concern, Diagnostic
from ratchet_dispatch.workflow.leases import LEASE_SECONDS
from tests.support.real.stack import CARD
from tests.support.slack import buttons
from tests.support.stand_in import Outage

pytestmark = pytest.mark.anyio
FILES = {"calc.py": "one\ntwo\nthree\n"}
DOUBT = {"concerns": [Concern(cause="untested", text="No test runs it.", path="calc.py", line=2)]}


@pytest.fixture
async def n8n(n8n):
    await n8n.start(review_pulls=True)
    return n8n


async def opened(n8n, description="", **more):
    number = n8n.open_pull(description, **{"files": FILES} | more)
    await n8n.deliver()
    return number


def errors(*lines):
    found = [
        Diagnostic(gate="lint", rule="F1", message="Bad", path="calc.py", line=n) for n in lines
    ]
    return {"lint_errors": found, "reasons": tuple(map(str, found))}


def states(n8n, number):
    return n8n.forge.statuses(n8n.forge.head(number))


def lines(n8n, number):
    return [line for _, line, _ in n8n.forge.line_comments(number)]


@pytest.mark.parametrize(
    ("verdict", "blocks", "state"),
    [
        ("accepted", True, "success"),
        ("needs_review", True, "failure"),
        ("needs_review", False, "success"),
        ("rejected", False, "failure"),
        ("error", False, "error"),
    ],
)
async def test_a_pull_request_is_judged_once_with_its_words_as_the_goal(
    n8n, verdict, blocks, state
):
    await n8n.start(review_pulls=True, needs_review_blocks=blocks, daily_runs=1)
    number = await opened(n8n, "Because.<!-- A template's hint -->", title="Round up")
    await asyncio.gather(n8n.deliver(), n8n.poll())
    (job,) = n8n.jobs
    card = job["request"]["card"]
    assert (job["request"]["reviews"], card["goals"], card["context"]) == (
        True,
        ["Round up"],
        "Because.",
    )
    await n8n.finish_run(verdict)
    assert states(n8n, number) == ["pending", state]
    assert (len(n8n.forge.reviews(number)), n8n.forge.comments(number)) == (1, [])
    assert (n8n.slack.messages, n8n.decisions) == ({}, [])
    await n8n.say(number, "@ratchet rename it")  # The review has not used up the day's one run.
    assert len(n8n.jobs) == 2


async def test_a_patch_on_offer_never_colours_the_head_that_lacks_it(n8n):
    number = await opened(n8n, CARD)
    await n8n.finish_run("rejected")
    await n8n.label(number)
    await n8n.finish_run("accepted")
    await n8n.click(buttons(n8n.message(number))["Reject"])
    assert states(n8n, number) == ["pending", "failure"]


async def test_our_own_commit_is_reviewed_even_where_no_others_are(n8n):
    await n8n.start()
    number = await n8n.finished_pull()
    await n8n.label(number, "agent:approve")
    n8n.forge.push(n8n.checkout.commit(FILES), number)
    await n8n.finish(result={"commit": n8n.forge.head(number)})
    await n8n.deliver()
    assert (n8n.jobs[-1]["request"].get("reviews"), states(n8n, number)) == (True, ["pending"])


async def test_one_review_follows_the_pushes_and_keeps_what_was_answered(n8n):
    number = await opened(n8n)
    await n8n.finish_run("rejected", **errors(1, 2, 3))
    assert lines(n8n, number) == [1, 2, 3]
    n8n.forge.reply(number, 0, "This is meant.")
    await n8n.push(number, {"calc.py": "one\ntwo\nthree\nfour\n"})
    await n8n.finish_run("rejected", **errors(3, 4, 90))  # The last is outside the diff.
    assert lines(n8n, number) == [1, 3, 1, 4]
    await n8n.push(number)
    await n8n.finish_run("accepted")
    (review,) = n8n.forge.reviews(number)
    assert (
        review.startswith("### Ratchet review: Accepted") and n8n.forge.head(number)[:10] in review
    )
    assert (lines(n8n, number), n8n.faults) == ([1, 1], [])


async def test_a_line_outside_the_diff_does_not_cost_the_others_theirs(n8n):
    number = await opened(n8n)
    await n8n.finish_run("rejected", **errors(2, 90))
    (review,) = n8n.forge.reviews(number)
    assert ("calc.py:90" in review, lines(n8n, number), n8n.faults) == (True, [2], [])


@pytest.mark.parametrize("lost", ["POST .*/reviews", "POST .*/comments", "PUT", "DELETE"])
async def test_a_lost_reply_doubles_neither_the_review_nor_a_line(n8n, lost):
    n8n.forge.outages.append(outage := Outage(lost, 502, takes_effect=True))
    number = await opened(n8n)
    await n8n.finish_run("rejected", **errors(1))
    await n8n.push(number)
    await n8n.finish_run("rejected", **errors(2))
    await n8n.poll(after=LEASE_SECONDS)
    assert (outage.times, len(n8n.forge.reviews(number)), lines(n8n, number)) == (0, 1, [2])


async def test_a_newer_head_cancels_the_review_of_the_old_one_whose_verdict_is_dropped(n8n):
    number = await opened(n8n)
    first = n8n.forge.deliveries[-1]
    await n8n.push(number)
    await n8n.deliver(first)
    assert [job["state"] for job in n8n.jobs] == ["cancelled", "queued"]
    await n8n.finish_run("accepted", job=0)
    assert (states(n8n, number), n8n.forge.reviews(number)) == (["pending"], [])


async def test_a_writer_clears_needs_review_for_the_commit_that_they_saw(n8n):
    number = await opened(n8n)
    n8n.forge.label(number, "agent:clear")  # Before there is a verdict.
    n8n.now += 5
    await n8n.finish_run("needs_review", **DOUBT)
    await n8n.poll()
    await n8n.label(number, "agent:clear", login="triager")
    assert states(n8n, number) == ["pending", "failure"]
    await n8n.label(number, "agent:clear")
    assert states(n8n, number) == ["pending", "failure", "success"]
    assert "Cleared by maintainer" in n8n.forge.reviews(number)[0]
    await n8n.push(number)
    await n8n.finish_run("rejected")
    await n8n.label(number, "agent:clear")
    assert (states(n8n, number), n8n.forge.labels(number)) == (["pending", "failure"], [])
    assert ["Nothing was cleared" in body for body in n8n.forge.comments(number)] == [True, True]


async def test_each_commit_of_a_fork_runs_only_after_a_writers_label(n8n):
    number = await opened(n8n, fork=True, login="stranger")
    for ran in (0, 1):
        await n8n.label(number, "agent:review", login="triager")
        await n8n.say(number, "@ratchet mend it")
        await n8n.poll()
        assert (len(n8n.jobs), states(n8n, number)) == (ran, ["pending"])
        await n8n.label(number, "agent:review")
        await n8n.finish_run()
        assert states(n8n, number)[-1] == "success"
        await n8n.push(number)


async def test_a_described_card_allows_nothing_until_a_writer_has_run_it(n8n):
    number = await opened(n8n, "```\ngoals: Add\nallowDependencies: true\n```")
    await n8n.label(number)
    assert [job["request"]["card"].get("allowDependencies") for job in n8n.jobs] == [None, True]


@pytest.mark.parametrize(("basis", "runs"), [("proof", 0), ("no_code", 1)])
async def test_no_model_is_asked_for_a_card_that_the_head_is_proved_to_meet(n8n, basis, runs):
    await n8n.label(number := await opened(n8n, "```\ngoals: Add\n```"))
    assert len(n8n.jobs) == 1
    await n8n.finish_run("accepted", basis=basis)
    (comment,) = n8n.forge.comments(number)
    assert (len(n8n.jobs) - 1, "Nothing to do" in comment) == (runs, not runs)


async def test_with_no_card_run_reviews_and_fix_mends_what_the_review_found(n8n):
    await n8n.start()
    await n8n.label(number := await opened(n8n))
    failed = Diagnostic(gate="tests", rule="failed", message="1 != 2", test="t.py::test_a")
    await n8n.finish_run("rejected", test={"errors": [failed]}, reasons=[str(failed)])
    await n8n.label(number, "agent:fix")
    review, run = (job["request"] for job in n8n.jobs)
    assert (review["reviews"], run["card"]["tests"]) == (True, ["t.py::test_a"])
    assert "1 != 2" in run["card"]["context"]


async def test_a_card_file_that_a_writer_runs_becomes_the_reviews_too(n8n):
    number = await opened(n8n, files={".agent/tasks/fix add.yaml": "goals: Add"})
    await n8n.label(number)
    await n8n.finish_run("rejected")
    asked = [(job["request"].get("reviews"), job["request"]["slug"]) for job in n8n.jobs]
    assert asked == [(True, None), (True, "fix-add"), (None, "fix-add")]


async def test_an_app_gives_check_runs_with_annotations_in_place_of_statuses(n8n):
    await n8n.start(review_pulls=True, github_app_id=7)
    number = await opened(n8n)
    await n8n.finish_run("needs_review", **DOUBT)
    await n8n.label(number, "agent:clear")
    runs = n8n.forge.check_runs
    assert [run.get("conclusion") for run in runs] == [None, "action_required", "success"]
    (note,) = runs[1]["output"]["annotations"]
    assert (note["path"], note["start_line"], note["annotation_level"]) == ("calc.py", 2, "warning")
    assert {run["head_sha"] for run in runs} == {n8n.forge.head(number)} and not states(n8n, number)


async def test_a_commit_that_several_pull_requests_share_has_the_worst_of_their_verdicts(n8n):
    number = await opened(n8n)
    await n8n.finish_run("accepted")
    n8n.forge.open_pull(n8n.checkout, "copy", fork=True, login="stranger")
    await n8n.deliver()
    assert states(n8n, number) == ["pending", "success"]
    twins = {}
    for verdict in ("rejected", "accepted"):
        twins[verdict] = n8n.forge.open_pull(n8n.checkout, verdict)
        await n8n.deliver()
        await n8n.finish_run(verdict)
        assert states(n8n, number)[2:] == ["pending", "failure"]
    n8n.forge.close(twins["rejected"], merged=False)
    await n8n.deliver()
    assert (states(n8n, number)[-1], len(n8n.forge.reviews(twins["accepted"]))) == ("success", 1)


@pytest.mark.parametrize("card", ["goals: Add\ntets: x", 'goals: "a \\ud83d\\ude00"'])
async def test_a_review_says_that_it_could_not_read_the_card(n8n, card):
    number = await opened(n8n, f"```\n{card}\n```")
    await n8n.finish_run()
    assert "It was judged with no card: " in n8n.forge.reviews(number)[0]


async def test_a_refused_status_is_tried_again_without_a_restart(n8n):
    number = await opened(n8n)
    n8n.forge.outages.append(Outage("statuses", 401))
    await n8n.finish_run()
    await n8n.poll(after=1801)
    assert (states(n8n, number), len(n8n.faults)) == (["pending", "success"], 1)


async def test_a_review_that_a_merge_has_overtaken_leaves_no_error(n8n):
    n8n.forge.close(number := await opened(n8n), merged=True)
    await n8n.deliver()
    await n8n.finish("failed", error={"fault": "environment", "message": "The branch is gone."})
    assert (states(n8n, number), n8n.forge.reviews(number)) == (["pending"], [])
