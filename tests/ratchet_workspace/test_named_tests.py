"""A card's test ids, typed from a package's folder."""

import pytest

from ratchet.contracts.card import Card
from ratchet.errors import InputError
from ratchet_workspace.named_tests import with_ids_from_root

FILES = {
    "api/tests/test_fees.py": "def test_edge(): ...\n",
    "api/tests/test_same.py": "def test_both(): ...\ndef test_api(): ...\n",
    "jobs/tests/test_same.py": "def test_both(): ...\n",
    "web/src/a.test.ts": "",
}


def understood(repo, folder, test):
    card = Card(goals="It works", tests=test)
    return with_ids_from_root(card, repo.path, repo.path / folder).tests[0]


def test_an_id_is_understood_wherever_it_was_typed(repo):
    repo.commit(FILES)
    edge = "api/tests/test_fees.py::test_edge[a/b]"
    for folder, typed, meant in [
        ("api", "tests/test_fees.py::test_edge[a/b]", edge),
        ("api", "./tests/test_fees.py::test_edge[a/b]", edge),
        ("api", edge, edge),
        ("web", f"{repo.path}/{edge}", edge),
        ("", "tests/test_fees.py::test_edge[a/b]", edge),
        ("", "tests/test_same.py::test_api", "api/tests/test_same.py::test_api"),
        ("jobs", "tests/test_same.py::test_both", "jobs/tests/test_same.py::test_both"),
        ("api", "test_fees.py::test_edge[a/b]", edge),
        ("api", "tests", "api/tests"),
        ("api", "tests/test_new.py::test_it", "api/tests/test_new.py::test_it"),
        ("api", "api/tests/test_new.py", "api/tests/test_new.py"),
        ("", "tests/test_new.py", "tests/test_new.py"),
        ("web", "src/a.test.ts > sums > adds", "web/src/a.test.ts > sums > adds"),
        ("api", "TestEdge", "TestEdge"),
    ]:
        assert understood(repo, folder, typed) == meant


def test_an_id_that_could_mean_two_tests_or_lies_outside_is_refused(repo):
    repo.commit(FILES)
    with pytest.raises(InputError, match=r'"api/tests/test_same.py::test_both" or "jobs/tests/'):
        understood(repo, "", "tests/test_same.py::test_both")
    with pytest.raises(InputError, match="lies outside"):
        understood(repo, "", f"{repo.path.parent}/test_other.py")
