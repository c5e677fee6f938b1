"""The workflow files, and what `agent workflows` makes of them. tests/real runs them."""

import json
import os
from typing import get_args

import pytest

from ratchet_cli.setup.units import AGENT_UP
from ratchet_cli.workflows.programs import started
from ratchet_cli.workflows.render import TEMPLATES
from ratchet_dispatch.tickets.ticket import Lane
from tests.support.repository import agent
from tests.support.waiting import free_ports

SETTINGS = {
    "FORGE_API_URL": "https://forge.invalid/api/v1",
    "REPOSITORIES": "team/shop",
    "FORGE_TOKEN": "forge-token",
    "SLACK_CHANNEL": "C0TEAM",
    "SLACK_TOKEN": "slack-token",
}


@pytest.fixture(autouse=True)
def configured(home, monkeypatch, dead_url):
    for name, value in {**SETTINGS, "DISPATCH_URL": dead_url, "N8N_URL": dead_url}.items():
        monkeypatch.setenv(f"AGENT_{name}", value)


@pytest.mark.parametrize("file", sorted(TEMPLATES.glob("*.json")), ids=lambda file: file.name)
def test_a_workflow_has_a_note_stock_nodes_no_code_and_no_loose_end(file):
    workflow = json.loads(file.read_text())
    kinds = {node["name"]: node["type"].split(".") for node in workflow["nodes"]}
    assert {package for package, _ in kinds.values()} == {"n8n-nodes-base"}
    assert not {"code", "executeCommand", "ssh"} & {kind for _, kind in kinds.values()}
    working = {name for name, (_, kind) in kinds.items() if kind != "stickyNote"}
    links = workflow["connections"]
    targets = {to["node"] for link in links.values() for output in link["main"] for to in output}
    assert working == targets | links.keys() != kinds.keys()


def test_every_step_that_dispatch_lends_has_a_branch():
    nodes = json.loads((TEMPLATES / "steps.json").read_text())["nodes"]
    (switch,) = (node for node in nodes if node["type"].endswith("switch"))
    rules = switch["parameters"]["rules"]["values"]
    assert set(get_args(Lane)) <= {r["conditions"]["conditions"][0]["rightValue"] for r in rules}


def test_the_export_has_this_installations_addresses_and_keeps_tokens_apart(tmp_path, dead_url):
    assert agent("workflows", "--export", tmp_path / "out").status == 0
    workflows, credentials = (
        tmp_path / f"out/{name}.json" for name in ("workflows", "credentials")
    )
    text = workflows.read_text()
    assert f"{dead_url}/v1/steps" in text and "C0TEAM" in text
    assert not [word for word in ("127.0.0.1:8712", "unrendered", "forge-token") if word in text]
    forge = next(
        c["data"] for c in json.loads(credentials.read_text()) if c["id"] == "ratchetForge"
    )
    assert (forge["value"], forge["allowedDomains"]) == ("token forge-token", "forge.invalid")
    assert credentials.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    ("command", "missing", "status", "advice"),
    [
        ("workflows", "FORGE_TOKEN", 2, "Set AGENT_FORGE_TOKEN"),
        ("workflows", "SLACK_TOKEN", 2, "Set AGENT_SLACK_TOKEN"),
        ("workflows", "REPOSITORIES", 2, "Set forge_api_url and repositories"),
        ("workflows --wait 1", "SLACK_CHANNEL", 3, "Start `agent up` first"),
        ("up dispatch", "SLACK_TOKEN", 2, "Set AGENT_SLACK_SIGNING_SECRET"),
        ("up dispach", "SLACK_TOKEN", 2, 'Did you mean "dispatch"'),
    ],
)
def test_what_is_missing_is_named(monkeypatch, command, missing, status, advice):
    monkeypatch.setenv("AGENT_PORT", str(free_ports(3)))
    monkeypatch.delenv(f"AGENT_{missing}")
    ended = agent(*command.split())
    assert (ended.status, advice in ended.stderr) == (status, True), ended.stderr


def test_services_that_are_still_starting_are_waited_for(monkeypatch):
    monkeypatch.setenv("AGENT_PORT", str(free_ports(6)))
    monkeypatch.delenv("AGENT_DISPATCH_URL")
    monkeypatch.delenv("AGENT_SLACK_CHANNEL")
    with started("agent up", AGENT_UP, os.environ):
        ended = agent("workflows", "--n8n", "absent", "--wait", "600")
    assert "Cannot run absent" in ended.stderr
