"""Which labels and commit messages start a run, and which run."""

import asyncio

import pytest

from tests.support.github import signed

pytestmark = pytest.mark.anyio


async def test_a_delivery_needs_the_signature_and_a_forges_shape(n8n):
    async def status_of(delivery):
        return (await n8n.http.post("/v1/deliveries", **delivery)).status_code

    assert await status_of(signed({"zen": "A ping"})) == 200
    assert await status_of(signed({"zen": "A ping"}, "guess")) == 403
    assert await status_of({"content": b"{}"}) == 403
    assert await status_of(signed(["not", "an", "event"])) == 400
    assert await status_of(signed({"action": "opened", "pull_request": {"number": 1}})) == 400


async def test_only_a_writers_label_on_an_open_pull_request_of_a_listed_repository_runs(n8n):
    number = n8n.open_pull()
    await n8n.label(number, "bug")
    await n8n.label(number, login="triager")
    await n8n.label(number, login="some-app[bot]")
    await n8n.poll()
    await n8n.start(repositories="other/shop")
    await n8n.label(number)
    await n8n.start()
    n8n.forge.pulls[number]["state"] = "closed"
    await n8n.label(number)
    assert (n8n.jobs, n8n.forge.comments(number), n8n.faults) == ([], [], [])


async def test_an_event_that_comes_twice_is_one_run_and_labelling_again_is_another(n8n):
    n8n.forge.label(number := n8n.open_pull(), "agent:run")
    once = n8n.forge.deliveries[-1]
    twin = once | {"headers": once["headers"] | {"X-GitHub-Delivery": "another"}}
    await asyncio.gather(*map(n8n.deliver, (once, once, twin)), n8n.poll())
    assert (len(n8n.jobs), len(n8n.forge.comments(number))) == (1, 1)
    await n8n.label(number)
    assert (len(n8n.jobs), len(n8n.forge.comments(number))) == (2, 2)


async def test_the_card_is_frozen_at_the_label_and_a_fork_is_fetched_from_the_base(n8n):
    n8n.forge.label(number := n8n.open_pull(fork=True), "agent:run")
    n8n.forge.pulls[number]["body"] = "```\ngoals: Something else\n```"
    await n8n.deliver()
    request = n8n.jobs[0]["request"]
    assert request["card"]["goals"] == ["Add"]
    assert request["remote"] == {
        "url": n8n.forge.remote,
        "ref": f"refs/pull/{number}/head",
        "commit": n8n.forge.head(number),
        "trustedRef": "refs/heads/main",
        "fork": True,
    }


async def test_a_bad_card_gets_a_comment_and_no_run(n8n):
    await n8n.label(number := n8n.open_pull("```\ngoals: a\ntets: b\n```"))
    assert 'the description:3: unknown field "tets"' in n8n.forge.comments(number)[0]
    assert (n8n.jobs, n8n.forge.labels(number)) == ([], [])


async def test_polling_finds_a_label_on_any_page_and_then_stops_asking(n8n):
    number = n8n.open_pull()
    for _ in range(120):
        n8n.forge.pulls[number]["events"].append({"event": "subscribed"})
    n8n.forge.label(number, "agent:run")
    for _ in range(3):
        await n8n.poll()
    assert len(n8n.jobs) == 1
    n8n.forge.requests.clear()
    await n8n.poll()
    assert [line.partition("?")[0][-6:] for line in n8n.forge.requests] == ["/pulls", "issues"]


async def test_a_repository_that_cannot_be_listed_does_not_hide_the_others(n8n):
    await n8n.start(repositories="gone/away,octo/shop")
    n8n.forge.label(n8n.open_pull(), "agent:run")
    assert (await n8n.poll())["problems"] == ["gone/away: HTTP 404 Not Found"]
    assert (len(n8n.jobs), len(n8n.faults)) == (1, 1)


async def test_polling_does_not_run_a_fork_that_changed_after_its_label(n8n):
    n8n.forge.label(number := n8n.open_pull(fork=True), "agent:run")
    n8n.now += 30
    n8n.forge.push(n8n.checkout.commit(), number)
    await n8n.poll()
    assert n8n.jobs == []
    assert "add the label again" in n8n.forge.comments(number)[0]


async def test_a_commit_message_runs_its_card_once_even_after_a_rebase(n8n):
    number = n8n.open_pull(message="Add the card [agent:run fix-add].")
    await n8n.deliver()
    n8n.checkout.commit({"a": "a"}).git("reset", "--soft", "HEAD^")
    n8n.checkout.git("commit", "--amend", "--no-edit")
    n8n.forge.push(n8n.checkout, number)
    await n8n.deliver()
    n8n.forge.open_pull(n8n.checkout, "release")
    await n8n.poll()
    assert [(job["request"]["slug"], job["request"]["card"]) for job in n8n.jobs] == [
        ("fix-add", None)
    ]


async def test_an_order_runs_on_the_commit_that_has_it_though_an_older_event_comes_late(n8n):
    number = n8n.open_pull()
    older = n8n.forge.deliveries[-1]
    n8n.checkout.git("commit", "--allow-empty", "--message", "agent:run fix-add")
    n8n.forge.push(n8n.checkout, number)
    await n8n.deliver(older)
    await n8n.deliver()
    assert [job["request"]["remote"]["commit"] for job in n8n.jobs] == [n8n.forge.head(number)]


@pytest.mark.parametrize(
    ("message", "how"),
    [
        ("agent:run x\n\nRatchet-Run: 20260101-000000-abcdef", {}),
        ("Explain `agent:run x` in the docs", {}),
        ("agent:run x", {"fork": True}),
        ("agent:run x", {"login": "triager"}),
    ],
    ids=["our own", "quoted", "from a fork", "in a stranger's pull request"],
)
async def test_some_orders_start_nothing(n8n, message, how):
    number = n8n.open_pull(message=message, **how)
    await n8n.deliver()
    n8n.forge.add_comment(number, "agent:run x")
    await n8n.poll()
    assert n8n.jobs == []


async def test_a_fix_continues_the_last_patch_on_the_builder_that_has_it(n8n):
    await n8n.label(n8n.open_pull())  # The first builder is busy, so the second takes the run.
    number = await n8n.finished_pull("rejected")
    first = n8n.jobs[-1]
    await n8n.label(n8n.open_pull())
    await n8n.label(number, "agent:fix")
    n8n.checkout.git("commit", "--allow-empty", "--message", "agent:fix Add")
    n8n.forge.push(n8n.checkout, number)
    await n8n.deliver()
    for fix in n8n.jobs[-2:]:
        assert (fix["request"]["continues"], fix["request"]["slug"]) == (first["id"], "Add")
        assert fix["builder"] == first["builder"] != n8n.jobs[0]["builder"]


@pytest.mark.parametrize(
    ("cap", "cost"), [({"daily_runs": 1}, None), ({"daily_usd": 2}, 2.5)], ids=["runs", "dollars"]
)
async def test_the_daily_cap_stops_runs_until_the_next_day(n8n, cap, cost):
    await n8n.start(**cap)
    await n8n.label(number := n8n.open_pull())
    await n8n.finish_run(usage={"costUsd": cost})
    await n8n.label(number)
    assert (len(n8n.jobs), next(iter(cap)) in n8n.forge.comments(number)[1]) == (1, True)
    n8n.now += 86_400
    await n8n.label(number)
    assert len(n8n.jobs) == 2


async def test_a_strangers_card_is_no_more_trusted_on_the_repositorys_own_branch(n8n):
    n8n.forge.label(number := n8n.open_pull(login="stranger"), "agent:run")
    n8n.now += 30
    n8n.forge.touch(number)
    await n8n.poll()
    assert n8n.jobs == []
    await n8n.label(number)
    await n8n.finish_run()
    await n8n.push(number)
    assert [job["request"]["remote"]["byStranger"] for job in n8n.jobs] == [True, True]
