"""MCP's tools, cards, their schema and the git hook."""

import shutil
import subprocess

from tests.released.support.documents import read_json
from tests.released.support.losses import losses
from tests.released.support.mcp_session import mcp_session
from tests.released.support.schemas import schema_breaks


def test_mcp_keeps_its_tools_and_reads_every_card_and_mantra(release, repo):
    shutil.copytree(release / "cards", repo.path / ".agent/tasks")
    cards, mantras = read_json(release / "cards.json"), read_json(release / "mantras.json")
    with mcp_session(repo) as ide:
        tools = ide.tools()
        assert losses(cards, {slug: ide.read_card(task=slug) for slug in cards}) == []
        read = [ide.read_card(card=f"goals: Add\nmantra: {name}") for name in mantras]
    assert [answer["card"]["mantra"] for answer in read] == mantras
    for name, was in read_json(release / "mcp-tools.json").items():
        assert name in tools
        assert schema_breaks(was["inputSchema"], tools[name]["inputSchema"], name) == []
        assert schema_breaks(was["outputSchema"], tools[name]["outputSchema"], name, False) == []


def test_the_cards_schema_still_allows_what_it_allowed(release, repo):
    repo.agent("init")
    schemas = (read_json(folder / "card.schema.json") for folder in (release, repo.path / ".agent"))
    assert schema_breaks(*schemas) == []


def test_an_installed_hook_is_recognised_and_still_reads_a_trigger(upgraded):
    repo = upgraded.repo
    assert ".git/hooks/post-commit" not in repo.agent("init", "--hook", "--json").report["created"]
    repo.git("-c", "core.hooksPath=none", "commit", "--allow-empty", "-m", "agent:run fix-ad")
    hook = subprocess.run([".git/hooks/post-commit"], cwd=repo.path, capture_output=True, text=True)
    assert 'Did you mean "fix-add"?' in hook.stderr
