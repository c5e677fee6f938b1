import socket

import pytest

from ratchet.contracts.card import Card
from ratchet.settings.load import Settings
from ratchet_gates.schemas import check_contracts
from tests.support.repository import FIXED
from tests.support.snapshots import snapshot_of

API = """openapi: 3.0.3
info: {title: Shop, version: 2026-01-01}
servers: [{url: "https://shop.test/v1"}]
paths:
  /invoices:
    get: {responses: {200: {description: All}}}
"""
ARCHIVE = """  /invoices/{invoiceId}/archive:
    post:
      parameters: [{name: invoiceId, in: path, required: true, schema: {type: string}}]
      responses: {200: {$ref: "parts.yaml#/Invoice"}}
"""
PRISMA = 'model Invoice {\n  id Int @id // key\n  note String? @default("}")\n}\n'
FILES = {
    "openapi.yaml": API,
    "parts.yaml": "Invoice: {description: One}\n",
    "schema.graphql": "type Query { invoice: Invoice }\n",
    "types.graphql": "type Invoice { id: ID! }\n",
    "schema.prisma": PRISMA,
    "migrations/1.sql": "CREATE TABLE invoices (id int, note text);\nALTER TABLE old DROP x;\n",
    "pay/charge.py": "def charge():\n    return 1\n",
    "flags.py": 'FAST = "fast-charge"\n',
}
NEW = "migrations/2.sql"


@pytest.fixture
def check(tmp_path):
    def run(changes, files=FILES, policy=(), **card):
        state = snapshot_of(tmp_path, files, changes)
        settings = Settings(flag_required=policy)
        found = check_contracts(Card(goals="x", **card), settings, lambda _: False, state)
        return "\n".join([*map(str, found.errors), *found.not_checked])

    return run


@pytest.mark.parametrize(
    ("path", "text", "error"),
    [
        ("openapi.yaml", API.replace("responses", "answers"), "openapi.yaml:6: openapi"),
        ("openapi.yaml", API + ARCHIVE.replace("#/Invoice", "#/Gone"), "leads to nothing"),
        ("openapi.yaml", API.replace("/invoices:", "/invoices/{id}:"), "'id'"),
        ("openapi.yaml", API + "  : [", "does not parse"),
        ("openapi.yaml", "paths: {}\n", "not a valid OpenAPI"),
        ("types.graphql", "type Invoice {\n id: Id! }", "types.graphql:2: graphql Unknown type"),
        ("types.graphql", "type Invoice {", "Syntax Error"),
        ("types.graphql", None, "schema.graphql:1: graphql Unknown type 'Invoice'"),
        ("schema.prisma", PRISMA.replace("}\n", "  at Datetime\n}\n"), "schema.prisma:4: prisma"),
        ("schema.prisma", PRISMA[:-2], "is not closed"),
        ("schema.prisma", PRISMA.replace("}\n", "  @@index([at])\n}\n"), 'the field "at"'),
        (NEW, "SELECT 1;\nCREATE TABEL x (id int;", "2.sql:2: sql"),
        (NEW, "ALTR TABLE x ADD y int;", "begins with ALTR"),
        (NEW, "CREATE TABLE x (id int,, y);\nSELECT FROM WHERE;", "does not parse"),
        (NEW, "ALTER TABLE invoices ADD a int, DROP COLUMN note;", "drops invoices.note"),
        (NEW, 'DROP TABLE IF EXISTS public."invoices";', "drops invoices"),
        (NEW, "ALTER TABLE invoices RENAME COLUMN note TO memo;", "renames invoices.note"),
        (NEW, "ALTER TABLE invoices ALTER COLUMN note TYPE int;", "changes invoices.note"),
        (NEW, "ALTER TABLE invoices ADD COLUMN due numeric(9, 2) NOT NULL;", "with no default"),
        (NEW, "DELETE FROM invoices;", "empties invoices"),
        ("schema.prisma", "model Invoice {\n  id Int @id\n}\n", "drops Invoice.note"),
        (
            "migrations/2.py",
            "def upgrade():\n    op.drop_column('invoices', 'note')",
            "2.py:2: destr",
        ),
        ("migrations/2.py", 'RemoveField(model_name="invoice", name="note")', "drops invoice.note"),
    ],
)
def test_a_broken_schema_or_a_destructive_migration_is_an_error(check, path, text, error):
    assert error in check({path: text})


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("openapi.yaml", API + ARCHIVE),
        ("types.graphql", "type Invoice { id: ID! }\nextend type Query { all: [Invoice!]! }"),
        (NEW, "ALTER TABLE invoices ADD due int NOT NULL DEFAULT 0; -- DROP TABLE invoices;"),
        (NEW, "UPDATE invoices SET note = 'a; DROP TABLE b';\nDELETE FROM invoices WHERE id = 1;"),
        (
            NEW,
            "CREATE TABLE `a` (id int AUTO_INCREMENT) ENGINE=InnoDB;\n-- +goose Down\nDROP TABLE a;",
        ),
        (
            NEW,
            "ALTER TABLE invoices DROP CONSTRAINT c;\nCREATE INDEX CONCURRENTLY i ON invoices (id);",
        ),
        (NEW, "CREATE FUNCTION f() RETURNS int AS $$ BEGIN RETURN 1; END $$ LANGUAGE plpgsql;"),
        ("migrations/2.down.sql", "DROP TABLE invoices;"),
        ("migrations/1.sql", "-- A remark.\n" + FILES["migrations/1.sql"]),
        ("migrations/2.py", "def upgrade(): ...\ndef downgrade():\n    op.drop_table('invoices')"),
    ],
)
def test_an_ordinary_change_is_not(check, path, text):
    assert not check({path: text})


def test_the_card_consents_to_a_loss_by_naming_it(check):
    drop = {NEW: "ALTER TABLE invoices DROP COLUMN note;\nDROP TABLE old_notes;"}
    model = {"entities": [{"name": "Invoice", "dropFields": ["note"]}], "dropEntities": "OldNote"}
    assert not check(drop, data_model=model)
    assert "drops invoices.id" in check({NEW: "ALTER TABLE invoices DROP id;"}, data_model=model)


def test_the_cards_interfaces_must_appear(check):
    route = {"method": "POST", "path": "/v1/invoices/{id}/archive", "response": "Invoice"}
    assert "POST /v1/invoices/{id}/archive is not described" in check({}, interfaces=[route])
    added = {"openapi.yaml": API + ARCHIVE}
    assert not check(added, interfaces=[route, "GET /invoices", "Query.invoice"])
    assert "lacks its request, Order" in check(added, interfaces=[route | {"request": "Order"}])
    assert "not in the schema" in check(
        {}, interfaces=[{"style": "graphql", "mutation": "invoice"}]
    )
    assert "has no OpenAPI file" in check({}, {}, interfaces=[route])


def test_the_cards_data_model_must_appear_in_each_store_that_knows_the_entity(check):
    model = {"entities": [{"name": "Invoice", "addFields": [{"name": "archivedAt"}]}]}
    prisma = {"schema.prisma": PRISMA.replace("}\n", "  archivedAt DateTime?\n}\n")}
    assert "Invoice.archivedAt is not in the SQL" in check(prisma, data_model=model)
    migration = {NEW: "ALTER TABLE invoices ADD COLUMN archived_at timestamp;"}
    assert not check(prisma | migration, data_model=model)
    assert "Payment is in no schema" in check({}, data_model={"entities": [{"name": "Payment"}]})


@pytest.mark.parametrize(
    ("path", "code", "is_guarded"),
    [
        ("pay/charge.py", "def charge():\n    if on('fast-charge'):\n        return 2\n", True),
        (
            "pay/charge.py",
            "def charge():\n    fast = on(flags.FAST)\n    return 2 if fast else 1\n",
            True,
        ),
        ("pay/charge.py", "@needs(FAST)\ndef charge():\n    return 2\n", True),
        ("pay/new.ts", "export const x = () => env.FEATURE_FAST_CHARGE && go();\n", True),
        ("pay/charge.py", "def charge():\n    if x:  # fast-charge\n        return 2\n", False),
        ("pay/charge.py", "def charge():\n    log('fast-charge')\n    return 2\n", False),
    ],
)
def test_the_cards_flag_must_be_in_a_condition_around_the_change(check, path, code, is_guarded):
    assert ("no condition on" not in check({path: code}, feature_flag="fast-charge")) == is_guarded


def test_policy_can_require_a_flag(check):
    assert "has no featureFlag" in check({"pay/charge.py": "x = 1\n"}, policy=["pay/**"])
    assert not check({"flags.py": "x = 1\n"}, policy=["pay/**"])


def test_a_reference_to_a_url_is_never_fetched(check):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/x"
        assert not check({"openapi.yaml": API + ARCHIVE.replace("parts.yaml", url)})
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_a_schema_error_rejects_the_patch_and_is_in_the_report(calc):
    report = calc.verify(FIXED | {NEW: "DROP TABLE sums;\n"}).report
    assert (report["verdict"], report["schemaErrors"][0]["path"]) == ("rejected", NEW)
    assert ("schema" in report["checked"], report["scores"]["schema"]) == (True, 0)
