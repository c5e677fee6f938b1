from tests.released.support.deployment import deployed_names
from tests.released.support.documents import read_json
from tests.released.support.losses import losses


def test_n8n_and_compose_keep_their_names(release, tmp_path, monkeypatch):
    now = deployed_names(tmp_path / "export", monkeypatch)
    assert losses(read_json(release / "deployment.json"), now) == []
