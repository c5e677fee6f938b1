"""`agent init`: settings, an example card, and what an IDE needs for cards. It never overwrites."""

import json
from importlib.resources import files
from pathlib import Path
from typing import Annotated

from ratchet.cards import TASKS_DIR
from ratchet.contracts.card import Card
from ratchet.git.command import repository_root
from ratchet.settings.load import REPO_CONFIG
from ratchet_cli.commands.hook import install
from ratchet_cli.terminal.exits import command
from ratchet_cli.terminal.options import (
    Json,
    Repo,
    option,
)
from ratchet_cli.terminal.report import print_json


def starter(name: str) -> str:
    return (files("ratchet_cli.commands") / "starters" / name).read_text("utf-8")


def card_schema() -> str:
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema", **Card.model_json_schema()}
    schema["properties"]["$schema"] = {"type": "string"}  # How a JSON card names this file.
    return json.dumps(schema, indent=2) + "\n"


@command
def init(
    repo: Repo = Path(),
    with_hook: Annotated[
        bool, option("Act on triggers in commit messages.", None, "--hook")
    ] = False,
    as_json: Json = False,
) -> int:
    root = repository_root(repo)
    texts = {
        REPO_CONFIG: starter("config.toml"),
        f"{TASKS_DIR}/example.yaml": starter("example.yaml"),
        ".agent/card-prompt.md": starter("card-prompt.md"),
        ".agent/card.schema.json": card_schema(),
    }
    created = [path for path in texts if not (root / path).exists()]
    for path in created:
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(texts[path], "utf-8")
    if with_hook and (hook := install(root)):
        created.append(str(hook.relative_to(root) if hook.is_relative_to(root) else hook))
    if as_json:
        print_json({"created": created})
        return 0
    for path in dict.fromkeys([*texts, *created]):
        print(f"Created {path}" if path in created else f"Kept {path}")
    print("Next: `agent doctor`, then edit the card and `agent run --task example`.")
    return 0
