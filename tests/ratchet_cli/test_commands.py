"""Commands that make no run."""

import json
import subprocess
import sys

import jsonschema
import pytest
from ruamel.yaml import YAML

from ratchet_cli.commands.init import card_schema
from tests.support.places import ROOT
from tests.support.repository import AGENT


def test_help_imports_no_service_and_no_model_library():
    command = [sys.executable, "-X", "importtime", AGENT, "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip().split(".")[0] for line in done.stderr.splitlines()}
    assert "run" in done.stdout
    assert {name for name in imported if name.startswith("ratchet")} == {"ratchet_cli"}
    assert not imported & {"fastapi", "litellm", "httpx", "llama_cpp", "uvicorn"}


def test_init_writes_files_that_work_and_never_overwrites(calc, model):
    assert len(calc.agent("init", "--json").report["created"]) == 4
    checks = calc.agent("doctor", "--json").report["checks"]
    assert [check["name"] for check in checks if check["ok"]] == [
        "sandbox",
        "model",
        "repository",
        "cards",
    ]
    calc.write({".agent/config.toml": "budget = 2\n"})
    assert calc.agent("init", "--json").report["created"] == []
    assert (calc.path / ".agent/config.toml").read_text() == "budget = 2\n"


def test_doctor_names_each_thing_that_is_wrong(calc):
    calc.write({".agent/tasks/bad.yaml": "goal: a\n"})
    ended = calc.agent("doctor", "--models=ollama/any")
    failed = [line for line in ended.stdout.splitlines() if line.startswith("FAILED")]
    assert ended.status == 3
    assert ["ollama serve" in failed[0], 'Did you mean "goals"' in failed[1]] == [True, True]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--task=bad"], "bad.yaml:1: unknown field"),
        (["--task=absent"], 'No card "absent"'),
        (["--task=fix-add", "--budget=0"], "--budget"),
        (["--task=fix-add", "--sandbox=jail"], "--sandbox"),
        (["fix-add"], "pass --task fix-add"),
        ([], "Give either --task"),
    ],
)
def test_bad_input_gets_one_message_and_status_2(calc, flags, message):
    ended = calc.write({".agent/tasks/bad.yaml": "goal: a\n"}).agent("run", *flags, "--json")
    assert (ended.status, ended.verdict, len(ended.stderr.splitlines())) == (2, "error", 1)
    assert message in ended.stderr


def test_the_published_schema_is_current_and_tells_good_cards_from_bad():
    assert (ROOT / "docs/card.schema.json").read_text() == card_schema()
    is_valid = jsonschema.Draft202012Validator(json.loads(card_schema())).is_valid
    whole = YAML(typ="safe").load(ROOT / "examples/cards/archive-invoices.yaml")
    good = [whole, {"$schema": "x", "goals": "One", "tests": "a.py", "web": "on"}]
    bad = [{}, {"goals": []}, {"goals": "One", "test": "a.py"}, {"goals": "One", "kind": "bug"}]
    assert [*map(is_valid, good + bad)] == [True] * 2 + [False] * 4


@pytest.mark.parametrize("own", ["hook", "folder"])
def test_a_hook_of_the_users_is_left_alone(calc, own):
    calc.write({".git/hooks/post-commit": "mine"})
    if own == "folder":
        calc.git("config", "core.hooksPath", ".husky")
    ended = calc.agent("init", "--hook")
    assert (ended.status, "ratchet_cli hook" in ended.stderr) == (2, True)
    assert ("core.hooksPath" in ended.stderr) == (own == "folder")
    assert (calc.path / ".git/hooks/post-commit").read_text() == "mine"
