"""Pull requests: one whose patch was pushed, one that awaits approval, and one in mid-run."""

import re

from tests.support import slack
from tests.support.repository import FIX, add_returning
from tests.support.scripted_model import Say

_CARD = "```yaml\ngoals: Add\ntests: tests/test_calc.py\n```"


def finish_two(used):
    """Gives a request to push the first one's patch, which has landed already."""
    used.model.says(FIX)
    pushed, message = _finish(used, "pushed")
    used.n8n.post("clicks", **slack.click(slack.buttons(message)["Push this patch"]))
    used.n8n.work_until(lambda: "Pushed" in used.forge.comments(pushed)[0])
    waiting, message = _finish(used, "waiting")
    (comment,) = used.forge.comments(waiting)
    used.keep(
        "waiting-pull",
        {
            "number": waiting,
            "button": slack.buttons(message)["Push this patch"],
            "links": sorted(set(re.findall(r"http://[^\s)]+/ratchet-artifact\?[^\s)]+", comment))),
        },
    )
    (push,) = (call["body"] for call in used.n8n.sent if call["url"].endswith("/v1/pushes"))
    return push | {"callbackUrl": None, "reference": None}


def leave_one_running(used):
    """Its first attempt is wrong, and the model never answers the second."""
    asked = len(used.model.requests)
    used.model.says(add_returning("a * b"), Say(pause_before=600))
    number = _start(used, "running")
    used.n8n.work_until(lambda: len(used.model.requests) == asked + 2)
    (comment,) = used.forge.comments(number)
    marker = re.search(r"<!-- ratchet:.* -->", comment)[0]
    used.keep("running-pull", {"number": number, "marker": marker})
    used.keep("forge", used.forge.saved())
    used.keep("slack", used.slack.messages)


def _finish(used, branch):
    number = _start(used, branch)
    (message,) = used.n8n.work_until(lambda: used.slack.about(f"#{number}>"))
    assert "Push this patch" in slack.buttons(message), used.forge.comments(number)
    return number, message


def _start(used, branch):
    used.repo.git("checkout", "--quiet", "--detach", "main")
    used.repo.git("commit", "--allow-empty", "--message", f"Start {branch}")
    number = used.forge.open_pull(used.repo, branch, _CARD)
    used.repo.git("checkout", "--quiet", "main")
    used.forge.label(number, "agent:run")
    used.n8n.deliver(used.forge.deliveries[-1])
    return number
