import pytest

from ratchet.settings.load import Settings
from ratchet_repo.conventions.brief import project_brief
from ratchet_repo.graph.index import Graph
from tests.support.snapshots import snapshot_of

SHOP = {
    "pyproject.toml": "[tool.ruff]\n[tool.black]\n[tool.mypy]\n",
    "shop/__init__.py": "",
    "shop/web/invoice_views.py": """from shop.billing.invoices import find_invoice

def show_invoice(invoice_id):
    error_message = "none"
    return find_invoice(invoice_id) or error_message
""",
    "shop/billing/invoices.py": """from shop.store import ledger_rows

MAX_INVOICES = 10

class InvoiceLine: ...

def find_invoice(invoice_id):
    return ledger_rows.load_rows(invoice_id)

def archive_invoices(tenant_id, message):
    archived_count = 0
    return archived_count
""",
    "shop/store/ledger_rows.py": "def load_rows(tenant_id, log_message=''): ...\n",
    "tests/test_invoices.py": """import pytest

def test_an_unknown_invoice():
    with pytest.raises(KeyError):
        assert {}[1]
""",
}


@pytest.fixture
def learn(tmp_path):
    """Gives the graph and the brief of some files, by default a small layered shop's."""

    def learn(files=SHOP, more=None, **settings):
        graph = Graph(snapshot_of(tmp_path / "repo", files | (more or {})), tmp_path / "cache")
        return graph, project_brief(graph, Settings(**settings))

    return learn
