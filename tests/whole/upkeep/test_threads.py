import subprocess

import pytest

from tests.support import shop as shops
from tests.support.repository import AGENT, PYTEST, block
from tests.support.scripted_model import Say
from tests.support.waiting import eventually

COMBINED = "agent/combined/rates"


@pytest.fixture
def shop(repo, model):
    model.answer = shops.mend
    return shops.after_the_api_change(repo)


def threads(repo, *flags):
    ended = repo.agent("threads", "--json", *flags)
    return {t["slug"]: t for t in ended.report["threads"]} | {"all": ended.report["combined"]}


def states(found):
    return {slug: thread["state"] for slug, thread in found.items() if thread}


def recomputed(found):
    return {slug for slug, thread in found.items() if thread and thread["isRecomputed"]}


def branches(repo):
    listed = repo.git("branch", "--list", "agent/*", "--format=%(refname:short) %(objectname)")
    return dict(line.split() for line in listed.splitlines())


def changed(repo, branch):
    return repo.git("diff", "--name-only", "rates", branch).split()


def test_a_changed_api_sets_off_threads_which_can_be_shown_dropped_and_redone(shop, model):
    before = shop.fingerprint()
    assert (
        "├─ cart: planned (watches prices.py::price)" in shop.agent("threads", "--dry-run").stdout
    )
    assert "is planned, and has no run" in shop.agent("threads", "--show=cart").stderr
    assert (branches(shop), model.requests) == ({}, [])

    built = shop.agent("threads")
    assert (built.status, built.stdout.splitlines()[1:]) == (
        0,
        [
            "├─ cart: accepted (watches prices.py::price)",
            "│  └─ receipt: accepted (depends on cart)",
            "└─ invoice: accepted (watches price)",
            f"Combined: accepted, on {COMBINED}",
        ],
    )
    assert changed(shop, "agent/threads/rates/receipt") == ["cart.py", "receipt.py"]
    assert changed(shop, COMBINED) == ["cart.py", "invoice.py", "receipt.py"]
    assert "+    return price(item, 100) + 50" in shop.agent("threads", "--show=invoice").stdout
    first = branches(shop)
    assert (recomputed(threads(shop)), branches(shop)) == (set(), first)

    dropped = threads(shop, "--drop=invoice")
    assert (recomputed(dropped), dropped["invoice"]["state"]) == ({"all"}, "dropped")
    assert changed(shop, COMBINED) == ["cart.py", "receipt.py"]
    assert "agent/threads/rates/invoice" not in branches(shop)
    assert (threads(shop)["invoice"]["state"], len(model.requests)) == ("dropped", 3)

    assert recomputed(threads(shop, "--redo=invoice")) == {"invoice", "all"}
    assert [shops.asked_for(request) for request in model.requests[3:]] == ["invoice"]
    assert shop.fingerprint() == before


def test_a_failed_thread_blocks_only_its_dependants(shop, model):
    model.answer = lambda r: "GIVE UP: no" if shops.asked_for(r) == "cart" else shops.mend(r)
    found = threads(shop)
    expected = {"cart": "failed", "receipt": "blocked", "invoice": "accepted", "all": "accepted"}
    assert (states(found), changed(shop, COMBINED)) == (expected, ["invoice.py"])
    assert shop.agent("threads").status == 1


def test_threads_follow_their_branch_with_no_model_and_spare_a_persons_commits(shop, model):
    threads(shop, "--drop=receipt")
    shop.git("switch", "agent/threads/rates/invoice")
    theirs = shop.commit({"NOTES.md": "Mine"}).head
    assert "was made by `agent threads`" in shop.agent("threads").stderr
    shop.git("switch", "rates")
    found = threads(shop.commit({"README.md": "A shop"}))
    assert (recomputed(found), len(model.requests)) == ({"cart", "invoice", "all"}, 2)
    assert branches(shop)["agent/threads/rates/invoice"] == theirs
    assert "left as it is" in found["invoice"]["reasons"][0]

    shop.git("merge", "--ff-only", COMBINED)
    assert states(threads(shop)) == {"cart": "met", "invoice": "met", "receipt": "dropped"}
    assert list(branches(shop)) == ["agent/threads/rates/invoice"]


def test_a_crash_midway_loses_no_branch_and_repeats_no_work(shop, model):
    model.answer = lambda r: shops.mend(r) if len(model.requests) < 2 else Say(pause_before=600)
    with subprocess.Popen([AGENT, "threads"], cwd=shop.path, stderr=subprocess.DEVNULL) as process:
        try:
            eventually(lambda: len(model.requests) == 2, 300)
            assert "being built already" in shop.agent("threads").stderr
        finally:
            process.kill()
    survivors = branches(shop)
    assert list(survivors) == ["agent/threads/rates/cart"]
    model.answer = shops.mend
    found = threads(shop)
    assert set(states(found).values()) == {"accepted"}
    assert recomputed(found) == {"receipt", "invoice", "all"}
    assert survivors.items() < branches(shop).items()


def test_threads_that_change_the_same_lines_are_joined_by_the_fixer(repo, model):
    def returning(value):
        return block("menu.py", f"def menu():\n    return {value}\n")

    tests = "from menu import menu\n\n\ndef test_{0}():\n    assert '{0}' in menu()\n"
    repo.commit({f"tests/test_{n}.py": tests.format(n) for n in ("jam", "tea")})
    repo.commit({"menu.py": "def menu():\n    return []\n"}).environment(*PYTEST)
    for name in ("jam", "tea"):
        repo.card(name, goals=f"Offer {name}", tests=f"tests/test_{name}.py")
    model.says(returning('["jam"]'), returning('["tea"]'), '```\n    return ["jam", "tea"]\n```')
    assert set(states(threads(repo, "jam", "tea")).values()) == {"accepted"}
    assert '["jam", "tea"]' in repo.git("show", "agent/combined/main:menu.py")
