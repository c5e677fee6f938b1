"""Installs a workspace's dependencies with its own package manager, from its manifests alone."""

import json
import os
import posixpath
import re
import shlex
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from ratchet.errors import EnvironmentFault
from ratchet_ecosystems.base.environment import Environment
from ratchet_ecosystems.base.install import Installer, Scripts, first_failure
from ratchet_ecosystems.node.managers import Manager
from ratchet_ecosystems.node.prisma import changes_a_generator, client_generation
from ratchet_ecosystems.node.workspace import GROUPS, Workspace
from ratchet_repo.manifests import document, table
from ratchet_repo.paths import folder_of, joined, name_of
from ratchet_repo.projects.probe import Project
from ratchet_repo.snapshot import Snapshot

_DECIDING = re.compile(
    r"package(-lock)?\.json|npm-shrinkwrap\.json|(yarn|bun)\.lockb?|pnpm-(lock|workspace)\.yaml"
    r"|\.npmrc|\.yarnrc(\.yml)?|bunfig\.toml|.*\.(patch|tgz)"
)
_OVERRIDES = ("overrides", "resolutions", "pnpm")
_FROM_GIT = re.compile(r"git\+[^\s\"']+|git://[^\s\"']+|github:[^\s\"']+|codeload\.[^\s\"']+")
_TARBALLS_HOST = re.compile(r"https?://([^/\s\"']+)(?=/[^\s\"']*\.(?:tgz|tar\.gz))")
_PUBLIC_REGISTRIES = "registry.npmjs.org registry.yarnpkg.com"
_FROM_A_REGISTRY = re.compile(r"[^:/]*|(npm|workspace|catalog|file|link):.*")
_YARNS_OWN_CODE = re.compile(rb"^(yarnPath|plugins):.*\n(?:[ \t-].*\n|\n)*", re.M)
_NO_DOWNLOADS = {
    "CYPRESS_INSTALL_BINARY": "0",
    "PUPPETEER_SKIP_DOWNLOAD": "1",
    "PLAYWRIGHT_SKIP_BROWSER_DOWNLOAD": "1",
    "MONGOMS_DISABLE_POSTINSTALL": "1",
    "SCARF_ANALYTICS": "false",
    "CHECKPOINT_DISABLE": "1",
    "DO_NOT_TRACK": "1",
}
# node-gyp would download the headers that lie beside the program.
_HEADERS = """home=$(dirname "$(dirname "$(readlink -f "$(command -v node)")")")
[ ! -d "$home/include/node" ] || export npm_config_nodedir="$home"
"""
# One script that fails must not keep a native module from being built.
_EACH_NATIVE = """for gyp in node_modules/*/binding.gyp node_modules/@*/*/binding.gyp
do name=${gyp#node_modules/}; [ ! -f "$gyp" ] || npm rebuild "${name%/*}"; done"""


def decider(workspace: Workspace) -> Callable[[str], bool]:
    """Which files have a say in a workspace's node_modules."""
    has_client = any(client_generation(workspace.snapshot, workspace))
    return lambda path: (
        Project(workspace.root, "").holds(path)
        and (_is_manifest(path) or (has_client and path.endswith(".prisma")))
    )


def _is_manifest(path: str) -> bool:
    return bool(_DECIDING.fullmatch(name_of(path)))


def changes_dependencies(installer: Installer, workspace: Workspace) -> bool:
    """Whether a patch changes what is installed. A new script or description does not."""

    def differs(path: str) -> bool:
        if name_of(path) != "package.json":
            return True
        before, after = (document(side, path) for side in (installer.trusted, installer.declared))
        return any(before.get(key) != after.get(key) for key in (*GROUPS, *_OVERRIDES))

    return installer.changes(lambda path: decider(workspace)(path) and differs(path))


async def prepare(
    installer: Installer, node: Environment, workspace: Workspace, manager: Manager
) -> tuple[Environment, dict[str, Path]]:
    """With, for each member, the folder that has its node_modules."""
    if installer.vetted:
        _refuse_other_sources(installer.vetted, workspace)
    elif not changes_dependencies(installer, workspace):
        installer = replace(installer, patched=None)
    elif not (installer.changes(_is_manifest) or changes_a_generator(installer)):
        installer = replace(installer, trusted=installer.declared, patched=None)  # Models are data.
    else:
        _refuse_other_sources(installer.trusted, workspace)
    files, top = dict(_files(installer, workspace, node)), Project(workspace.root, "")
    scripts = list(_scripts(installer, workspace, manager))
    installs = manager.installs()
    attempts = [[install, *scripts] for install in installs]
    fetcher = replace(node, env={**node.env, **_NO_DOWNLOADS}, fetching=_registries(manager))
    title = top.label("the dependencies")
    folder = await installer.prepared(fetcher, files, attempts, files, title)
    is_followed = not manager.lock or (folder / manager.lock).read_bytes() == files.get(
        manager.lock
    )
    lapse = f"the versions in {top.outer(manager.lock)}: it does not install as it is"
    lapses = (
        () if is_followed or not first_failure(folder) else (f"{lapse}: {first_failure(folder)}",)
    )
    told = " ".join(filter(None, (manager.name, node.versions.get(manager.name))))
    node = replace(
        node,
        installed_in=folder,
        installer=f"{told}, from {manager.lock}" if manager.lock else told,
        not_checked=(*node.not_checked, *lapses),
    )
    return node, {home: folder / top.inner(home) for home in workspace.members}


def _files(
    installer: Installer, workspace: Workspace, node: Environment
) -> Iterator[tuple[str, bytes]]:
    top = Project(workspace.root, "")
    for path, data in installer.manifests(workspace.root, decider(workspace)).items():
        if name_of(path) == "package.json":
            manifest = document(installer.declared, top.outer(path))
            if top.outer(folder_of(path)) == node.folder and node.overrides.install:
                wanted = (re.split(r"(?<=.)@", spec, maxsplit=1) for spec in node.overrides.install)
                extra = {name: "".join(version) or "*" for name, *version in wanted}
                manifest["devDependencies"] = table(manifest, "devDependencies") | extra
            yield from _programs(folder_of(path), manifest.get("bin"))
            # The project's own scripts would need its source, and npm refuses other `devEngines`.
            kept = {k: v for k, v in manifest.items() if k not in ("scripts", "devEngines")}
            yield path, json.dumps(kept).encode() if manifest else data
        else:
            yield path, _YARNS_OWN_CODE.sub(b"", data) if path == ".yarnrc.yml" else data


def _programs(folder: str, declared: object) -> Iterator[tuple[str, bytes]]:
    """A member's program gets its link only if there is a file."""
    for target in table(declared).values() if isinstance(declared, dict) else (declared,):
        path = posixpath.normpath(str(target))
        if target and folder and re.fullmatch(r"\w[\w./-]*\.[cm]?[jt]s", path):
            yield joined(folder, path), b"#!/usr/bin/env node\n"


def _scripts(installer: Installer, workspace: Workspace, manager: Manager) -> Iterator[Scripts]:
    """Under a patch, only for the dependencies that the base has as they are."""
    names = ""
    if installer.patched:
        before = Workspace(installer.trusted, workspace.root, workspace.members)
        pairs = (
            before.dependencies(m).items() & workspace.dependencies(m).items()
            for m in before.members
        )
        names = shlex.join(sorted({n for both in pairs for n, _ in both if n[:1] != "-"}))
    lifecycle = table(workspace.manifest(workspace.root), "scripts")
    if "patch-package" in f"{lifecycle.get('postinstall')} {lifecycle.get('prepare')}":
        yield Scripts(("node_modules/.bin/patch-package",))
    if names or not installer.patched:
        tool = "pnpm --recursive" if manager.name == "pnpm" else "npm"
        otherwise = "true" if names or manager.name == "pnpm" else _EACH_NATIVE
        yield Scripts(("sh", "-c", f"{_HEADERS}{tool} rebuild {names} || {otherwise}; true"))
    for folder, command in client_generation(installer.declared, workspace):
        home = shlex.quote(Project(workspace.root, "").inner(folder) or ".")
        programs = f'PATH="$PWD/{home}/node_modules/.bin:$PWD/node_modules/.bin:$PATH"'
        yield Scripts(("sh", "-c", f"export {programs}; cd {home} && {command} || true"))


def _registries(manager: Manager) -> dict[str, str]:
    """Yarn Berry has its own names for the user's registry and certificates."""
    theirs = {
        "YARN_NPM_REGISTRY_SERVER": os.environ.get("npm_config_registry"),  # noqa: SIM112
        "YARN_HTTPS_PROXY": os.environ.get("HTTPS_PROXY"),
    }
    return {name: value for name, value in theirs.items() if value and manager.is_berry}


def _refuse_other_sources(trusted: Snapshot, workspace: Workspace) -> None:
    """To fetch from git is to run that package's scripts, whatever the manager is told."""
    patched, before = workspace.snapshot, Workspace(trusted, workspace.root, workspace.members)
    sources = {
        spec
        for member in workspace.members
        for _, spec in workspace.dependencies(member).items() - before.dependencies(member).items()
        if not _FROM_A_REGISTRY.fullmatch(spec)
    }
    for path in filter(_is_manifest, patched.edited):
        text = patched.text(path) if name_of(path) != "package.json" else _overrides(patched, path)
        sources |= {
            source for source in _FROM_GIT.findall(text) if source not in trusted.text(path)
        }
        known = f"{trusted.text(path)} {trusted.text(joined(workspace.root, '.npmrc'))}"
        known += f" {_PUBLIC_REGISTRIES} {os.environ.get('npm_config_registry')}"  # noqa: SIM112
        sources |= set(_TARBALLS_HOST.findall(text)).difference(re.split(r"[\s/\"']+", known))
    if sources:
        raise EnvironmentFault(f"{min(sources)} is outside the registry, so it is not installed.")


def _overrides(snapshot: Snapshot, path: str) -> str:
    manifest = document(snapshot, path)
    return json.dumps([manifest.get(key) for key in _OVERRIDES])
