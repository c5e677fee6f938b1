import sqlite3
from contextlib import closing

import pytest

from ratchet_repo.graph.index import Graph
from tests.support.snapshots import snapshot_of

# In each: a leaf, a module that uses it, that module's test, and a test of something else.
REPOSITORIES = {
    "python": {
        "src/shop/tax.py": "class Tax:\n    def rate(self): ...\n",
        "src/shop/cart.py": "def total():\n    from . import tax\n",
        "tests/test_cart.py": "from shop.cart import total\ndef test_total(): ...\n",
        "tests/test_other.py": "import json\ndef test_other(): ...\n",
        "src/shop/__init__.py": "",
    },
    "typescript": {
        "lib/src/index.ts": "export class Tax { rate() {} }\n",
        "web/src/cart.tsx": 'import { Tax } from "@shop/lib";\nexport const total = () => <b />;\n',
        "web/cart.test.ts": 'import "@/cart.js";\ndescribe("cart", () => { it("sums", () => {}); });\n',
        "web/other.test.js": 'require("fs");\ntest("other", () => {});\n',
        "web/tsconfig.json": '{"compilerOptions": {"paths": {"@/*": ["src/*"]},}} // comment',
        "lib/package.json": '{"name": "@shop/lib"}',
    },
    "go": {
        "tax/tax.go": "package tax\nfunc (t *Tax) rate() {}\n",
        "cart.go": 'package shop\nimport "x.test/shop/tax"\nfunc Total() {}\n',
        "cart_test.go": "package shop\nfunc TestTotal(t *testing.T) { Total() }\n",
        "other_test.go": "package shop\nfunc TestOther(t *testing.T) {}\n",
        "go.mod": "module x.test/shop\n",
    },
    "rust": {
        "src/tax/mod.rs": "impl Tax {\n    fn rate(&self) {}\n}\n",
        "src/cart.rs": "use crate::{tax::{Tax, Other}, x};\npub fn total() {}\n",
        "tests/cart.rs": "use my_shop::cart::total;\n#[test]\nfn sums() {}\n",
        "tests/other.rs": "#[test]\nfn other() {}\n",
        "Cargo.toml": '[package]\nname = "my-shop"\n',
    },
    "java": {
        "src/main/java/tax/Tax.java": "class Tax { int rate() { return 1; } }\n",
        "src/main/java/shop/Cart.java": "import tax.Tax;\nclass Cart {}\n",
        "src/test/java/shop/CartTest.java": "class CartTest { @Test void sums() { new Cart(); } }\n",
        "src/test/java/shop/OtherTest.java": "class OtherTest { @Test void other() {} }\n",
    },
}


@pytest.mark.parametrize("language", REPOSITORIES)
def test_definitions_imports_and_the_tests_that_reach_a_file(tmp_path, language):
    graph = Graph(snapshot_of(tmp_path / "repo", REPOSITORIES[language]), tmp_path)
    leaf, user, test, other = list(REPOSITORIES[language])[:4]
    assert "Tax.rate" in graph.files[leaf].definitions
    assert graph.imported[user] == (leaf,)
    assert [len(graph.files[path].tests) for path in (user, test, other)] == [0, 1, 1]
    assert graph.impacted_tests([leaf]) == [test]


def test_facts_are_cached_by_content_and_a_damaged_cache_is_passed_over(tmp_path):
    base = snapshot_of(tmp_path / "repo", {"a.py": "def one(): ...\n"})
    assert Graph(base, tmp_path).files["a.py"].definitions == ("one",)
    (cache,) = tmp_path.glob("*.db")
    with closing(sqlite3.connect(cache)) as database, database:
        database.execute("UPDATE files SET facts = replace(facts, 'one', 'cached')")
    moved = base.updated({"b.py": base.read("a.py"), "a.py": b"def two(): ...\n"})
    files = Graph(moved, tmp_path).files
    assert (files["a.py"].definitions, files["b.py"].definitions) == (("two",), ("cached",))
    cache.write_text("rubbish")
    assert Graph(moved, tmp_path).files["b.py"].definitions == ("one",)


def test_an_alias_is_followed_through_the_configuration_that_is_extended(tmp_path):
    aliases = '{"compilerOptions": {"paths": {"@acme/core": ["libs/core/index.ts"], "odd": null}}}'
    files = {
        "tsconfig.base.json": aliases,
        "apps/web/tsconfig.json": '{"extends": "../../tsconfig.base"}',
        "apps/web/page.ts": 'import "@acme/core";\nimport "odd";\n',
        "libs/core/index.ts": "",
    }
    graph = Graph(snapshot_of(tmp_path / "repo", files), tmp_path)
    assert graph.imported["apps/web/page.ts"] == ("libs/core/index.ts",)
