"""A team's day in real Gitea. Each event comes twice, and each part is killed in mid-work.

n8n has the workflows of the release, as users imported them.
"""

import time

import httpx
import pytest

from tests.support.experiences import rows
from tests.support.real import components
from tests.support.real.gitea import Gitea
from tests.support.real.stack import CARD, as_released
from tests.support.repository import BUGGY, FIX, FIXED
from tests.support.scripted_model import Say, calls, edit, submit
from tests.support.slack import buttons
from tests.support.waiting import eventually

pytestmark = pytest.mark.real(component="n8n")
HANGS = Say(pause_before=600)


@pytest.fixture(scope="module")
def installation(tmp_path_factory):
    folder = tmp_path_factory.mktemp("team")
    with components.gitea() as api, as_released(folder, forge := Gitea(api)) as stack:
        stack.env["AGENT_REVIEW_PULLS"] = "true"
        stack.start_dispatch()
        forge.require_status("ratchet")
        for _ in range(2):
            forge.add_hook(f"{stack.n8n_url}/webhook/ratchet-run")
        yield stack


@pytest.fixture
def stack(installation):
    installation.model.requests.clear()
    yield installation
    installation.forge.close_pulls()
    assert installation.slack.violations == []


def kill_in_turn(stack):
    stack.kill("builder-0")
    stack.start_builder()
    stack.start_dispatch()
    stack.kill("n8n")
    stack.start_n8n()


def polling_until(stack, condition):
    """Sooner than the schedule would."""

    def holds():
        for _ in range(10):
            if found := condition():
                return found
            time.sleep(1)
        return stack.poll() and None

    return eventually(holds, 600)


def state_of(stack, number):
    head = stack.forge.head(number)

    def is_shown():
        states = stack.forge.statuses(head)
        return head[:10] in "".join(stack.forge.reviews(number)) and states[-1:] != ["pending"]

    polling_until(stack, is_shown)
    return stack.forge.statuses(head)[-1]


def result_of(stack, number, text):
    polling_until(stack, lambda: text in "".join(stack.comments(number)))
    (comment,) = stack.comments(number)
    return comment


def is_mergeable(stack, number):
    try:
        stack.forge.merge(number)
    except httpx.HTTPStatusError as refusal:
        assert refusal.response.status_code == 405
        return False
    return True


def test_a_right_pull_request_is_green_and_a_broken_one_red_with_no_card(stack):
    forge, checkout = stack.forge, stack.checkout
    right = stack.open_pull(
        "right", "It subtracted.", {"calc.py": BUGGY.replace(*FIXED["calc.py"])}
    )
    broken = stack.open_pull("broken", "", {"calc.py": BUGGY.replace("a * 2", "b * 2")})
    eventually(lambda: forge.statuses(forge.head(broken)))
    kill_in_turn(stack)
    assert (state_of(stack, right), state_of(stack, broken)) == ("success", "failure")
    assert len(stack.commits_run_by(0)) == 2
    ((path, line, finding),) = forge.line_comments(broken)
    assert (path, line, "NameError" in finding) == ("calc.py", 6, True)
    assert not is_mergeable(stack, broken)

    # The review follows each push. One that a person has answered stays, and is marked.
    forge.push(checkout.commit({"calc.py": BUGGY.replace("a * 2", "c * 2")}), broken)
    assert (state_of(stack, broken), len(forge.reviews(broken))) == ("failure", 1)
    forge.reply(broken, 0, "I will see to it.")
    forge.push(checkout.commit({"calc.py": BUGGY + "\n\ndef half(a):\n    return a / 2\n"}), broken)
    assert state_of(stack, broken) == "failure"
    answered, newest = forge.reviews(broken)
    assert answered.startswith("A later review") and "Needs review" in newest
    assert "I will see to it." in str(forge.line_comments(broken))
    forge.label(broken, "agent:clear")
    polling_until(stack, lambda: forge.statuses(forge.head(broken))[-1] == "success")
    assert (len(forge.reviews(right)), stack.comments(right), stack.model.requests) == (1, [], [])


def test_a_rejected_patch_cannot_be_merged_under_a_required_check(stack):
    forge, number = stack.forge, stack.open_pull("wanting", CARD)
    stack.model.says(FIX)
    forge.label(number, "agent:run")
    assert result_of(stack, number, "agent:approve").startswith("### Ratchet: Accepted")
    assert not is_mergeable(stack, number)
    push, _, reject = buttons(stack.message(number)).values()
    for _ in range(2):
        stack.click(reject, reason="Use the helper.")
    kill_in_turn(stack)
    assert "Reason: Use the helper." in result_of(stack, number, "Rejected by")
    stack.click(push)
    assert (state_of(stack, number), is_mergeable(stack, number)) == ("failure", False)
    assert "success" not in forge.statuses(forge.head(number))
    learned = "SELECT decision FROM runs WHERE reason = 'Use the helper.'"
    assert polling_until(stack, lambda: rows(stack.folder / "builder-0", learned)) == [
        ("rejected",)
    ]
    assert (len(stack.model.requests), forge.labels(number)) == (1, [])


def test_an_issue_becomes_a_draft_pull_request(stack):
    forge = stack.forge
    stack.model.says(HANGS, calls(edit("calc.py", "a - b", "a + b"), submit("Add in add")))
    forge.label(issue := forge.open_issue("Sums are wrong", "add(2, 3) gives -1."), "agent:run")
    eventually(lambda: stack.model.requests, 300)
    kill_in_turn(stack)
    comment = result_of(stack, issue, "in the draft")
    ((number, description),) = forge.drafts().items()
    assert f"#{number}" in comment and f"Closes #{issue}" in description and "proof" in description
    assert (state_of(stack, number), len(stack.model.requests)) == ("success", 2)
    assert "add(2, 3) gives -1." in stack.model.prompt(1) and forge.labels(issue) == []
    assert len(stack.checkout.git("ls-remote", forge.remote, "agent/*").splitlines()) == 1


def test_a_push_in_mid_run_loses_nothing(stack):
    forge, number = stack.forge, stack.open_pull("moving", CARD)
    stack.model.says(HANGS, FIX)
    forge.label(number, "agent:run")
    eventually(lambda: stack.model.requests, 300)
    theirs = stack.checkout.commit({"calc.py": f'"""Sums."""\n\n\n{BUGGY}'}).head
    forge.push(stack.checkout, number)
    kill_in_turn(stack)
    assert f"is carried to {theirs[:10]}" in result_of(stack, number, "agent:approve")
    stack.click(buttons(stack.message(number))["Push this patch"])
    result_of(stack, number, "Pushed as")
    assert state_of(stack, number) == "success"
    stack.checkout.git("fetch", forge.remote, "moving")
    assert stack.checkout.git("rev-parse", "FETCH_HEAD^").strip() == theirs
    assert (len(stack.model.requests), len(stack.slack.about(f"#{number}>"))) == (2, 1)


def test_a_review_comment_leads_to_a_pushed_change_which_can_be_merged(stack):
    forge = stack.forge
    number = stack.open_pull("asked", "", {"calc.py": BUGGY.replace("a - b", "a * b")})
    head = forge.head(number)
    stack.model.says(HANGS, calls(edit("calc.py", "a * b", "a + b"), submit("Add in add")))
    forge.review(number, "Nearly.", [("calc.py", 2, "This should be a sum.")])
    eventually(lambda: stack.model.requests, 300)
    kill_in_turn(stack)
    result_of(stack, number, "agent:approve")
    told = "Nearly.", "At calc.py:2: This should be a sum.", "2:     return a * b"
    assert [text for text in told if text not in stack.model.prompt(1)] == []
    forge.label(number, "agent:approve")
    result_of(stack, number, "Pushed as")
    stack.checkout.git("fetch", forge.remote, "asked")
    shown = stack.checkout.git(
        "log", "--format=%an %(trailers:key=Approved-by)", f"{head}..FETCH_HEAD"
    )
    assert (shown.strip(), len(stack.model.requests)) == ("Ratchet Approved-by: team", 2)
    assert (state_of(stack, number), is_mergeable(stack, number)) == ("success", True)
