"""The graph of a patched state is worked out from the base's, and is the same as a fresh one."""

import pytest

from ratchet_repo.graph.index import Graph
from tests.support.snapshots import snapshot_of

FILES = {
    "shop/__init__.py": "",
    "shop/cart.py": "from . import rates\nimport json\n",
    "shop/till.py": "from shop import cart\nimport tools.round\n",
    "shop/apart.py": "import os\n",
    "web/tsconfig.json": '{"compilerOptions": {"paths": {"@money": ["./src/cents.ts"]}}}',
    "web/src/app.ts": "import a from '@money'\nimport b from './view'\nimport c from '.'\n",
    "web/src/view.js": "",
    "go.mod": "module example.test/m\n",
    "main.go": 'package main\nimport "example.test/m/tax"\n',
    "tax/one.go": "package tax\n",
}


@pytest.mark.parametrize(
    "changes",
    [
        {"shop/rates.py": "from shop import apart\n"},
        {"json.py": ""},
        {"tools/round.py": ""},
        {"shop/cart.py": None},
        {"shop/apart.py": "from shop import till\n"},
        {"web/src/cents.ts": ""},
        {"web/src/view.ts": ""},
        {"web/src/index.ts": ""},
        {"web/tsconfig.json": ("cents.ts", "app.ts")},
        {"tax/two.go": "package tax\n"},
    ],
    ids=lambda changes: next(iter(changes)),
)
def test_a_change_reaches_every_import_that_it_redirects(tmp_path, changes):
    state = snapshot_of(tmp_path / "base", FILES, changes)
    whole = snapshot_of(tmp_path / "whole", {path: state.text(path) for path in state.paths})
    before, after, fresh = (Graph(one, tmp_path).imported for one in (state.base, state, whole))
    assert after == fresh != before
