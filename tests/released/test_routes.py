import httpx

from tests.released.support.documents import read_json
from tests.released.support.schemas import api_breaks


def test_every_service_still_has_its_name_port_and_routes(release, empty):
    documents = {file.stem: read_json(file) for file in release.glob("openapi/*.json")}
    breaks = []
    with empty.up(*documents):
        for name, was in documents.items():
            breaks += [f"{name}: {b}" for b in api_breaks(was, empty.ask(name, "/openapi.json"))]
            empty.http.get(f"{empty.urls[name]}/metrics").raise_for_status()
            httpx.get(f"{empty.urls[name]}/healthz", trust_env=False).raise_for_status()
        empty.http.get(f"{empty.urls['learning']}/dashboard/").raise_for_status()
    assert breaks == []
