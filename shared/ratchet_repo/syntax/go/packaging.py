"""Go's modules."""

import re
from typing import Any

from ratchet_repo.paths import joined, name_of
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.base.packaging import ALWAYS, Packaging, Tool

_TOOLS = {
    "gofmt": Tool("format", ALWAYS),
    "go vet": Tool("lint", ALWAYS),
    "go test": Tool("tests", ALWAYS),
}


class GoPackaging(Packaging):
    """go.mod. The tools stop at a nested one, so each is a project."""

    markers = manifests = ("go.mod",)
    tools = _TOOLS
    osv_name = "Go"
    declarations = ("go.mod", "go.sum", "go.work.sum")
    tool_configs = ("go.work",)

    def dependency_names(self, snapshot: Snapshot, path: str) -> set[str]:
        return set(re.findall(r"(?m)^(?:require)?[ \t]+(\S+) v\d", _manifest(snapshot, path)))

    def gate_settings(self, snapshot: Snapshot, path: str) -> dict[str, Any]:
        lines = re.findall(r"(?m)^module .*|^.*=>.*", _manifest(snapshot, path))
        return dict.fromkeys(lines, True)


def go_module(snapshot: Snapshot, folder: str) -> str:
    found = re.search(r'(?m)^module\s+"?([^\s"]+)', snapshot.text(joined(folder, "go.mod")))
    return found[1] if found else ""


def _manifest(snapshot: Snapshot, path: str) -> str:
    return snapshot.text(path) if name_of(path) == "go.mod" else ""
