"""The names by which an n8n and a Docker engine know an installation."""

from pathlib import Path

from ruamel.yaml import YAML

from tests.released.support.documents import read_json
from tests.support.repository import agent

CHECKOUT = Path(__file__).parents[3]


def exported_workflows(folder, monkeypatch):
    """The workflows and the credentials."""
    monkeypatch.setenv("AGENT_FORGE_API_URL", "https://forge.invalid/api/v3")
    monkeypatch.setenv("AGENT_REPOSITORIES", "octo/shop")
    ended = agent("workflows", "--export", folder)
    assert ended.status == 0, ended.stderr
    return read_json(folder / "workflows.json"), read_json(folder / "credentials.json")


def deployed_names(folder, monkeypatch):
    monkeypatch.setenv("AGENT_FORGE_TOKEN", "forge-token")
    workflows, credentials = exported_workflows(folder, monkeypatch)
    nodes = [node for workflow in workflows for node in workflow["nodes"]]
    hooks = [node["parameters"] for node in nodes if node["type"].endswith(".webhook")]
    compose = YAML(typ="safe").load(CHECKOUT / "compose.yaml")
    return {
        "exportedFiles": sorted(file.name for file in folder.iterdir()),
        "workflows": sorted(workflow["id"] for workflow in workflows),
        "credentials": sorted(credential["id"] for credential in credentials),
        "webhooks": sorted(f"{hook.get('httpMethod', 'GET')} {hook['path']}" for hook in hooks),
        "composeProject": compose["name"],
        "composeServices": sorted(compose["services"]),
        "composeVolumes": sorted(compose["volumes"]),
    }
