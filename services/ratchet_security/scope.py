"""The files of a change, in the forms that the checks read."""

from collections.abc import Mapping
from pathlib import Path

from ratchet_repo.projects.file_roles import is_test
from ratchet_repo.snapshot import Snapshot


def in_memory(texts: Mapping[str, str]) -> Snapshot:
    return Snapshot(Path(), frozenset(), {path: text.encode() for path, text in texts.items()})


def is_for_tests(path: str) -> bool:
    """Tests make up passwords and do unsafe things on purpose."""
    return is_test(in_memory({}), path)


def is_fixture(path: str) -> bool:
    """A manifest here is a test's input, which nobody installs."""
    return not {"fixtures", "__fixtures__", "testdata"}.isdisjoint(path.split("/"))
