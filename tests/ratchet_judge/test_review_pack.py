import pytest

from ratchet.contracts.reviews import Review, Symbol
from ratchet.render.review_pack import sections
from ratchet_repo.graph.index import Graph
from ratchet_repo.graph.symbols import changed_symbols
from ratchet_repo.snapshot import Snapshot

ADD = """import threading


def _guard():
    return threading.Lock()


def add(a, b, carry=0):
    guard = _guard
    return a + b + carry if guard else 0"""


def test_the_summary_has_symbols_risks_a_plan_steps_and_a_diagram(calc):
    calc.commit({"shop.py": "from calc import add\n\nTOTAL = add\n"})
    edits = {
        "calc.py": ("def add(a, b):\n    return a - b", ADD),
        "migrations/2.sql": "CREATE TABLE sums (id int);\n",
    }
    summary = calc.verify(edits).artifact("summary.md").read_text()
    for line in (
        "- add in calc.py: new signature",
        "- ` _guard ` in calc.py: added",
        "- **public API:** add has a new signature, and 2 files here used it",
        "- **schema:** migrations/2.sql changes what is stored",
        "- **concurrency:** calc.py changes lines with Lock, threading",
        "test_add fails without the patch, and passes with it",
        "- Try by hand what no test executes: calc.py:5",
        "- Apply migrations/2.sql",
        "it spells out no down step",
        'f1["shop.py"]',
        "f1 -->|uses| s0",
    ):
        assert line in summary
    assert "double" not in summary.partition("<details")[0]


@pytest.mark.parametrize(
    ("path", "before", "after", "wanted"),
    [
        (
            "a.py",
            "class A:\n  def f(self, x): pass\n  def g(self): pass\nclass B:\n  def h(): pass\n",
            "class A:\n  def f(\n    self, x,\n  ): pass\n  def g(self): pass\n",
            {("A.f", "body", True), ("B", "removed", True)},
        ),
        (
            "a.ts",
            "export function f(a) { return 1 }\nfunction g(a) {\n}\n",
            "export function f(a) { return 2 }\nfunction g(a, b) {\n}\n",
            {("f", "body", True), ("g", "signature", False)},
        ),
        (
            "a.go",
            "package a\nfunc F() {\n}\n",
            "package a\nfunc F(n int) {\n}\nfunc g() {\n}\n",
            {("F", "signature", True), ("g", "added", False)},
        ),
        (
            "a.rs",
            "pub fn f() {\n}\nfn g() {\n}\n",
            "fn g() {\n  h();\n}\n",
            {("f", "removed", True), ("g", "body", False)},
        ),
    ],
)
def test_symbols_in_each_language(tmp_path, path, before, after, wanted):
    (tmp_path / path).write_text(before)
    base = Snapshot(tmp_path, frozenset([path]))
    found = changed_symbols(base.updated({path: after.encode()}), Graph(base, tmp_path / "cache"))
    assert {(symbol.name, symbol.change, symbol.is_public) for symbol in found} == wanted


def test_a_name_stays_text_in_the_diagram():
    symbol = Symbol(path='a"]\nclick f0 `x`.py', name="f", change="added", is_public=True)
    assert 'f0["a#34;#93;#10;click f0 #96;x#96;.py"]' in [*sections(Review(symbols=(symbol,)))][-1]
