"""Reads lock files. The repository's own packages are left out."""

import json
import re
import tomllib
from collections.abc import Iterator
from typing import Any, NamedTuple

from ratchet_repo.manifests import table
from ratchet_repo.paths import name_of

_YARN_ENTRY = re.compile(
    r'(?m)^"?(@?[^@\s"#]+)@([^",\n]*).*:\n(?:[ \t].*\n)*?  version:? "?([^"\s]+)'
)
# pnpm has written `/name/1.0.0_peers`, `/name@1.0.0(peers)` and `name@1.0.0`.
_PNPM_ENTRY = re.compile(
    r"""(?m)^  ['"]?/?((?:@[^/\s]+/)?[^@/\s'"]+)[@/]([^\s'"(_]+)\S*:(?: .*)?$"""
)
_BUN_ENTRY = re.compile(r'(?m)^ +"[^"]+": \["(@?[^@"]+)@([^"]+)"')
_OWN_SOURCES = {"editable", "virtual", "directory", "path"}


class Locked(NamedTuple):
    """One package in a lock file."""

    name: str
    wanted: str  # A version, a range or an address.
    is_direct: bool = False
    license: str = ""


def locked_in(path: str, text: str) -> Iterator[Locked]:
    match name_of(path):
        case "package-lock.json" | "npm-shrinkwrap.json":
            yield from _npm(json.loads(text))
        case "yarn.lock":
            yield from _yarn(text)
        case "pnpm-lock.yaml" | "bun.lock" if "lockfileVersion" not in text:
            raise ValueError(path)
        case "pnpm-lock.yaml":
            for section in re.findall(r"(?ms)^packages:\n(.*?)(?=^\S|\Z)", text):
                yield from (Locked(*entry) for entry in _PNPM_ENTRY.findall(section))
        case "bun.lock":
            yield from (Locked(*entry) for entry in _BUN_ENTRY.findall(text))
        case "Pipfile.lock":
            lock = json.loads(text)
            for name, entry in (table(lock, "develop") | table(lock, "default")).items():
                if wanted := entry.get("version") or entry.get("git"):
                    yield Locked(name, str(wanted))
        case name:
            lock = tomllib.loads(text)
            for entry in lock.get("package") or lock.get("packages") or ():
                if wanted := _release_or_address(entry, name == "Cargo.lock"):
                    yield Locked(str(entry["name"]), wanted)


def _release_or_address(entry: dict[str, Any], is_cargo: bool) -> str:
    source = entry.get("source", "")
    if is_cargo:
        is_release = source.startswith(("registry+", "sparse+"))
        return str(entry["version"] if is_release else source)
    source = {**entry, **table(source), **table(entry, "vcs")}
    if _OWN_SOURCES & {*source, source.get("type")}:
        return ""
    address = source.get("git") or (source.get("type") != "legacy" and source.get("url"))
    return str(address or entry.get("version", ""))


def _npm(lock: dict[str, Any]) -> Iterator[Locked]:
    for place, entry in table(lock, "packages").items():
        if "node_modules/" in place and not entry.get("link"):
            name = entry.get("name") or place.rpartition("node_modules/")[2]
            resolved = str(entry.get("resolved", ""))
            wanted = resolved if resolved.startswith(("git", "file:")) else entry.get("version", "")
            yield Locked(str(name), str(wanted), license=license_in(entry))
    pending = [] if "packages" in lock else [lock]  # The first format is a tree.
    while pending:
        for name, entry in table(pending.pop(), "dependencies").items():
            yield Locked(name, str(entry["version"]))
            pending.append(entry)


def _yarn(text: str) -> Iterator[Locked]:
    entries = _YARN_ENTRY.findall(text)
    if not entries and re.search(r"(?m)^[^#\s_]", text):
        raise ValueError("yarn.lock")
    for name, asked, version in entries:
        if alias := re.match(r"npm:(@?[^@]+)@", asked):
            yield Locked(alias[1], version)
        elif not asked.startswith("patch:"):
            is_release = asked.startswith("npm:") or not re.search(r"[:/]", asked)
            yield Locked(name, version if is_release else asked)


def license_in(package: dict[str, Any]) -> str:
    """From npm's metadata, which has had several forms."""
    given = package.get("license") or package.get("licenses") or []
    each = given if isinstance(given, list) else [given]
    return " OR ".join(str(table(one).get("type", one)) for one in each)
