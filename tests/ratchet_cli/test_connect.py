import json
import os
import sys
import tomllib

import pytest

from tests.support.hooks import FILES

THEIRS = {
    "permissions": {"allow": ["Bash(npm test)", "Lire é"]},
    "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]},
}
COMMENTED = """// Mine.
{
\t"theme": "dark", /* why */
\t"hooks": {
\t\t"Stop": [
\t\t\t{"hooks": [{"type": "command", "command": "echo // }"}]} // Last.
\t\t],
\t},
}
"""


def files_of(repo):
    found = (f for f in repo.path.rglob("*") if ".git" not in f.parts)
    return {str(f.relative_to(repo.path)): f.is_file() and f.read_bytes() for f in found}


@pytest.mark.parametrize("name", FILES)
def test_connecting_twice_is_connecting_once_and_removing_leaves_nothing(repo, name):
    first = repo.agent("connect", name)
    written = files_of(repo)
    hooks = json.loads(written[FILES[name][0]])["hooks"]
    assert (first.status, set(hooks)) == (0, set(FILES[name][1:]))
    assert any(b'"mcp"' in data for data in written.values() if data)
    assert ("already" in repo.agent("connect", name).stdout, files_of(repo)) == (True, written)
    assert (repo.agent("connect", name, "--remove").status, files_of(repo)) == (0, {})
    assert "was not connected" in repo.agent("connect", name, "--remove").stdout


@pytest.mark.parametrize(
    "saved",
    [
        json.dumps(THEIRS, indent=2, ensure_ascii=False).encode() + b"\n",
        json.dumps(THEIRS, indent=4).replace("\n", "\r\n").encode("utf-8-sig"),
        json.dumps(THEIRS, indent="\t").encode("utf-16"),
        json.dumps(THEIRS).encode(),
        COMMENTED.encode(),
    ],
)
def test_what_a_file_held_is_kept_and_comes_back_byte_for_byte(repo, saved):
    file = repo.write({".claude/settings.json": saved}).path / ".claude/settings.json"
    file.chmod(0o600)
    repo.agent("connect", "claude")
    if saved != COMMENTED.encode():
        now = json.loads(file.read_bytes())
        assert now["permissions"] == THEIRS["permissions"]
        assert now["hooks"]["Stop"][:-1] == THEIRS["hooks"]["Stop"]
    assert "already" in repo.agent("connect", "claude").stdout
    assert file.read_bytes() != saved
    repo.agent("connect", "claude", "--remove")
    assert (file.read_bytes(), file.stat().st_mode & 0o777) == (saved, 0o600)


def test_codexs_settings_keep_their_comments_and_servers_and_it_says_to_trust_the_hooks(repo):
    saved = '# Mine.\nmodel = "x"\n\n[mcp_servers.other]\ncommand = "y" # Why.\n\n[tui]\nx = 1\n'
    file = repo.write({".codex/config.toml": saved}).path / ".codex/config.toml"
    assert "/hooks" in repo.agent("connect", "codex").stdout
    servers = tomllib.loads(file.read_text())["mcp_servers"]
    assert (servers["other"], servers["ratchet"]["command"]) == ({"command": "y"}, sys.executable)
    assert "AGENT_HOME" in servers["ratchet"]["env_vars"]
    repo.agent("connect", "codex", "--remove")
    assert file.read_text() == saved


@pytest.mark.parametrize(
    ("agent", "name", "text", "cause"),
    [
        ("claude", ".mcp.json", '{"mcpServers": {"a": 1}', "line 2"),
        ("claude", ".claude/settings.json", "[]", "no object"),
        ("claude", ".claude/settings.json", '{"hooks": []}', '"hooks" is not an object'),
        ("cursor", ".cursor/hooks.json", '{"hooks": {"stop": "x"}}', "is not an array"),
        ("codex", ".codex/config.toml", "model = ", "not valid TOML"),
        ("codex", ".codex/config.toml", "mcp_servers = 3", "not valid TOML"),
    ],
)
def test_a_damaged_file_is_named_and_nothing_is_written(repo, agent, name, text, cause):
    before = files_of(repo.write({name: text}))
    ended = repo.agent("connect", agent)
    assert (ended.status, files_of(repo)) == (2, before)
    assert name in ended.stderr and cause in ended.stderr


def test_a_link_out_of_the_repository_is_not_written_through(repo, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (repo.path / ".claude").symlink_to(tmp_path / "elsewhere")
    assert "leads out" in repo.agent("connect", "claude").stderr
    assert not any((tmp_path / "elsewhere").iterdir())


def test_another_machines_entries_are_replaced_and_the_users_own_stay(repo):
    repo.agent("connect", "claude")
    for file in (repo.path / ".claude/settings.json", repo.path / ".mcp.json"):
        file.write_text(file.read_text().replace(sys.executable, "/gone/python"))
    settings = json.loads((file := repo.path / ".claude/settings.json").read_text())
    settings["hooks"]["Stop"][0]["hooks"].append(mine := {"type": "command", "command": "mine"})
    file.write_text(json.dumps(settings))
    repo.agent("connect", "claude")
    assert not any(b"/gone/" in data for data in files_of(repo).values() if data)
    own = {"mcpServers": {"ratchet": {"command": "agent", "args": ["mcp"]}}}
    repo.write({".mcp.json": json.dumps(own)}).agent("connect", "claude", "--remove")
    assert json.loads(file.read_text()) == {"hooks": {"Stop": [{"hooks": [mine]}]}}
    assert json.loads((repo.path / ".mcp.json").read_text()) == own


def test_a_server_that_two_agents_share_goes_with_the_last(repo):
    repo.agent("connect", "claude", "copilot")
    repo.agent("connect", "claude", "--remove")
    assert ".mcp.json" in files_of(repo)
    repo.agent("connect", "--remove")
    assert files_of(repo) == {}


def test_with_no_name_it_offers_those_that_it_finds(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PATH", os.defpath)
    assert "No agent was found" in repo.agent("connect").stdout
    (tmp_path / ".codex").mkdir()
    before = files_of(repo.write({".cursor/rules/a.mdc": "Be brief."}))
    offers = [line.split()[-1] for line in repo.agent("connect").stdout.splitlines()]
    assert (offers, files_of(repo)) == (["codex", "cursor"], before)
    assert 'Did you mean "claude"' in repo.agent("connect", "cluade").stderr
