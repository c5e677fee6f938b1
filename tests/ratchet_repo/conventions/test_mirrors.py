from ratchet_repo.conventions.similar_names import mirrors

INVOICES, VIEWS = "shop/billing/invoices.py", "shop/web/invoice_views.py"


def mirrored(learnt, code, shown=None):
    graph, brief = learnt
    state = graph.snapshot.updated({"shop/new.py": code.encode()})
    return {mirror.name: mirror for mirror in mirrors(graph, brief, state, shown or {})}


def test_a_new_name_mirrors_the_nearest_in_words_and_role(learn):
    code = "class InvoiceNote: ...\ndef archive_tenants(zebra): ...\nMAX_TENANTS = 1\n"
    found = mirrored(learn(), code, {INVOICES: [range(9, 12)]})
    assert {
        name: (mirror.line, mirror.existing, mirror.existing_line, mirror.was_shown)
        for name, mirror in found.items()
    } == {
        "InvoiceNote": (1, "InvoiceLine", 5, False),
        "archive_tenants": (2, "archive_invoices", 10, True),
        "MAX_TENANTS": (3, "MAX_INVOICES", 3, False),
    }
    assert {mirror.existing_path for mirror in found.values()} == {INVOICES}


def test_of_equal_names_the_one_that_the_prompt_showed_wins(learn):
    learnt, code = learn(), "def void(invoice_id): ...\n"
    for path, row in ((INVOICES, 6), (VIEWS, 2)):
        mirror = mirrored(learnt, code, {path: [range(row, row + 1)]})["invoice_id"]
        assert (mirror.existing_path, mirror.existing_line) == (path, row + 1)
        assert mirror.was_shown


def test_generated_code_and_other_languages_are_not_mirrored(learn):
    more = {"vendor/zoo.py": "def feed_zebra(): ...\n", "zoo.rs": "fn feed_zebra() {}\n"}
    assert mirrored(learn(more=more), "def feed_zebras(): ...\n") == {}
