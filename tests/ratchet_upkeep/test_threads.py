"""Which threads are planned. tests/whole builds them."""

import pytest

from tests.support import shop as shops


@pytest.fixture
def shop(repo, model):
    return shops.after_the_api_change(repo)


@pytest.mark.parametrize(
    ("cards", "flags", "error"),
    [
        ({"cart": ["receipt"]}, (), "circle: cart → receipt → cart"),
        ({"cart": ["cart"]}, (), "circle: cart → cart"),
        ({"cart": ["invoic"]}, (), 'no card "invoic" in .agent/tasks. Did you mean "invoice"?'),
        ({}, ("--drop=kart",), 'no card "kart"'),
        ({}, ("cart", "--drop=cart"), "both built and dropped"),
        ({}, ("--since=nowhere",), '"nowhere" is not a commit'),
    ],
)
def test_a_bad_graph_or_order_is_refused_by_name(shop, model, cards, flags, error):
    for slug, parents in cards.items():
        shop.card(slug, dependsOn=parents)
    ended = shop.agent("threads", *flags)
    assert (ended.status, error in ended.stderr, model.requests) == (2, True, []), ended.stderr


@pytest.mark.parametrize(
    ("watch", "is_set_off"),
    [("*.py", True), ("prices.price", True), ("tax", False), ("cart.py::price", False)],
)
def test_a_watch_is_set_off_only_by_its_own_files_or_symbol(shop, watch, is_set_off):
    plan = shop.card("extra", watches=[watch]).agent("threads", "--dry-run", "--json").report
    assert ("extra" in {thread["slug"] for thread in plan["threads"]}) == is_set_off
