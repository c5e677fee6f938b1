"""GitHub's published OpenAPI and webhook descriptions, as a judge of the stand-in's traffic."""

import json

from jsonschema import Draft202012Validator

from tests.support.places import CACHE

_PACKAGES = CACHE / "github/node_modules/@octokit"
_EMPTY = {"string": "x", "integer": 1, "number": 1, "boolean": False, "array": [], "null": None}


class Description:
    def __init__(self, package, edition):
        file = _PACKAGES / package / f"generated/{edition}.json"
        self.document = json.loads(file.read_text(), object_hook=_with_null_as_a_type)

    def resolved(self, part):
        while "$ref" in part:
            keys, part = part["$ref"].split("/")[1:], self.document
            for key in keys:
                part = part[key]
        return part

    def validate(self, value, schema):
        root = {"components": self.document["components"], **schema}
        Draft202012Validator(root).validate(value)

    def completed(self, value, schema):
        """The value with the required fields that it lacks. It may have no undeclared field."""
        schema = self._plain(schema)
        if isinstance(value, list):
            return [self.completed(item, schema["items"]) for item in value]
        if isinstance(value, dict):
            # A few fields are required, and not described.
            fields = {name: {"type": "null"} for name in schema.get("required", ())}
            fields |= schema.get("properties", {})
            assert value.keys() <= fields.keys(), f"GitHub has no {value.keys() - fields.keys()}"
            blanks = {name: self._blank(fields[name]) for name in schema.get("required", ())}
            return {
                key: self.completed(item, fields[key]) for key, item in (blanks | value).items()
            }
        return value

    def _plain(self, schema):
        """The first of any alternatives, objects before the rest, and the sum of any parts."""
        schema = self.resolved(schema)
        if choices := schema.get("anyOf") or schema.get("oneOf"):
            return min(map(self._plain, choices), key=lambda one: "properties" not in one)
        if parts := [self._plain(part) for part in schema.get("allOf", ())]:
            fields = {}
            for name, field in (pair for part in parts for pair in part["properties"].items()):
                # A later part may narrow a field's type, and leave out its choices or its fields.
                is_richer = {"enum", "properties", "items"} & self.resolved(
                    fields.get(name, {})
                ).keys()
                fields[name] = fields[name] if is_richer else field
            return {
                "type": "object",
                "properties": fields,
                "required": [name for part in parts for name in part.get("required", ())],
            }
        return schema

    def _blank(self, schema):
        schema = self._plain(schema)
        if "enum" in schema:
            return schema["enum"][0]
        kinds = schema["type"] if isinstance(schema["type"], list) else [schema["type"]]
        return None if "null" in kinds else _EMPTY.get(kinds[0], {})


def _with_null_as_a_type(part):
    """OpenAPI 3.0 has `nullable`, which JSON Schema does not."""
    if part.get("nullable") is True and isinstance(part.get("type"), str):
        part["type"] = [part["type"], "null"]
        if "enum" in part:
            part["enum"].append(None)
    return part


class GitHubSchemas:
    """A request must suit both github.com and Enterprise Server."""

    def __init__(self):
        self.apis = [Description("openapi", name) for name in ("api.github.com", "ghes-3.19")]
        self.webhooks = Description("openapi-webhooks", "api.github.com")

    def check_request(self, method, path, query, body):
        for api in self.apis:
            operation = api.document["paths"][path][method.lower()]
            parameters = {p["name"]: p for p in map(api.resolved, operation["parameters"])}
            for name, text in query.items():
                api.validate(int(text) if text.isdigit() else text, parameters[name]["schema"])
            if "requestBody" in operation:
                schema = _json_schema(operation["requestBody"])
                api.validate(body, schema)
                assert body.keys() <= schema["properties"].keys()
            else:
                assert not body

    def reply(self, method, path, status, document):
        api = self.apis[0]
        response = api.document["paths"][path][method.lower()]["responses"][str(status)]
        return _whole(api, document, _json_schema(api.resolved(response)))

    def event(self, kind, document):
        hook = self.webhooks.document["webhooks"][f"{kind}-{document['action']}"]
        return _whole(self.webhooks, document, _json_schema(hook["post"]["requestBody"]))


def _json_schema(message):
    return message["content"]["application/json"]["schema"]


def _whole(description, document, schema):
    whole = description.completed(document, schema)
    description.validate(whole, schema)
    return whole
