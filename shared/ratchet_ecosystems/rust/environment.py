"""Rust's crates."""

from dataclasses import replace

from ratchet_ecosystems.base.environment import Environment
from ratchet_ecosystems.base.install import Installer
from ratchet_ecosystems.base.toolchains import toolchain
from ratchet_repo.paths import name_of
from ratchet_repo.projects.probe import Project
from ratchet_repo.projects.requirements import dependency_names


async def equip_rust(installer: Installer, project: Project) -> Environment:
    environment, trusted = await toolchain(installer, project, "cargo"), installer.trusted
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
