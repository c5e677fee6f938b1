"""Rust's crates."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

from ratchet_ecosystems.base.environment import Environment
from ratchet_ecosystems.base.install import Installer
from ratchet_ecosystems.base.toolchains import Toolchain, toolchain
from ratchet_repo.paths import name_of
from ratchet_repo.projects.probe import Project
from ratchet_repo.projects.requirements import dependency_names

CARGO = Toolchain(
    "cargo",
    "Rust",
    ("rustc", "--print", "sysroot"),
    "cargo -V && { cargo fmt --version; cargo clippy -V; }",
    {"RUSTUP_AUTO_INSTALL": "0"},
)


@dataclass(frozen=True)
class RustEnvironment(Environment):
    """cargo rebuilds only what is newer than its last build, so a copy's files are made new."""

    def furnish(self, copy: Path) -> None:
        super().furnish(copy)
        for parent, folders, names in os.walk(copy / self.folder):
            folders[:] = set(folders) - {".git"}
            for name in names:
                os.utime(Path(parent, name), follow_symlinks=False)


async def equip_rust(installer: Installer, project: Project) -> Environment:
    environment = RustEnvironment.of(await toolchain(installer, project, CARGO))
    trusted = installer.declared
    env = {"CARGO_NET_OFFLINE": "true"}
    files = {
        path: data
        for path, data in installer.manifests("").items()
        if name_of(path).startswith("Cargo.") or ".cargo/" in path
    }
    is_vendored = any(b"directory" in data for path, data in files.items() if ".cargo/" in path)
    if is_vendored or not any(dependency_names(trusted, p) for p in files if project.holds(p)):
        return replace(environment, env=env)
    # cargo refuses a manifest whose targets have no files.
    stubs = {path: b"" for path in trusted.paths if path.endswith(".rs")}
    fetcher = replace(environment, env={"CARGO_HOME": "$RATCHET_DEPS/.crates"})
    fetch = ["sh", "-c", 'cd "./$0" && cargo fetch', project.folder]
    folder = await installer.prepared(fetcher, files | stubs, [[fetch]], files)
    env["CARGO_HOME"] = str(folder / ".crates")
    return replace(environment, env=env, readable=(*environment.readable, folder))
