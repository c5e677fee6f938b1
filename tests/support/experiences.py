"""Made-up runs for the learning service, and a look into its database."""

import itertools
import sqlite3
from contextlib import closing

from ratchet.contracts.learning import Experience
from ratchet_cli.host.services import ask_learning
from ratchet_learning.models.dataset import is_held_out
from ratchet_learning.store import digest

SHOP = {"repository": "a" * 40, "name": "team/shop"}
BANK = {"repository": "b" * 40, "name": "team/bank"}
RIGHT = {"compilation": 1, "tests": 1, "lintAndTypes": 1}
WRONG = {"compilation": 1, "tests": 0, "lintAndTypes": 0}
_numbers = itertools.count(1)


def experience(goal="Round the totals of orders", case=None, **fields):
    number = next(_numbers)
    usual = {
        "runId": f"run-{number}",
        "time": number,
        "origin": SHOP,
        "case": {"repo": "/", "card": {"goals": goal}, **(case or {})},
        "kind": "python bug",
        "language": "python",
        "verdict": "accepted",
        "signals": RIGHT,
        "arm": {"model": "cheap"},
        "servedBy": "cheap",
        "attempts": 1,
        "patch": f"+patch {number}\n",
    }
    return Experience.model_validate(usual | fields).model_dump(mode="json")


def sample(prompt, reply):
    return {"messages": [{"role": "user", "content": prompt}], "reply": reply}


def goals(count, held_out, wording="Task {}", tests=()):
    """The first so many that fall on one side of the split."""
    every = map(wording.format, itertools.count())
    wanted = (g for g in every if is_held_out(digest(SHOP["repository"], [g], tests)) == held_out)
    return list(itertools.islice(wanted, count))


def post(route, body=None):
    return ask_learning("POST", f"/v1/{route}", json=body).json()


def rows(home, query):
    with closing(sqlite3.connect(home / "experience.db")) as database:
        return database.execute(query).fetchall()
