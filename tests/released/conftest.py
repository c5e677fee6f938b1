from pathlib import Path

import pytest

from tests.released.support.archive import unpack
from tests.released.support.installation import installation

RELEASES = sorted(state.parent for state in Path(__file__).parent.glob("*/state"))


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    """The folder of one release's samples."""
    return request.param


@pytest.fixture
def empty(home, tmp_path, monkeypatch):
    """An installation that has stored nothing yet."""
    with installation(tmp_path / "installation", monkeypatch) as made:
        yield made


@pytest.fixture
def upgraded(release, empty):
    """An installation with all that the release had stored."""
    unpack(release / "state", empty.root, empty.placeholders)
    empty.open_repository()
    return empty
