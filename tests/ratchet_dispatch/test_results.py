"""What the comment, the status, the issue and Slack say."""

import json
import re
from urllib.parse import parse_qsl

import pytest

from ratchet.redaction import keep_secret
from tests.support.slack import buttons
from tests.support.stand_in import Outage

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize(
    ("verdict", "can_push"),
    [("accepted", True), ("needs_review", True), ("rejected", False), ("error", False)],
)
async def test_a_patchs_verdict_sets_the_buttons_and_the_issue_and_no_status(
    n8n, verdict, can_push
):
    await n8n.start(open_issues=True)
    n8n.forge.outages.append(Outage("POST /api/v3/repos/octo/shop/issues$", 504, takes_effect=True))
    number = await n8n.finished_pull(verdict)
    (comment,) = n8n.forge.comments(number)
    assert n8n.forge.statuses(n8n.forge.head(number)) == []
    assert ("Push this patch" in buttons(n8n.message(number))) == can_push
    assert ("agent:approve" in comment) == can_push
    tracked = [issue["html_url"] in comment for issue in n8n.forge.issues]
    assert tracked == ([] if verdict == "accepted" else [True])


async def test_a_crash_replaces_the_queued_comment(n8n):
    await n8n.label(number := n8n.open_pull())
    assert n8n.forge.comments(number)[0].startswith("### Ratchet: Queued")
    await n8n.finish("failed", error={"fault": "environment", "message": "The disk is full."})
    (comment,) = n8n.forge.comments(number)
    assert comment.startswith("### Ratchet: Error") and "The disk is full." in comment
    assert n8n.forge.issues == []


@pytest.mark.parametrize("diff", ["+<a> & <b>\n" * 20_000, "`" * 200_000], ids=["text", "ticks"])
async def test_a_huge_result_is_trimmed_verdict_first_and_its_text_stays_text(n8n, diff):
    hostile = "@everyone <!channel> {{ x }} `$(x)`\n# <b>"
    await n8n.label(number := n8n.open_pull(title=hostile + "&" * 5000))
    await n8n.finish_run("rejected", diff, reasons=("&" * 200_000, *[hostile] * 500))
    (comment,) = n8n.forge.comments(number)
    assert comment.startswith("### Ratchet: Rejected") and "[diffs.patch](" in comment
    assert "- `` @everyone <!channel> {{ x }} `$(x)` # <b> ``\n" in comment
    marked_up = [
        b for b in n8n.message(number)["blocks"] if b.get("text", {}).get("type") == "mrkdwn"
    ]
    assert "everyone" not in json.dumps([marked_up, n8n.message(number)["text"]])


async def test_a_secret_in_a_result_is_masked_everywhere(n8n):
    secret = keep_secret("generated-into-a-file")
    await n8n.label(number := n8n.open_pull())
    await n8n.finish_run("rejected", f"+{secret}", reasons=(secret,))
    shown = json.dumps([n8n.forge.comments(number), n8n.message(number)])
    assert (secret in shown, shown.count("[redacted]")) == (False, 4)


async def test_a_link_leads_to_the_runs_builder_until_it_expires(n8n):
    await n8n.start(public_url="https://n8n.invalid/")
    (comment,) = n8n.forge.comments(await n8n.finished_pull())
    query = re.search(r"\(https://n8n.invalid/webhook/ratchet-artifact\?(.*?)\)", comment)[1]
    link = dict(parse_qsl(query))

    async def status_of(**changes):
        return (await n8n.http.post("/v1/links", json=link | changes)).status_code

    url = (await n8n.post("links", link))["call"]["url"]
    assert url == "http://one.invalid/v1/runs/job-0/artifacts/diffs.patch"
    assert await status_of(file="card.json") == await status_of(expires="9" * 12) == 403
    n8n.now += 7 * 86_400 + 1
    assert await status_of() == 410


async def test_an_alert_goes_to_slack_or_else_to_an_issue_and_holds_no_secret(n8n):
    mishap = {"workflow": "Mine", "message": "<!channel> Bearer 0123456789abcdef0123"}
    alert = await n8n.post("alerts", mishap)
    assert [n8n.send(alert[way])["status"] for way in ("slack", "issue")] == [200, 201]
    assert n8n.slack.about("&lt;!channel&gt; Bearer [redacted]")
    assert n8n.forge.issues[0]["body"] == "```\n<!channel> Bearer [redacted]\nMine\n```"
    await n8n.start(slack_channel=None)
    assert (await n8n.post("alerts", mishap))["slack"] is None


async def test_the_comment_shows_progress_and_the_label_comes_off(n8n):
    await n8n.label(number := n8n.open_pull())
    assert n8n.forge.labels(number) == []
    for stage in ("Measuring the baseline", "Step 3: shell `echo @all`"):
        n8n.jobs[0] |= {"state": "running", "stage": stage}
        await n8n.poll()
        (comment,) = n8n.forge.comments(number)
        assert comment.startswith("### Ratchet: Working") and stage in comment
    assert "`` Step 3" in comment


async def test_a_card_whose_tests_pass_already_asks_for_no_decision(n8n):
    await n8n.label(number := n8n.open_pull())
    assert n8n.jobs[0]["request"]["unlessMet"]
    await n8n.finish_run("needs_review", "", is_met=True, changed_files=())
    assert n8n.forge.comments(number)[0].startswith("### Ratchet: Nothing to do")
    assert n8n.slack.messages == {}
