"""The dependencies that a manifest or a lock file names, and at which versions."""

import json
import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from ratchet_repo.manifests import table, yaml_document
from ratchet_repo.paths import name_of
from ratchet_repo.projects.changes import ecosystem_of, is_lock
from ratchet_repo.syntax.python.requirements import canonical, python_declared
from ratchet_security.dependencies.locks import Locked, locked_in
from ratchet_security.scope import in_memory

_NODE_GROUPS = ("dependencies", "devDependencies", "optionalDependencies", "peerDependencies")
_CARGO_GROUPS = ("dependencies", "dev-dependencies", "build-dependencies")
_OWN = re.compile(r"(file|link|workspace|portal|catalog):|[./]|~/")  # The repository's own code.
_EXACT = {
    "PyPI": r"(?:===?\s*)?(\d[\w.!+-]*)",
    "npm": r"[=v]?(\d+\.\d+\.\d+(?:[-+][\w.+-]+)?)",
    "Go": r"(v\d\S*)",
    "crates.io": r"=\s*(\d+\.\d+\.\d+\S*)",
}
_FLOOR = re.compile(r"(?:^|[\^~]|[>~]=|\|\|)\s*v?(\d+(?:\.\d+)*(?:-[\w.]+)?)")
_GO_MODULE = re.compile(
    r'(?m)^[ \t]*(?:require[ \t]+|.*=>[ \t]*)?"?([\w./~-]+)"?[ \t]+(v\d\S*)(.*)'
)


@dataclass(frozen=True, order=True)
class Dependency:
    """Two are equal if they ask for the same thing, in whichever file."""

    ecosystem: str
    name: str
    version: str  # Empty unless it is one release from the registry.
    wanted: str  # The range or the address, where there is no version.
    path: str = field(compare=False)
    is_direct: bool = field(compare=False)
    license: str = field(default="", compare=False)  # Where a lock file gives it.

    @property
    def package(self) -> tuple[str, str]:
        return self.ecosystem, self.name

    @property
    def is_from_elsewhere(self) -> bool:
        return bool(re.search(r"[:/]", self.wanted))

    @property
    def releases(self) -> list["Dependency"]:
        """Itself, or for a range the lowest release of each alternative, if all have one."""
        if self.version or self.is_from_elsewhere:
            return [self] if self.version else []
        if not all(map(_FLOOR.search, self.wanted.split("||"))):
            return []
        floors = _FLOOR.findall(self.wanted)
        if self.ecosystem != "PyPI":
            floors = [floor + ".0" * (2 - floor.count(".")) for floor in floors]
        return [replace(self, version=floor) for floor in floors]

    def __str__(self) -> str:
        return f"{self.name} {self.version}".strip()


def dependencies_in(path: str, text: str) -> list[Dependency]:
    """Raises ValueError for a file that does not parse."""
    ecosystem = ecosystem_of(path)
    if not (ecosystem and text.strip()):
        return []
    try:
        entries = list(locked_in(path, text) if is_lock(path) else _listed(path, text))
    except (TypeError, AttributeError, LookupError, RecursionError) as error:
        raise ValueError(path) from error
    found = []
    for name, wanted, is_direct, license_ in entries:
        if wanted.startswith("npm:") and (alias := re.match(r"npm:(@?[^@]+)@?(.*)", wanted)):
            name, wanted = alias.groups()
        is_release = is_lock(path) and not re.search(r"[:/]", wanted)
        exact = re.fullmatch(r"=*(.+)" if is_release else _EXACT[ecosystem], wanted)
        name = (canonical(name) or name) if ecosystem == "PyPI" else name
        if not _OWN.match(wanted):
            version, wanted = (exact[1], "") if exact else ("", wanted)
            found.append(Dependency(ecosystem, name, version, wanted, path, is_direct, license_))
    return found


def line_of(dependency: Dependency, text: str) -> int:
    """Where it is named, with its version close by if there is such a place."""
    name = r"[-_.]+".join(map(re.escape, re.split(r"[-_.]+", dependency.name)))
    pattern, lines = re.compile(rf"(?i)(?<![\w.@-]){name}(?![\w./-])"), text.split("\n")
    named = [n for n, line in enumerate(lines) if pattern.search(line.partition(" #")[0])]
    named = [n for n in named if not lines[n].lstrip().startswith("#")]
    wanted = dependency.version or dependency.wanted
    best = (n for reach in (1, 3) for n in named if wanted in "".join(lines[n : n + reach]))
    return next(best, named[0] if named else 0) + 1


def _listed(path: str, text: str) -> Iterator[Locked]:
    match name_of(path):
        case "package.json":
            manifest = json.loads(text)
            for group in _NODE_GROUPS:
                yield from _entries(table(manifest, group))
        case "pnpm-workspace.yaml":
            manifest = yaml_document(text)
            for catalog in (manifest.get("catalog"), *table(manifest, "catalogs").values()):
                yield from _entries(table(catalog))
        case "Cargo.toml":
            manifest = tomllib.loads(text)
            places = [manifest, table(manifest, "workspace"), *table(manifest, "target").values()]
            for place in places:
                yield from (e for group in _CARGO_GROUPS for e in _entries(table(place, group)))
        case "Pipfile":
            manifest = tomllib.loads(text)
            yield from _entries(table(manifest, "packages") | table(manifest, "dev-packages"))
        case "go.mod":
            kept = re.sub(r"(?ms)^(?:exclude|retract)\s*\(.*?^\)", "", text)
            for name, version, rest in _GO_MODULE.findall(kept):
                yield Locked(name, version, is_direct="// indirect" not in rest)
        case _:
            yield from _python(path, text)


def _entries(listed: dict[str, Any]) -> Iterator[Locked]:
    """A table of names, each with a range or with a table that says where it comes from."""
    for name, given in listed.items():
        source = table(given[0] if isinstance(given, list) and given else given)
        if not (source.get("path") or source.get("workspace")):
            address = source.get("git") or source.get("url")
            wanted = source.get("version", "") if source else given
            wanted = f"{address}#{source.get('rev', '')}" if address else wanted
            yield Locked(str(source.get("package", name)), str(wanted).strip(), is_direct=True)


def _python(path: str, text: str) -> Iterator[Locked]:
    manifest = tomllib.loads(text) if path.endswith(".toml") else {}
    poetry = table(manifest, "tool", "poetry")
    groups = [table(group, "dependencies") for group in table(poetry, "group").values()]
    groups += [table(poetry, "dependencies"), table(poetry, "dev-dependencies")]
    groups += [table(manifest, "tool", "uv", "sources")]
    # These tables say more of a package than its requirement does.
    told = {canonical(name): given for group in groups for name, given in group.items()}
    own_name = canonical(str(table(manifest, "project").get("name", "")))
    for _, requirement in python_declared(in_memory({path: text}), path):
        name = canonical(requirement)
        wanted = re.sub(r"^[\w.-]+\s*(\[.*?\])?[\s(@]*|\)?\s*(;.*)?$", "", requirement)
        if address := None if name else re.match(r"(?:-e\s*)?([a-z+]+://\S+)", requirement):
            egg = re.search(r"egg=([\w.-]+)|/([\w-]+)[^/]*$", address[1])
            yield Locked(egg[1] or egg[2] if egg else "a package", address[1], is_direct=True)
        elif name in told and "index" not in table(told[name]):
            yield from _entries({name: told[name]})
        elif name and name != own_name:
            yield Locked(name, wanted, is_direct=True)
