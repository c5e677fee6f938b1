import pytest

from ratchet.settings.load import Settings
from ratchet_gates.boundaries.imports import boundary_errors
from ratchet_repo.graph.index import Graph
from tests.support.direct.baselines import baseline_of
from tests.support.direct.environments import environment
from tests.support.repository import FIXED
from tests.support.snapshots import snapshot_of

APP = {
    **{f"app/{package}__init__.py": "" for package in ("", "web/", "core/", "jobs/")},
    "app/core/model.py": "class Model: ...\n",
    "app/web/view.py": "from app.core.model import Model\n",
    "app/web/form.py": "from ..core import model\n",
    "app/jobs/mail.py": "try:\n    import unusual\nexcept ImportError: ...\n",
    "requirements.txt": "python-declared\n",
    "ui/parts/a.ts": "",
    "ui/pages/b.ts": 'import "../parts/a";\n',
    "ui/pages/c.ts": 'import "../parts/a.js";\n',
}
LAYERS = '[[tool.importlinter.contracts]]\nname = "Tiers"\ntype = "layers"\ncontainers = ["app"]\n'


@pytest.fixture
def errors(tmp_path):
    def check(changes, files=None, **settings):
        state = snapshot_of(tmp_path / "repo", APP | (files or {}), changes)
        environments = [
            environment("python"),
            environment("javascript", versions={"installed": "1"}),
        ]
        before = baseline_of(state.base, environments)
        graph = Graph(state.base, tmp_path)
        found = boundary_errors(Settings(**settings), state.base, before, graph, state)
        return "\n".join(map(str, found))

    return check


@pytest.mark.parametrize(
    ("path", "code", "error"),
    [
        ("app/core/new.py", "def f():\n    from app.web import view", "new.py:2: direction"),
        ("ui/parts/a.ts", 'import "../pages/b";', "ui/pages imports ui/parts 2 times"),
        ("app/core/new.py", "def f():\n    import made_up", "no such package"),
        ("app/core/new.py", "import app.core.absent", "resolves to no file"),
        ("app/core/new.py", "from .absent import x", "resolves to no file"),
        ("app/core/new.py", "from .model import Modle", 'asks for "Modle"'),
        ("ui/pages/d.ts", 'const f = () => import("./absent");', "resolves to no file"),
        ("ui/pages/d.ts", 'import x from "@made/up/deep";', "no such package"),
        ("app/core/model.py", None, "view.py:1: unresolved"),
    ],
)
def test_a_bad_import_is_an_error(errors, path, code, error):
    assert error in errors({path: code})


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("app/jobs/new.py", "from app.web import view\nfrom app.core.model import Model"),
        ("app/core/new.py", "import os.path, pytest, declared, unusual\nfrom . import model"),
        ("app/core/new.py", "try:\n    import made_up\nexcept ImportError: ..."),
        ("app/core/test_new.py", "from app.web import view"),
        (
            "ui/pages/d.ts",
            'import "node:fs"; import "path"; import "installed/x"; import "~/alias";',
        ),
    ],
)
def test_an_ordinary_import_is_not(errors, path, code):
    assert not errors({path: code})


def test_declared_rules_take_the_place_of_the_dominant_direction(errors):
    upward, sideways = (
        {"app/core/new.py": "import app.web.view"},
        {"app/jobs/new.py": "import app.web"},
    )
    inverted = {"pyproject.toml": LAYERS + 'layers = ["core", "web | jobs"]\n'}
    assert not errors(upward, inverted)
    assert 'breaks the rule "Tiers"' in errors(sideways, inverted)
    assert "app/jobs imports no higher" in errors(sideways, layers="app/web, app/jobs")
    assert "breaks" in errors(
        {"app/core/new.py": "import httpx"}, forbidden_imports="app/core -> httpx"
    )
    rule = (
        '{"name": "n", "severity": "error", "from": {"path": "^pages"}, "to": {"path": "^parts"}}'
    )
    cruiser = {"ui/.dependency-cruiser.json": f'{{"forbidden": [{rule}]}}'}
    assert 'rule "n"' in errors({"ui/pages/d.ts": 'import "../parts/a";'}, cruiser)


def test_an_import_that_no_test_reaches_still_rejects_the_patch(calc):
    report = calc.verify(FIXED | {"extra.py": "def f():\n    import made_up\n"}).report
    (error,) = report["boundaryErrors"]
    assert (report["verdict"], error["path"], error["line"]) == ("rejected", "extra.py", 2)
