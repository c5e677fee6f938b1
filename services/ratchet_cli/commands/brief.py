"""`agent brief`: the conventions of the working tree. It runs none of the repository's code."""

import sys
from pathlib import Path

from ratchet.git.command import repository_root
from ratchet.settings.load import agent_home, checkout_config, load_settings
from ratchet.text import printable
from ratchet_cli.terminal.exits import command
from ratchet_cli.terminal.options import (
    Json,
    Repo,
)
from ratchet_repo.conventions.brief import Brief, project_brief
from ratchet_repo.graph.index import Graph
from ratchet_repo.projects.file_roles import matches
from ratchet_repo.working_tree import working_tree


def brief_of(root: Path) -> Brief:
    settings = load_settings(repo_config=checkout_config(root))
    return project_brief(Graph(working_tree(root), agent_home() / "cache"), settings)


@command
def brief(repo: Repo = Path(), as_json: Json = False) -> int:
    root = repository_root(repo)
    settings, found = load_settings(repo_config=checkout_config(root)), brief_of(root)
    for glob in settings.exemplary:
        if not (glob.startswith("!") or any(matches([glob], path) for path in found.exemplary)):
            warning = f'The exemplary setting has "{glob}", which matches no hand-written code.'
            print(printable(warning), file=sys.stderr)
    if as_json:
        print(found.model_dump_json(indent=2, ensure_ascii=True))
    else:
        print(found.text() or "There is no Python, JavaScript, TypeScript, Go, Rust or Java here.")
    return 0
