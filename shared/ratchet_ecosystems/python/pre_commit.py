"""The versions, arguments and files that pre-commit gives a project's checkers."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ratchet_repo.manifests import document, strings, tables
from ratchet_repo.snapshot import Snapshot

_CONFIG = ".pre-commit-config.yaml"
_TOOLS = {
    "ruff": "ruff",
    "ruff-check": "ruff",
    "ruff-format": "ruff format",
    "black": "black",
    "flake8": "flake8",
    "mypy": "mypy",
}
_WRITES = re.compile(
    r"--(fix|unsafe-fixes|exit-|show-fixes|diff|check$|quiet|output-format|install-types|non-interactive).*|-q"
)


class Hook(NamedTuple):
    """One of pre-commit's hooks."""

    name: str
    tool: str  # The checker that it runs. Empty if Ratchet has no such checker.
    version: str  # Empty for a hook that runs the project's own copy.
    dependencies: tuple[str, ...]
    arguments: tuple[str, ...]
    files: tuple[str, ...]  # Patterns that a path must all match.
    excluded: tuple[str, ...]

    @property
    def package(self) -> str:
        return self.tool.partition(" ")[0]

    def takes(self, path: str) -> bool:
        try:
            is_included = all(re.search(pattern, path) for pattern in self.files)
            return is_included and not any(re.search(pattern, path) for pattern in self.excluded)
        except re.error:
            return True


def hooks_of(snapshot: Snapshot) -> Iterator[Hook]:
    config = document(snapshot, _CONFIG)
    for source in tables(config.get("repos")):
        revision = str(source.get("rev", ""))
        frozen = re.search(rf"{re.escape(revision)}\W+frozen: *(\S+)", snapshot.text(_CONFIG))
        release = re.fullmatch(r"v?(\d+\.\d[\w.]*)", frozen[1] if frozen and revision else revision)
        for hook in tables(source.get("hooks")):
            if strings(hook.get("stages")) != ["manual"]:
                yield Hook(
                    name := str(hook.get("id")),
                    _TOOLS.get(name, ""),
                    release[1] if release else "",
                    tuple(strings(hook.get("additional_dependencies"))),
                    tuple(a for a in strings(hook.get("args")) if not _WRITES.fullmatch(a)),
                    tuple(str(s["files"]) for s in (config, hook) if s.get("files")),
                    tuple(str(s["exclude"]) for s in (config, hook) if s.get("exclude")),
                )
