"""Cargo's crates and workspaces."""

from typing import Any

from ratchet_repo.manifests import document, table
from ratchet_repo.paths import name_of
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.base.packaging import ALWAYS, Code, Packaging, Tool, outermost

_TOOLS = {
    "rustfmt": Tool("format", ALWAYS),
    "clippy": Tool("lint", ALWAYS),
    "cargo test": Tool("tests", ALWAYS),
}
_GATE_KEYS = ("lints", "profile", "patch", "replace")
_GATE_SWITCHES = "test doctest harness path required-features autotests autolib build".split()


class CargoPackaging(Packaging):
    """Cargo.toml. The outermost one stands for those below it."""

    markers = manifests = ("Cargo.toml",)
    tools = _TOOLS
    osv_name = "crates.io"
    locks = ("Cargo.lock",)
    declarations = ("cargo.toml",)
    tool_configs = (
        "rustfmt.toml",
        ".rustfmt.toml",
        "clippy.toml",
        ".clippy.toml",
        "rust-toolchain*",
    )
    tool_config_folders = (".cargo",)
    hooks = r"^build\.rs$"

    def project_folders(self, snapshot: Snapshot, code: Code) -> list[str]:
        return outermost(code.marked)

    def dependency_names(self, snapshot: Snapshot, path: str) -> set[str]:
        if name_of(path) != "Cargo.toml":
            return set()
        manifest = document(snapshot, path)
        places = [manifest, table(manifest, "workspace"), *table(manifest, "target").values()]
        groups = ("dependencies", "dev-dependencies", "build-dependencies")
        return {item for place in places for group in groups for item in table(place, group)}

    def gate_settings(self, snapshot: Snapshot, path: str) -> dict[str, Any]:
        if name_of(path) != "Cargo.toml":
            return {}
        manifest = document(snapshot, path)
        found = {key: manifest.get(key) for key in _GATE_KEYS}
        found["workspace.lints"] = table(manifest, "workspace").get("lints")
        found["default features"] = table(manifest, "features").get("default")
        targets = [table(manifest, "package"), table(manifest, "lib"), *manifest.get("test", ())]
        for number, target in enumerate(map(table, targets)):
            found |= {f"{number}.{key}": target.get(key) for key in _GATE_SWITCHES}
        return found
