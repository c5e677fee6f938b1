import base64

import pytest

from tests.released.support.deployment import exported_workflows
from tests.released.support.documents import read_json
from tests.support import github, slack
from tests.support.docs_site import DocsSite


@pytest.mark.parametrize("form", ["variable", "file"])
def test_every_secret_is_still_used(release, empty, form, tmp_path, monkeypatch):
    unproven = {name: f"{name.lower()}-for-tests" for name in read_json(release / "secrets.json")}
    for name, secret in unproven.items():
        monkeypatch.setenv(name, secret)
        if form == "file":
            (tmp_path / name).write_text(f"{secret}\n")
            monkeypatch.setenv(f"{name}_FILE", str(tmp_path / name))
            monkeypatch.delenv(name)

    _, credentials = exported_workflows(tmp_path / "export", monkeypatch)
    headers = {credential["id"]: credential["data"]["value"] for credential in credentials}
    assert headers["ratchetForge"].endswith(unproven.pop("AGENT_FORGE_TOKEN"))
    assert headers["ratchetSlack"].endswith(unproven.pop("AGENT_SLACK_TOKEN"))

    with empty.up("dispatch", "security", token=unproven.pop("AGENT_TOKEN")), DocsSite() as server:
        empty.n8n.post("deliveries", **github.signed({}, unproven.pop("AGENT_WEBHOOK_SECRET")))
        button = {"action_id": "reject", "value": "none"}
        click = slack.click(button, secret=unproven.pop("AGENT_SLACK_SIGNING_SECRET"))
        empty.n8n.post("clicks", **click)
        remote = {
            "url": f"{server.origin}/a.git",
            "ref": "a",
            "trustedRef": "b",
            "commit": "0" * 40,
        }
        check = empty.ask("security", "/v1/checks", {"remote": remote})
        empty.finished("security", "/v1/checks", check["id"])
    login = base64.b64decode(server.headers[0]["Authorization"].split()[1]).decode()
    assert login.endswith(unproven.pop("AGENT_GIT_TOKEN"))
    assert unproven == {}
