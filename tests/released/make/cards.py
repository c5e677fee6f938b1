"""A card in each file form, and how the release reads it."""

import json
import shutil

from ruamel.yaml import YAML

from tests.released.support.deployment import CHECKOUT
from tests.released.support.documents import read_json, write_json
from tests.released.support.mcp_session import mcp_session

_PLAIN = "goals: Show prices in €, as the café does\ntests: tests/test_prices.py\n"


def snapshot(samples, repo):
    schema = read_json(samples / "card.schema.json")
    mantras = next(form for form in schema["properties"]["mantra"]["anyOf"] if "enum" in form)
    write_json(samples / "mantras.json", mantras["enum"])
    whole = (CHECKOUT / "examples/cards/archive-invoices.yaml").read_text()
    every_field = YAML(typ="safe").load(whole) | {
        "$schema": "../card.schema.json",
        "schemaVersion": 1,
        "kind": "refactor",
        "dependsOn": ["example"],
    }
    assert every_field.keys() == schema["properties"].keys(), "Add the new fields to the example."
    cards = {
        "manual.yaml": whole,
        "every-field.json": json.dumps(every_field, indent=1),
        "snake-case.yml": "goals: [One, Two]\nnon_goals: Three\nallowed_paths: src/**\nrisks:\n",
        "as-typed.yaml": "name: 1.10\ngoals: no\nweb: on\n",
        "commented.json": '{\n// Why.\n"goals": ["One",], /* How. */\n"tests": "tests",\n}\n',
        "front-matter.md": f"---\n{_PLAIN}context: First.\n---\nThe text below it.\n",
        "fenced.md": f"# A change\n\n```yaml\n{_PLAIN}```\n",
        "crlf.yaml": _PLAIN.replace("\n", "\r\n"),
        "cr.yaml": _PLAIN.replace("\n", "\r"),
        **{f"{c}.yaml": _PLAIN.encode(c) for c in ("utf-8-sig", "utf-16", "utf-32", "cp1252")},
    }
    repo.write({f".agent/tasks/{name}": card for name, card in cards.items()})
    folder = shutil.copytree(repo.path / ".agent/tasks", samples / "cards")
    with mcp_session(repo) as ide:
        read = {file.stem: ide.read_card(task=file.stem) for file in sorted(folder.iterdir())}
    write_json(samples / "cards.json", read)
