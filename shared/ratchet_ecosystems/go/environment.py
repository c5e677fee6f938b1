"""Go's modules and Rust's crates."""

import os
from dataclasses import replace
from pathlib import Path

from ratchet_ecosystems.base.environment import Site
from ratchet_ecosystems.base.install import Supply
from ratchet_ecosystems.base.toolchains import toolchain
from ratchet_repo.paths import name_of
from ratchet_repo.projects.probe import Project
from ratchet_repo.projects.requirements import dependency_names

_GO = {"GOTOOLCHAIN": "local", "GOFLAGS": "-buildvcs=false"}


async def equip_go(supply: Supply, project: Project) -> Site:
    site, trusted = await toolchain(supply, project, "go"), supply.trusted
    env = {**_GO, "GOPROXY": "off"}
    needed = dependency_names(trusted, project.outer("go.mod"))
    if not needed or trusted.has(project.outer("vendor/modules.txt")):
        return replace(site, env=env)
    files = {p: data for p, data in supply.manifests("").items() if name_of(p).startswith("go.")}
    # What the user has downloaded serves as the first proxy, so this also works offline.
    theirs = Path(os.environ.get("GOMODCACHE") or Path.home() / "go/pkg/mod", "cache/download")
    proxies = [theirs.as_uri()] if theirs.is_dir() else []
    proxies.append(os.environ.get("GOPROXY") or "https://proxy.golang.org,direct")
    installer = replace(
        site,
        env={**_GO, "GOMODCACHE": "$RATCHET_DEPS/.modules", "GOPROXY": ",".join(proxies)},
        readable=(*site.readable, *filter(Path.is_dir, [theirs])),
    )
    download = ["sh", "-c", 'cd "./$0" && go mod download -modcacherw', project.folder]
    folder = await supply.prepared(installer, files, [[download]], files)
    env["GOMODCACHE"] = str(folder / ".modules")
    return replace(site, env=env, readable=(*site.readable, folder))


async def equip_rust(supply: Supply, project: Project) -> Site:
    site, trusted = await toolchain(supply, project, "cargo"), supply.trusted
    env = {"CARGO_NET_OFFLINE": "true"}
    files = {
        path: data
        for path, data in supply.manifests("").items()
        if name_of(path).startswith("Cargo.") or ".cargo/" in path
    }
    is_vendored = any(b"directory" in data for path, data in files.items() if ".cargo/" in path)
    if is_vendored or not any(dependency_names(trusted, p) for p in files if project.holds(p)):
        return replace(site, env=env)
    # cargo refuses a manifest whose targets have no files.
    stubs = {path: b"" for path in trusted.paths if path.endswith(".rs")}
    installer = replace(site, env={"CARGO_HOME": "$RATCHET_DEPS/.crates"})
    fetch = ["sh", "-c", 'cd "./$0" && cargo fetch', project.folder]
    folder = await supply.prepared(installer, files | stubs, [[fetch]], files)
    env["CARGO_HOME"] = str(folder / ".crates")
    return replace(site, env=env, readable=(*site.readable, folder))
