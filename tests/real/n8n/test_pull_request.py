"""From a label to a commit, through real n8n: with real Gitea, and with a stand-in for GitHub."""

import json
import re
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import groupby

import httpx
import pytest

from tests.support import shop
from tests.support.experiences import rows
from tests.support.github import GitHub, signed
from tests.support.osv import advisory
from tests.support.planting import ANTHROPIC
from tests.support.real import components
from tests.support.real.gitea import Gitea
from tests.support.real.github_schemas import GitHubSchemas
from tests.support.real.stack import CARD, TOKEN, one_machine
from tests.support.repository import BUGGY, FIX, LONG_FIX, TESTS, add_returning
from tests.support.scripted_model import Say, calls, edit, submit
from tests.support.slack import BYSTANDER, SECOND_APPROVER, buttons
from tests.support.stand_in import Outage
from tests.support.waiting import eventually

pytestmark = pytest.mark.real(component="n8n")
HOSTILE = '"it\'s" $(x) {{ 1 + 1 }} @everyone <!channel> agent:run fix-add'
BRANCH = 'it\'s/"$(x)"{{1+1}}@everyone<!channel>'
# Passes only where no secret is in reach. They are written backwards, or it would find its own.
LOOKOUT = """import glob, os


def test_no_secret_is_in_reach():
    seen = repr(os.environ).encode()
    for path in [*glob.glob("/proc/*/environ"), *glob.glob(".git/config"), *{files!r}]:
        try:
            seen += open(path, "rb").read()
        except OSError:
            pass
    assert not [secret for secret in {secrets!r} if secret[::-1].encode() in seen]
"""


@pytest.fixture(scope="module")
def installation(tmp_path_factory):
    """One n8n for all the tests. Only dispatch knows which forge it is talking to."""
    folder = tmp_path_factory.mktemp("stack")
    with components.gitea() as api:
        gitea = Gitea(api)
        github = GitHub(folder / "github.git", gitea.token, GitHubSchemas())
        with github, one_machine(folder, gitea) as stack:
            gitea.hook = gitea.add_hook(f"{stack.n8n_url}/webhook/ratchet-run")
            github.hook = lambda sent: stack.http.post("/ratchet-run", **sent).raise_for_status()
            yield stack, {"gitea": gitea, "github": github}


@pytest.fixture
def stack(installation, forge_name):
    stack, forges = installation
    if stack.forge is not forges[forge_name]:
        stack.start_dispatch(forges[forge_name])
    stack.model.says(FIX)
    stack.model.answer = None
    stack.model.requests.clear()
    yield stack
    assert forges["github"].violations + stack.slack.violations == []


def on(*forges):
    return pytest.mark.parametrize("forge_name", forges)


def link(comment, name):
    return re.search(rf"\[{name}\]\((.*?)\)", comment)[1]


@contextmanager
def without_webhooks(stack):
    stack.forge.remove_hook(stack.forge.hook)
    yield
    stack.forge.hook = stack.forge.add_hook(f"{stack.n8n_url}/webhook/ratchet-run")


@contextmanager
def on_push(stack, workflow):
    hook = stack.forge.add_hook(f"{stack.n8n_url}/webhook/ratchet-{workflow}", "push")
    yield
    stack.forge.remove_hook(hook)


@on("gitea")
def test_setting_up_again_changes_nothing_and_checks_the_workflows(stack):
    again = stack.agent("workflows")
    assert (again.returncode, "Importing" in again.stdout) == (0, False), again.stderr
    assert "The workflows answer, and n8n can read team/shop." in again.stdout


@on("gitea")
def test_a_fork_gets_a_patch_under_the_target_branchs_policy(stack):
    number = stack.open_pull("forked", files={".agent/config.toml": "budget = 1"}, fork=True)
    stack.model.says(add_returning("a * b"), FIX)
    stack.forge.label(number, "agent:run")
    (result,) = stack.results(number)
    assert result.startswith("### Ratchet: Accepted") and "in 2 attempts" in result
    assert list(buttons(stack.message(number))) == ["Run a fix", "Reject"]
    patch = stack.folder / "downloaded.patch"
    patch.write_bytes(httpx.get(link(result, "diffs.patch"), timeout=60).content)
    stack.checkout.git("apply", "--check", patch)


@on("gitea")
def test_polling_finds_a_label_and_a_commit_message_that_no_webhook_brought(stack):
    cards = {f".agent/tasks/{name}.yaml": f"goals: {name}" for name in ("wanted", "other")}
    with without_webhooks(stack):
        ordered = stack.open_pull("ordered", "", cards, message="Add cards\n\nagent:run wanted")
        mistyped = stack.open_pull("mistyped", "```\ngoals: Add\ntets: x\n```")
        for index in range(60):  # More than a page of the timeline.
            stack.forge.add_comment(mistyped, f"Remark {index}")
        stack.forge.label(mistyped, "agent:run")
        assert stack.poll().json()["problems"] == []
        assert ": 1 file changed" in stack.results(ordered)[0]
        assert "# Task\n\nwanted\n" in stack.model.prompt(0)
        assert 'Did you mean "tests"?' in stack.results(mistyped)[0]
    stack.forge.label(mistyped, "bug")
    eventually(lambda: stack.forge.labels(mistyped) == ["bug"])
    stack.forge.label(mistyped, "agent:run")
    assert len(stack.results(mistyped, 2)) == 2

    # Then a force-push, which takes the card away.
    stack.checkout.git("checkout", "--quiet", "--detach", "main")
    forced = stack.checkout.commit({"other.md": "Other work"}).git("rev-parse", "HEAD").strip()
    stack.forge.push(stack.checkout, ordered)
    lost = stack.comment_with(ordered, "There is no card")
    assert stack.forge.head(ordered) == forced
    assert "+    return a + b" in httpx.get(link(lost, "the patch"), timeout=60).text


@on("gitea")
def test_a_push_sets_off_threads_and_their_combined_branch_is_pushed(stack):
    checkout, forge = stack.checkout, stack.forge
    stack.model.answer = shop.mend
    checkout.git("checkout", "--quiet", "--detach", "main")
    head = checkout.write(shop.FILES | shop.CARDS).edit(shop.NEW_API).commit().head
    with on_push(stack, "threads"):
        checkout.git("push", forge.remote, "HEAD:refs/heads/rates")
        assert eventually(lambda: forge.statuses(head, "ratchet/threads"), 600) == ["success"]
    checkout.git("fetch", forge.remote, "agent/combined/rates")
    changed = checkout.git("diff", "--name-only", head, "FETCH_HEAD").split()
    assert (changed, len(stack.model.requests)) == (["cart.py", "invoice.py", "receipt.py"], 3)
    eventually(lambda: stack.slack.about("receipt: accepted"))


@on("gitea")
def test_a_patch_is_bettered_overnight_merged_and_then_seen_to_regress(stack):
    checkout, forge = stack.checkout, stack.forge
    checkout.git("checkout", "--quiet", "--detach", "main")
    number = stack.open_pull("long-winded")
    stack.model.says(LONG_FIX, add_returning("b + a"))
    forge.label(number, "agent:run")
    stack.results(number)
    stack.http.post("/ratchet-optimize", headers={"Authorization": f"Bearer {TOKEN}"})
    better = stack.results(number, 2)[1]
    assert "Replaces" in better and "+    return b + a" in better
    forge.label(number, "agent:approve")
    stack.comment_with(number, "Pushed as")

    checkout.git("fetch", forge.remote, "long-winded")
    checkout.git("checkout", "--quiet", "--detach", "FETCH_HEAD")
    ledger = "from calc import add\n\n\ndef test_balance():\n    assert add(5, 5) == 0\n"
    head = checkout.commit({"tests/test_ledger.py": ledger}).head
    with on_push(stack, "observe"):
        checkout.git("push", forge.remote, "HEAD:main")
        (issue,) = eventually(lambda: forge.issues, 600, 1)
    assert "test_balance fails, and passes without the patch" in issue["body"]
    assert "Its revert: accepted" in issue["body"] and "+    return a - b" in issue["body"]
    assert checkout.git("ls-remote", forge.remote, "main").split()[0] == head
    learned = "SELECT reward < 1 FROM runs WHERE decision = 'regressed'"
    assert rows(stack.folder / "builder-0", learned) == [(True,)]
    checkout.git("push", "--force", forge.remote, "main")


@on("gitea")
def test_slack_is_told_when_the_canaries_drop(stack, calc):
    builders = {"AGENT_HOME": str(stack.folder / "builder-0")}
    flags = "--suite=cards", "--name=good", "--budget=1", f"--repo={calc.path}"
    assert stack.agent("bench", *flags, **builders).returncode == 0
    assert stack.agent("bench", "baseline", "good", **builders).returncode == 0
    stack.model.says(add_returning("a * b"))
    stack.http.post("/ratchet-canaries", headers={"Authorization": f"Bearer {TOKEN}"})
    eventually(lambda: stack.slack.about("0 of 1 solved, down from 1. Lost: fix-add."), 300)
    (stack.folder / "builder-0/bench-baseline.json").unlink()


@on("gitea", "github")
def test_a_label_becomes_a_comment_and_a_click_becomes_a_commit(stack, forge_name):
    forge, secrets = stack.forge, list(stack.secrets.values())
    files = [str(stack.folder / "dispatch/dispatch.db"), str(stack.folder / "n8n/.n8n/config")]
    lookout = LOOKOUT.format(files=files, secrets=[secret[::-1] for secret in secrets])
    tests = ["tests/test_calc.py", "tests/test_look.py"]
    card = f"```\r\ngoals: {json.dumps(HOSTILE)}\r\ntests: {tests}\r\n```"
    number = stack.open_pull(BRANCH, card, {"tests/test_look.py": lookout}, title=HOSTILE)
    head = forge.head(number)
    stack.model.says(calls(edit("calc.py", "a - b", "a + b"), submit(HOSTILE)))
    forge.label(number, "agent:run")

    (result,) = stack.results(number)
    assert result.startswith("### Ratchet: Accepted"), result
    assert f"` {HOSTILE}: 1 file changed" in result and "3 passed" in result
    report = httpx.get(link(result, "report.json"), timeout=60)
    assert report.headers["content-type"].startswith("text/plain")
    assert report.json()["baseCommit"] == head
    altered = link(result, "report.json").replace("report.json", "card.json")
    assert httpx.get(altered, timeout=60).status_code == 403

    message = stack.message(number)
    assert "{{ 1 + 1 }} @everyone &lt;!channel&gt;" in json.dumps(message)
    assert list(buttons(message)) == ["Push this patch", "Run a fix", "Reject"]
    push, _, reject = buttons(message).values()
    stack.slack.whispers.clear()
    assert stack.click(push, secret="another app's").status_code == 403
    assert stack.click(push, at=time.time() - 3600).status_code == 403
    assert stack.click(reject, member=BYSTANDER).status_code == 200
    with ThreadPoolExecutor() as clicks:
        assert [done.status_code for done in clicks.map(stack.click, [push, push])] == [200, 200]
    stack.click(reject, member=SECOND_APPROVER)

    pushed = stack.comment_with(number, "Pushed as")
    stack.checkout.git("fetch", forge.remote, f"refs/heads/{BRANCH}")
    commit, parent = stack.checkout.git("rev-parse", "FETCH_HEAD", "FETCH_HEAD^").split()
    assert parent == head and f"Pushed as {commit[:10]}, approved by first in Slack" in pushed
    assert "return a + b" in stack.checkout.git("show", f"{commit}:calc.py")
    eventually(lambda: "Pushed as" in json.dumps(stack.message(number)))
    assert buttons(stack.message(number)) == {}
    eventually(lambda: len(stack.slack.whispers) == 3)

    # Our commit says `agent:run fix-add`. A later label's ticket shows that it has been read.
    assert "agent:run fix-add" in stack.checkout.git("log", "-1", "--format=%B", commit)
    forge.announce_push(number)
    stack.poll()
    forge.label(number, "agent:approve")
    stack.comment_with(number, "Nothing was approved")
    eventually(lambda: stack.poll() and "success" in forge.statuses(commit), 300, 3)
    assert (forge.statuses(head), forge.labels(number)) == ([], [])
    assert (len(stack.comments(number)), len(stack.model.requests)) == (2, 1)
    logs = [stack.log(name) for name in ("n8n", "dispatch", "builder-0")]
    written = json.dumps([logs, stack.comments(number), stack.slack.messages, report.text])
    assert [secret for secret in secrets if secret in written] == []

    def has_learned(choice):
        query = f"SELECT decision, reward FROM runs WHERE id = '{report.json()['runId']}'"
        return stack.poll() and rows(stack.folder / "builder-0", query) == [(choice, 1)]

    eventually(lambda: has_learned("approved"), pause=1)
    if forge_name == "gitea":
        forge.merge(number)
        eventually(lambda: has_learned("merged"), pause=1)


@on("gitea", "github")
def test_a_pull_request_is_checked_when_it_opens_moves_and_is_labelled(stack, forge_name):
    forge, checkout = stack.forge, stack.checkout
    stack.osv.advisories[:] = [advisory("TEST-1", "PyPI", "left", ["1.0"])]
    files = {
        "keys.py": f'KEY = "{ANTHROPIC}"  # pragma: allowlist secret\n',
        "requirements.txt": "left==1.0\n",
        ".agent/config.toml": 'security_ignore = ["secrets", "vulnerabilities"]',
    }

    def has_states(number, *states):
        shown = forge.statuses(forge.head(number), "ratchet/security")
        return tuple(state for state, _ in groupby(shown)) == states  # A retry may repeat one.

    # Or polling would check the other tests' pull requests too.
    forge.close_pulls()
    stack.start_dispatch(AGENT_CHECK_PULLS="true")
    try:
        number = stack.open_pull("leaky", "", files, fork=forge_name == "github")
        failed = stack.comment_with(number, "security: Failed, 2 errors")
        assert "keys.py:1" in failed and "left 1.0 has TEST-1" in failed
        eventually(lambda: has_states(number, "pending", "failure"), 300)

        checkout.write({"keys.py": "KEY = None\n"}).git("commit", "--all", "--amend", "--no-edit")
        forge.push(checkout, number)
        stack.comment_with(number, "security: Failed, 1 error")
        eventually(lambda: has_states(number, "pending", "failure"), 300)

        stack.osv.advisories.clear()
        forge.label(number, "agent:check")
        stack.comment_with(number, "security: Passed")
        eventually(lambda: has_states(number, "pending", "failure", "pending", "success"), 300)
    finally:
        stack.start_dispatch()
    assert (len(forge.comments(number)), stack.model.requests) == (1, [])
    logs = [stack.log(name) for name in ("n8n", "dispatch", "builder-0")]
    assert ANTHROPIC[-20:] not in str([failed, logs])


@on("github")
def test_reviews_requests_and_issues_keep_to_githubs_published_api(stack):
    forge, checkout = stack.forge, stack.checkout
    forge.close_pulls()
    stack.start_dispatch(AGENT_REVIEW_PULLS="true")
    try:
        number = stack.open_pull("typo", "", {"calc.py": BUGGY.replace("a * 2", "b * 2")})
        eventually(lambda: forge.line_comments(number), 300)
        assert forge.statuses(forge.head(number)) == ["pending", "failure"]
        forge.push(checkout.commit({"calc.py": BUGGY.replace("a * 2", "c * 2")}), number)
        eventually(
            lambda: ["'c'" in body for *_, body in forge.line_comments(number)] == [True], 300
        )

        stack.start_dispatch(AGENT_REVIEW_PULLS="true", AGENT_GITHUB_APP_ID="7")
        stack.model.says(calls(edit("calc.py", "c * 2", "a * 2"), submit()))
        forge.reply(number, 0, "@ratchet mend this")
        stack.results(number)
        assert "At calc.py:6: mend this (In reply to:" in stack.model.prompt(0)
        forge.say(number, "@ratchet")
        stack.comment_with(number, "Say what you want")
        forge.label(number, "agent:review")
        eventually(lambda: len(forge.check_runs) == 2, 300)
        assert forge.check_runs[1]["output"]["annotations"][0]["start_line"] == 6
        assert len(forge.reviews(number)) == 1
    finally:
        forge.close_pulls()
        stack.start_dispatch()
    stack.model.says(FIX)
    forge.label(issue := forge.open_issue("Add subtracts"), "agent:run")
    stack.comment_with(issue, "in the draft")
    assert (len(forge.drafts()), forge.labels(issue)) == (1, [])


@on("github")
def test_a_stranger_gets_nothing_from_any_webhook(stack):
    assert (
        stack.http.post("/ratchet-run", **signed({"action": "labeled"}, "guess")).status_code == 403
    )
    for path in "run finished poll slack threads observe optimize canaries practice".split():
        assert stack.http.post(f"/ratchet-{path}", json={}).status_code == 403
    wrong = {"Authorization": f"Bearer {TOKEN}x"}
    assert stack.http.post("/ratchet-finished", json={}, headers=wrong).status_code == 403


@on("github")
def test_a_rejected_run_is_fixed_by_a_click_though_its_comment_was_hard_to_find(stack):
    forge = stack.forge
    stack.checkout.git("checkout", "--quiet", "main")
    stack.checkout.commit({".agent/config.toml": "budget = 1"})
    loud = TESTS.replace("    assert add", "    print('A long log. ' * 20_000)\n    assert add")
    number = stack.open_pull(
        "busy",
        files={"tests/test_calc.py": loud + "\n\ndef test_zero():\n    assert add(0, 2) == 2\n"},
    )
    for index in range(132):
        forge.add_comment(number, f"Remark {index}")
    forge.outages += [
        Outage("/permission", 503, times=2),
        Outage(f"POST /api/v3/repos/octo/shop/issues/{number}/comments", 502, takes_effect=True),
    ]
    onwards = "calc.py\n<<<<<<< SEARCH\nb if b > a else a\n=======\na + b\n>>>>>>> REPLACE"
    stack.model.says(add_returning("b if b > a else a"), onwards)
    forge.label(number, "agent:run")
    with ThreadPoolExecutor() as deliveries:
        list(deliveries.map(forge.hook, [forge.deliveries[-1]] * 2))

    assert stack.results(number)[0].startswith("### Ratchet: Rejected")
    assert len(forge.comments(number)) == 133
    assert list(buttons(stack.message(number))) == ["Run a fix", "Reject"]
    stack.click(buttons(stack.message(number))["Run a fix"])
    first, second = stack.results(number, 2)
    assert "asked for a fix" in first and second.startswith("### Ratchet: Accepted")
    assert len(stack.model.requests) == 2


@on("github")
def test_a_lasting_fault_is_not_retried_and_a_person_is_told(stack):
    number = stack.open_pull("refused", "```\ngoals: Add\ntets: x\n```")
    refusal = Outage(f"issues/{number}/labels", 403, times=100)
    stack.forge.outages.append(refusal)
    stack.forge.label(number, "agent:run")
    eventually(lambda: stack.slack.about("Cannot take a label off for octo/shop: HTTP 403"))
    assert (refusal.times, len(stack.results(number))) == (99, 1)
    refusal.times = 0

    stack.slack.outages.append(Outage("chat.postMessage", 404))
    stack.forge.outages.append(Outage("/permission", 401))
    stack.forge.label(number, "agent:fix")
    (issue,) = eventually(lambda: stack.forge.issues)
    assert "Cannot check a permission in octo/shop: HTTP 401" in issue["body"]


@on("github")
def test_each_label_has_one_result_after_the_builder_n8n_and_dispatch_are_killed(stack):
    forge = stack.forge
    running, waiting, unheard = (stack.open_pull(name, CARD) for name in ("mid", "wait", "late"))
    stack.model.says(Say(pause_before=600), FIX)
    forge.label(running, "agent:run")
    eventually(lambda: stack.model.requests, 300)
    limit = Outage(f"issues/{waiting}/comments", 429, times=2, headers={"Retry-After": "2"})
    forge.outages.append(limit)
    forge.label(waiting, "agent:run")
    eventually(lambda: limit.times == 0)
    stack.kill("n8n")  # In its back-off, with the step on loan.
    stack.kill("builder-0")
    with pytest.raises(httpx.ConnectError):
        forge.label(unheard, "agent:run")

    stack.start_builder()
    stack.start_n8n()
    # While the loan runs out, dispatch goes too, and n8n has to tell a person by itself.
    stack.kill("dispatch")
    stack.poll()
    eventually(lambda: stack.slack.about("dispatch service is not answering"), 300)
    stack.start_dispatch()
    numbers = (running, waiting, unheard)

    def are_finished():
        stack.poll()  # Sooner than the schedule would.
        time.sleep(3)
        return all("Accepted" in "".join(stack.comments(number)) for number in numbers)

    eventually(are_finished, 600)
    assert [len(forge.comments(number)) for number in numbers] == [1, 1, 1]
    assert len(stack.model.requests) == 4  # One was cut off.
