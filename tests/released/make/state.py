"""Uses a release until it has stored something in each format, and keeps what it then answered."""

import json
import sqlite3
from contextlib import closing

from tests.released.make import jobs, pulls
from tests.support import slack
from tests.support.github import WEBHOOK_SECRET
from tests.support.repository import BUGGY, FIX, TESTS, add_returning, agent

_CARDS = ("fix-add", "second-try", "thread")
_READINGS = (
    "rules --json",
    "stats --days=36500 --json",
    "bench show --json",
    "bench show first --json",
)


def fill(used):
    _configure(used)
    repo = used.open_repository().write({"calc.py": BUGGY, "tests/test_calc.py": TESTS})
    for slug in _CARDS:
        repo.card(slug, tests="tests/test_calc.py::test_add")
    repo.commit()
    _use_commands(used)
    with used.up():
        push = pulls.finish_two(used)
        finished, unfinished = jobs.one_of_each(used, push)
        used.keep("finished-jobs", finished)
        pulls.leave_one_running(used)
    used.keep("unfinished-jobs", unfinished)
    used.keep("commands", {line: _succeeded(agent(*line.split())).report for line in _READINGS})
    (used.root / "answers/export.jsonl").write_text(_succeeded(agent("learn", "export")).stdout)
    _succeeded(repo.agent("init", "--hook"))
    for entry in unfinished:
        _put_back_in_the_queue(used.home, entry["job"]["id"])
    # These two only count while they are recent.
    _execute(
        used.home / "dispatch.db", "UPDATE tickets SET owes_since = '{{NOW}}' WHERE owes_since"
    )
    _execute(used.home / "spending.db", "UPDATE spending SET day = '{{TODAY}}'")
    (tokens,) = _execute(used.home / "spending.db", "SELECT sum(tokens) FROM spending")
    used.keep("spending", {"day": "{{TODAY}}", "tokens": tokens})


def _configure(used):
    settings = {
        "models": ["openai/scripted"],
        "reruns": 1,
        "recall": False,
        "optimize_below": 0,
        "max_runs": 4,
        "n8n_url": used.n8n.origin,
        "forge_api_url": used.forge.api_url,
        "repositories": [used.forge.repository],
        "check_pulls": False,
        "slack_api_url": used.slack.url,
        "slack_channel": slack.CHANNEL,
        "slack_approvers": [slack.APPROVER],
        "docs_manuals.python": [f"{used.site.origin}/3/"],
        # As long as each may be, so that nothing is pruned or fetched again when the tests run.
        "keep_days": 36_500,
        "link_days": 3650,
        "docs_fresh_days": 36_500,
    }
    lines = (f"{key} = {json.dumps(value)}\n" for key, value in settings.items())
    (used.home / "config.toml").write_text("".join(lines))
    (used.home / "token").write_text("token-for-tests")
    (used.home / "webhook_secret").write_text(WEBHOOK_SECRET)


def _use_commands(used):
    repo, model = used.repo, used.model
    _succeeded(repo.agent("teach", "Money is held in whole cents."))
    _succeeded(repo.agent("teach", "--path=calc.py", "Keep each function short."))
    model.says(add_returning("a * b"))
    assert repo.run("--budget=1", task="second-try").verdict == "rejected"
    model.says(add_returning("a * b"), FIX)
    _succeeded(repo.run())
    _succeeded(repo.agent("threads", "thread"))
    used.keep("threads", _succeeded(repo.agent("threads", "--json")).report)
    _succeeded(repo.agent("bench", "--suite=cards", "--limit=1", "--name=first"))
    _succeeded(agent("bench", "baseline", "first"))


def _succeeded(ended):
    assert ended.status == 0, ended
    return ended


def _put_back_in_the_queue(home, job_id):
    """As the job was when it was acknowledged. Most kinds end too soon to be caught like that."""
    for file in home.glob("*.db"):
        if _execute(file, "SELECT 1 FROM sqlite_master WHERE name = 'jobs'"):
            _execute(file, "UPDATE jobs SET state = 'queued', result = NULL WHERE id = ?", job_id)
            _execute(file, "DELETE FROM events WHERE job_id = ?", job_id)


def _execute(file, statement, *values):
    with closing(sqlite3.connect(file, isolation_level=None)) as database:
        return database.execute(statement, values).fetchone()
