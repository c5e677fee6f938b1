"""Go's modules."""

import os
from dataclasses import replace
from pathlib import Path

from ratchet_ecosystems.base.environment import Environment
from ratchet_ecosystems.base.install import Installer
from ratchet_ecosystems.base.toolchains import Toolchain, toolchain
from ratchet_repo.paths import name_of
from ratchet_repo.projects.probe import Project
from ratchet_repo.projects.requirements import dependency_names

GO = Toolchain(
    "go",
    "Go",
    ("go", "env", "GOROOT"),
    "go version | sed 's/ version go/ /'",
    {"GOTOOLCHAIN": "local"},
)
_ENV = {"GOTOOLCHAIN": "local", "GOFLAGS": "-buildvcs=false"}


async def equip_go(installer: Installer, project: Project) -> Environment:
    environment, trusted = await toolchain(installer, project, GO), installer.declared
    env = {**_ENV, "GOPROXY": "off"}
    needed = dependency_names(trusted, project.outer("go.mod"))
    if not needed or trusted.has(project.outer("vendor/modules.txt")):
        return replace(environment, env=env)
    files = {p: data for p, data in installer.manifests("").items() if name_of(p).startswith("go.")}
    # What the user has downloaded serves as the first proxy, so this also works offline.
    theirs = Path(os.environ.get("GOMODCACHE") or Path.home() / "go/pkg/mod", "cache/download")
    proxies = [theirs.as_uri()] if theirs.is_dir() else []
    proxies.append(os.environ.get("GOPROXY") or "https://proxy.golang.org,direct")
    fetcher = replace(
        environment,
        env={**_ENV, "GOMODCACHE": "$RATCHET_DEPS/.modules", "GOPROXY": ",".join(proxies)},
        readable=(*environment.readable, *filter(Path.is_dir, [theirs])),
    )
    download = ["sh", "-c", 'cd "./$0" && go mod download -modcacherw', project.folder]
    folder = await installer.prepared(fetcher, files, [[download]], files)
    env["GOMODCACHE"] = str(folder / ".modules")
    return replace(environment, env=env, readable=(*environment.readable, folder))
