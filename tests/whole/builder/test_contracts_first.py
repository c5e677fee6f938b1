import pytest

from tests.support.repository import PYTEST, block

API = """openapi: 3.0.3
info: {title: Shop, version: "1"}
paths:
  /ping:
    get: {responses: {"200": {description: Up}}}
"""
ARCHIVE = """  /archive:
    post:
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {type: object, required: [archivedAt]}}}
"""
APP = """ROUTES = {}


def route(method, path):
    return lambda handler: ROUTES.setdefault((method, path), handler)
"""
TEST = """from app import ROUTES


def test_archive():
    assert ROUTES["POST", "/archive"]() is not None
"""


def spec(text):
    return f"openapi.yaml\n```yaml\n{text}```\n"


def serving(body):
    handler = f'@route("POST", "/archive")\ndef archive():\n    return {body}\n'
    return block("app.py", f"{APP}\n\n{handler}")


@pytest.fixture
def api(repo):
    repo.commit({"openapi.yaml": API, "app.py": APP, "tests/test_app.py": TEST})
    interfaces = [{"method": "POST", "path": "/archive"}]
    card = {"goals": "Archive", "tests": "tests/test_app.py", "interfaces": interfaces}
    return repo.environment(*PYTEST).card("archive", **card)


def test_valid_contracts_come_before_the_code_and_bind_it(api, model):
    model.says(
        spec(API + ARCHIVE.replace("responses", "answers")),
        spec(API + ARCHIVE) + serving("{}"),
        spec(API + ARCHIVE.replace("archivedAt", "done")) + serving('{"done": 1}'),
        serving("{}"),
        serving('{"archivedAt": 1}'),
    )
    ended = api.run("--contracts-first", task="archive")
    assert ended.verdict == "accepted", ended.reasons
    assert ended.report["changedFiles"] == ["app.py", "openapi.yaml"]
    assert "Your last contracts could not be used" in model.prompt(1)
    assert "archivedAt" in model.prompt(2) and "def archive" not in model.prompt(2)
    assert "The contracts are fixed" in model.prompt(3)
    assert "no code names the contract's field archivedAt" in model.prompt(4)
    assert api.agent("replay", ended.report["runId"]).status == 0


@pytest.mark.quick
def test_without_valid_contracts_no_code_is_written(api, model):
    model.says(serving("{}"))
    ended = api.run("--contracts-first", task="archive")
    assert (ended.verdict, ended.report["changedFiles"]) == ("rejected", [])
    assert "no valid contracts" in ended.reasons and len(model.requests) == 3


def test_a_card_with_no_contract_is_refused(calc, model):
    ended = calc.run("--contracts-first")
    assert (ended.status, "interfaces or a dataModel" in ended.stdout) == (2, True)
