from pathlib import Path

import pytest

from ratchet.contracts.findings import Frame
from ratchet_builder.context.rank import Clues, locate
from ratchet_repo.projects.file_roles import matches
from ratchet_repo.snapshot import Snapshot

CODE = b"""def shared():
    return 1

class Basket:
    def total(self):
        return 2

def discount():
    return 3
"""
STATE = Snapshot(Path("/nonexistent"), frozenset(), {"m.py": CODE})


def ran(*lines):
    return frozenset(("m.py", line) for line in lines)


@pytest.mark.parametrize(
    ("clues", "first"),
    [
        (Clues("Wrong", failing=[ran(2, 6)], passing=[ran(2), ran(2, 9)]), "Basket.total"),
        (Clues("Wrong", tracebacks=[[Frame(path="m.py", line=n) for n in (2, 9)]]), "discount"),
        (Clues("Discounts should be rounded"), "discount"),
        (Clues("A Basket is wrong"), "Basket.total"),
    ],
    ids=["coverage", "traceback", "words", "class name"],
)
def test_each_kind_of_clue_finds_its_function(clues, first):
    assert locate(STATE, ["m.py"], clues)[0].name == first


@pytest.mark.parametrize(
    ("glob", "inside", "outside"),
    [
        ("app/[id]/**", "app/[id]/route.ts", "app/i/route.ts"),
        ("src", "src/a/b.py", "lib/src/b.py"),
        ("src/*.py", "src/a.py", "src/a/b.py"),
        ("calc.py", "calc.py", "old/calc.py"),
        ("*.md", "docs/café menu.md", "a.py"),
    ],
)
def test_globs(glob, inside, outside):
    assert (matches([glob], inside), matches([glob], outside)) == (True, False)
