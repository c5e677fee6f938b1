"""Snapshots of what a release offers: commands, routes, tools and deployed names."""

import re
import shutil

from tests.released.support.deployment import CHECKOUT, deployed_names
from tests.released.support.documents import write_json
from tests.released.support.help_pages import help_of, subcommands
from tests.released.support.installation import SERVICES
from tests.released.support.mcp_session import mcp_session

_HIDDEN_COMMANDS = ("hook",)


def snapshot(samples, empty, monkeypatch):
    (samples / "help").mkdir()
    for command in ((), *zip(_HIDDEN_COMMANDS)):
        _keep_help(samples / "help", command)
    with empty.up():
        for name in SERVICES:
            write_json(samples / f"openapi/{name}.json", empty.ask(name, "/openapi.json"))
    repo = empty.open_repository()
    repo.agent("init")
    shutil.copy(repo.path / ".agent/card.schema.json", samples)
    shutil.copy(repo.path / ".agent/config.toml", samples / "settings/starter.toml")
    with mcp_session(repo) as ide:
        write_json(samples / "mcp-tools.json", ide.tools())
    write_json(samples / "deployment.json", deployed_names(empty.root / "export", monkeypatch))
    manual = (CHECKOUT / "docs/settings.md").read_text().partition("## Secrets")[2]
    secrets = set(re.findall(r"`(AGENT_\w+(?<!_FILE))`", manual))
    write_json(samples / "secrets.json", sorted(secrets))


def _keep_help(folder, command):
    page = help_of(*command)
    (folder / f"{'.'.join(['agent', *command])}.txt").write_text(page)
    for name in subcommands(page):
        _keep_help(folder, (*command, name))
