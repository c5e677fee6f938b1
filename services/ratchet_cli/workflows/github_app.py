"""Has the request workflow act as a GitHub App, through n8n's own credential for one.

n8n renews that credential's token when a request throws, and then sends the request again.
The forge's nodes never throw for a status, so a 401 is led to a node that does. A lost reply
throws too, so a write's body is sent from a file, which n8n does not send twice.
"""

from typing import Any
from uuid import NAMESPACE_URL, uuid5

from ratchet.git.github_app import GitHubApp
from ratchet.settings.load import Settings

_TYPE = "githubAppApi"
_CREDENTIAL = {"id": "ratchetGitHubApp", "name": "Ratchet GitHub App"}
_AS_THE_APP = {"authentication": "predefinedCredentialType", "nodeCredentialType": _TYPE}
_CHOOSE, _READ, _WRITE = "To whom?", "Read from the forge", "Write to the forge"
_BODY, _FILE = "Take the body", "Send it only once"
_EXPIRED, _RENEW = "Token expired?", "Renew the token"


def app_credential(settings: Settings, limits: dict[str, str | None]) -> dict[str, Any]:
    app = GitHubApp.of(settings)
    data = {
        "server": app.api_url,
        "appId": str(app.id),
        "installationId": str(app.installation_of(settings.repositories)),
        "privateKey": app.key,
        "accessToken": "",
    }
    return {**_CREDENTIAL, "type": _TYPE, "data": {**data, **limits}}


def act_as_app(request: dict[str, Any], api_url: str) -> None:
    nodes, links = {node["name"]: node for node in request["nodes"]}, request["connections"]
    for name in (_READ, _WRITE):
        del nodes[name]["parameters"]["genericAuthType"]
        nodes[name]["parameters"] |= _AS_THE_APP
        nodes[name]["credentials"] = {_TYPE: _CREDENTIAL}
    write = nodes[_WRITE]["parameters"]
    del write["specifyBody"]
    body = write.pop("jsonBody")
    write |= {"contentType": "binaryData", "inputDataFieldName": "data"}
    request["nodes"] += _added_nodes(body, api_url)

    for output in links[_CHOOSE]["main"]:
        for link in output:
            link["node"] = _BODY if link["node"] == _WRITE else link["node"]
    onward = links[_READ]["main"][0]
    links |= {
        name: {"main": [_to(target)]}
        for name, target in (
            (_BODY, _FILE),
            (_FILE, _WRITE),
            (_READ, _EXPIRED),
            (_WRITE, _EXPIRED),
            (_RENEW, _CHOOSE),
        )
    }
    links[_EXPIRED] = {"main": [_to(_RENEW), onward]}


def _added_nodes(body: str, api_url: str) -> list[dict[str, Any]]:
    text = {"id": "text", "name": "text", "type": "string", "value": body}
    as_file = {
        "operation": "toText",
        "sourceProperty": "text",
        "options": {"fileName": "body.json"},
    }
    is_first_refusal = {
        "id": "expired",
        "leftValue": f"={{{{ $json.statusCode === 401 && !$('{_RENEW}').isExecuted }}}}",
        "operator": {"type": "boolean", "operation": "true", "singleValue": True},
    }
    conditions = {
        "options": {"typeValidation": "strict", "version": 2},
        "combinator": "and",
        "conditions": [is_first_refusal],
    }
    renewal = {
        **_AS_THE_APP,
        "url": f"{api_url}/installation/repositories?per_page=1",
        "options": {"timeout": 20000},
    }
    return [
        _node(_BODY, "set", 3.4, 216, {"assignments": {"assignments": [text]}}),
        _node(_FILE, "convertToFile", 1.1, 400, as_file),
        _node(_EXPIRED, "if", 2.2, 720, {"conditions": conditions}),
        _node(_RENEW, "httpRequest", 4.4, 960, renewal)
        | {"credentials": {_TYPE: _CREDENTIAL}, "onError": "continueRegularOutput"},
    ]


def _node(
    name: str, kind: str, version: float, left: int, parameters: dict[str, Any]
) -> dict[str, Any]:
    return {
        "id": str(uuid5(NAMESPACE_URL, name)),
        "name": name,
        "type": f"n8n-nodes-base.{kind}",
        "typeVersion": version,
        "position": [left, -700],
        "parameters": parameters,
    }


def _to(name: str) -> list[dict[str, Any]]:
    return [{"node": name, "type": "main", "index": 0}]
