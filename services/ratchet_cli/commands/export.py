"""`agent rules export`: what Ratchet has tried, for the other agents that read AGENTS.md."""

import asyncio
import os
from collections.abc import Iterator
from pathlib import Path

from ratchet.contracts.learning import Origin, Rules
from ratchet.errors import InputError
from ratchet.redaction import redact
from ratchet.settings.load import checkout_config, load_settings
from ratchet.storage import replace_file
from ratchet.text import counted, printable
from ratchet_cli.host.services import ask_learning
from ratchet_cli.host.tried_head import tried_head
from ratchet_cli.terminal.agents_block import agents_block
from ratchet_cli.terminal.packages import standing
from ratchet_cli.terminal.report import print_json
from ratchet_gates.tried_recipes import Tried, tried_recipes
from ratchet_repo.conventions.exported_block import with_block

_NAME = "AGENTS.md"


def export_to_agents_file(root: Path, origin: Origin, taught: bool, as_json: bool) -> None:
    file = _agents_file(root)
    name = file.relative_to(root).as_posix()
    with_block(_read(file, name), "", name)  # A fault in the file need not wait for the tests.
    answer = ask_learning("POST", "/v1/rules/matches", json=origin.model_dump(mode="json"))
    ours = [r for r in Rules.model_validate(answer.json()).rules if r.scope in ("project", "file")]
    rules = sorted((rule for rule in ours if taught or rule.learned_from), key=lambda r: r.id)
    packages = asyncio.run(_tried(root))
    recipes = [tried.recipe for tried in packages if tried.recipe]
    block, old = agents_block(recipes, rules), _read(file, name)
    if (new := with_block(old, block, name)) != old:
        _write(file, name, new)
    notes = [printable(redact(note)) for tried in packages for note in _notes(tried)]
    if left_out := len(ours) - len(rules):
        notes.append(
            f"Left out {counted(left_out, 'taught rule')}, which had no trial. "
            "--taught adds such rules as your own word."
        )
    if as_json:
        print_json(
            {
                "file": name,
                "changed": new != old,
                "recipes": [recipe.model_dump(mode="json") for recipe in recipes],
                "rules": [rule.model_dump(mode="json") for rule in rules],
                "taughtLeftOut": left_out,
                "notes": notes,
            }
        )
        return
    contents = f"{counted(len(recipes), 'recipe')} and {counted(len(rules), 'rule')}"
    unchanged = f"{name} is up to date: {contents}." if block else "There is nothing to export."
    print(printable(unchanged if new == old else f"Wrote {contents} to {name}."), *notes, sep="\n")


async def _tried(root: Path) -> list[Tried]:
    """As in a fresh clone, so that the install is tried too. Failing that, as the checkout is."""
    settings = load_settings({}, checkout_config(root))
    async with tried_head(root, settings, afresh=True) as (_, baseline):
        fresh = list(tried_recipes(baseline, root))
    if all(tried.recipe or not tried.package.has_tests for tried in fresh):
        return fresh
    async with tried_head(root, settings) as (_, baseline):
        pairs = zip(fresh, tried_recipes(baseline, root), strict=True)
        return [first if first.recipe else second for first, second in pairs]


def _notes(tried: Tried) -> Iterator[str]:
    package, recipe = tried.package, tried.recipe
    place = "the root" if package.folder == "." else package.folder
    name = f"{place} ({package.language or 'own commands'})"
    if tried.withheld:
        yield f"Left out {counted(tried.withheld, 'line')} for {name}, with a key or a local path."
    if not recipe:
        causes = "".join(f" {spot.cause}" for spot in package.blind_spots[:1])
        yield f"No recipe for {name}: {standing(package).rstrip('.')}.{causes}"
    elif not recipe.install:
        yield f"No install for {name}: none was needed, or none was seen to work."


def _agents_file(root: Path) -> Path:
    """With links followed, so that they stay links."""
    named = min(
        (path for path in root.iterdir() if path.name.lower() == _NAME.lower()), default=None
    )
    file = Path(os.path.realpath(named or root / _NAME))
    if not file.is_relative_to(root) or ".git" in file.relative_to(root).parts:
        raise InputError(
            f"{_NAME} is a link to {file}, outside the repository's files. Nothing was written."
        )
    return file


def _read(file: Path, name: str) -> bytes:
    try:
        return file.read_bytes()
    except FileNotFoundError:
        return b""
    except OSError as error:
        raise InputError(f"{name}: cannot be read: {error.strerror}.") from error


def _write(file: Path, name: str, data: bytes) -> None:
    try:
        replace_file(file, data)
    except OSError as error:
        raise InputError(f"{name}: cannot be written: {error.strerror}.") from error
