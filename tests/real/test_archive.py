"""The archive, on a real S3 server."""

import asyncio
import base64
import os
import re
import shutil
from contextlib import ExitStack
from urllib.parse import parse_qsl

import boto3
import pytest

from ratchet.settings.load import agent_home, load_settings
from ratchet_workspace.artifacts.archive import archiving
from tests.released.support.installation import installation
from tests.support.github import WEBHOOK_SECRET
from tests.support.planting import ANTHROPIC
from tests.support.real.components import seaweedfs
from tests.support.real.stack import CARD
from tests.support.repository import BUGGY, FIX, FIXED, TESTS, agent
from tests.support.waiting import eventually, free_ports

pytestmark = pytest.mark.real(component="archive")
KEY, SECRET = "key-for-tests", "secret-for-tests"
LOOKOUT = """import os


def test_no_credentials_are_here():
    assert [name for name in os.environ if name.startswith("AWS_")] == []
"""


@pytest.fixture
def port(home, monkeypatch):
    """Of the bucket's server. Nothing is asked of AWS, or of a metadata address."""
    port = free_ports(8, below=30_000)
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    for name, value in {
        "AWS_ACCESS_KEY_ID": KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AGENT_ARCHIVE_URL": "s3://runs/team/",
        "AGENT_ARCHIVE_ENDPOINT": f"http://127.0.0.1:{port}",
    }.items():
        monkeypatch.setenv(name, value)
    return port


async def finish_while_stopping(like):
    async with archiving(load_settings()):
        shutil.copytree(like, agent_home() / "artifacts/add/last", ignore=lambda *_: [".archived"])


def test_links_outlive_the_builder_and_a_bucket_that_was_down(port, tmp_path, monkeypatch, capfd):
    s3 = boto3.Session().client("s3", endpoint_url=f"http://127.0.0.1:{port}")

    def archived():
        return {found["Key"] for found in s3.list_objects_v2(Bucket="runs").get("Contents", ())}

    def follow(link):
        return used.http.get(used.n8n.post("links", json=link).json()["call"]["url"])

    def verify(edits):
        with repo.edited(edits) as patch:
            remote = {"url": str(repo.path), "ref": "main", "trustedRef": "main"}
            request = {
                "remote": remote | {"commit": repo.head},
                "card": {"goals": "Add"},
                "patchBase64": base64.b64encode(patch.encode()).decode(),
            }
        job = used.ask("judge", "/v1/verifications", request)
        return used.finished("judge", "/v1/verifications", job["id"])["result"]["report"]

    with installation(tmp_path / "team", monkeypatch) as used, ExitStack() as later:
        monkeypatch.setenv("AGENT_FORGE_API_URL", used.forge.api_url)
        monkeypatch.setenv("AGENT_REPOSITORIES", used.forge.repository)
        monkeypatch.setenv("AGENT_N8N_URL", used.n8n.origin)
        monkeypatch.setenv("AGENT_WEBHOOK_SECRET", WEBHOOK_SECRET)
        monkeypatch.setenv("AGENT_MODELS", "openai/scripted")
        monkeypatch.setenv("AGENT_CHECK_PULLS", "false")
        monkeypatch.setenv("AGENT_REVIEW_PULLS", "false")
        files = {"calc.py": BUGGY, "tests/test_calc.py": TESTS, "tests/test_reach.py": LOOKOUT}
        repo = used.open_repository().commit(files)
        used.model.says(FIX)
        with used.up():
            number = used.forge.open_pull(repo, "topic", CARD)
            used.forge.label(number, "agent:run")
            used.n8n.deliver(used.forge.deliveries[-1])
            queries = used.n8n.work_until(
                lambda: re.findall(r"artifact\?([^\s)]+)", "".join(used.forge.comments(number)))
            )
            links = {link["file"]: link for link in (dict(parse_qsl(q)) for q in queries)}
            from_builder = {name: follow(link).content for name, link in links.items()}
            report = follow(links["report.json"]).json()
            assert (report["verdict"], report["test"]["passed"]) == ("accepted", 3)
            warning = f"Run {report['runId']} is not archived yet"
            eventually(lambda: warning in capfd.readouterr().err)
            leaky = verify({**FIXED, "keys.py": f'KEY = "{ANTHROPIC}"\n'})
            assert leaky["securityErrors"]
        capfd.readouterr()
        with used.up():  # After a crash.
            eventually(lambda: "is not archived yet" in capfd.readouterr().err)
            later.enter_context(seaweedfs(tmp_path / "s3", port, KEY, SECRET))
            wanted = {report["runId"], verify(FIXED)["runId"]}
            # The server makes the bucket at the first write.
            eventually(lambda: s3.list_buckets()["Buckets"], 200, 1)
            eventually(
                lambda: {f"team/{run}/manifest.json" for run in wanted} <= archived(), 200, 1
            )
            assert {key.split("/")[1] for key in archived()} == wanted
        asyncio.run(finish_while_stopping(report["artifactsDir"]))
        assert "team/last/report.json" in archived()
        shutil.rmtree(used.home / "artifacts")
        with used.up("dispatch"):
            assert {name: follow(link).content for name, link in links.items()} == from_builder
            s3.delete_object(Bucket="runs", Key=f"team/{report['runId']}/junit.xml")
            call = used.n8n.post("links", json=links["junit.xml"]).json()["call"]
            assert call["url"].startswith(used.urls["builder"])
            gone = call["url"].replace(used.urls["builder"], used.urls["dispatch"])
            assert used.http.get(gone).status_code == 404


def test_a_repository_cannot_choose_the_bucket_and_a_web_address_is_none(port, calc, monkeypatch):
    calc.edit(FIXED).write({".agent/config.toml": 'archive_url = "s3://theirs"'})
    assert 'a repository cannot set "archive_url"' in calc.agent("verify").stderr
    monkeypatch.setenv("AGENT_ARCHIVE_URL", os.environ["AGENT_ARCHIVE_ENDPOINT"])
    assert "s3://bucket/prefix" in agent("up").stderr
