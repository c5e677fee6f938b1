"""Where each Python dependency comes from, and at which version: uv's, Poetry's and PDM's files.

All are put in uv's own terms, so that what has a source is never asked of another index.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from packaging.requirements import InvalidRequirement, Requirement

from ratchet_ecosystems.python.needs import Needs, workspace_root
from ratchet_repo.manifests import document, strings, table, tables
from ratchet_repo.paths import folder_of, joined
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.python.requirements import (
    canonical,
    is_requirements_file,
    listed_requirements,
    python_lock,
)

Table = dict[str, Any]
_PUBLIC = re.compile(r"https?://pypi(\.python)?\.org(/|$)")
_KEPT = (
    *("index-url", "extra-index-url", "find-links", "index-strategy", "prerelease"),
    *("override-dependencies", "constraint-dependencies", "build-constraint-dependencies"),
)
_PIPS_INDEX = re.compile(r"^\s*(-i|--index-url|--extra-index-url)[ =]+(\S+)", re.M)
_REVISIONS = ("rev", "tag", "branch", "subdirectory")


def as_project(needs: Needs, folder: str, extra: list[str], is_pinned: bool) -> Table:
    """A pyproject.toml that asks for these needs, and for the `extra` requirements."""
    snapshot, root = needs.snapshot, workspace_root(needs.snapshot, folder)
    homes = dict.fromkeys([root, *needs.projects])
    manifests = {home: document(snapshot, joined(home, "pyproject.toml")) for home in homes}
    settings = table(manifests[root], "tool", "uv") | document(snapshot, joined(root, "uv.toml"))
    indexes = {str(index["url"]): index for index in _indexes(needs, settings, manifests)}
    sources = {name: s for home, found in manifests.items() for name, s in _declared(home, found)}
    sources |= {name: {"path": f"../wheels/{path}"} for name, path in needs.wheels.items()}
    for path in (path for path in needs.files if path.endswith("Pipfile")):
        sources |= dict(_of_pipenv(document(snapshot, path)))
    requirements, lock = {*needs.requirements, *extra}, python_lock(snapshot, root)
    for entry in _reached(lock, requirements):
        if source := _locked_source(entry, indexes):
            name = canonical(entry["name"])
            sources[name] = source if "git" in source else sources.get(name, source)
            requirements.add(name)
    by_url = {canonical(r) for r in requirements if re.match(r"[^;]*@", r)}
    wanted = set(map(canonical, requirements)) - by_url
    uv = {key: settings[key] for key in _KEPT if key in settings}
    pins = list(_pins(snapshot, root, needs, {*requirements} - set(extra))) if is_pinned else []
    pins = [
        pin
        for pin in pins
        if canonical(pin) not in by_url and "git" not in sources.get(canonical(pin), ())
    ]
    uv["constraint-dependencies"] = [*strings(uv.get("constraint-dependencies")), *pins]
    uv |= {
        "index": list(indexes.values()),
        "sources": {name: source for name, source in sorted(sources.items()) if name in wanted},
        "workspace": {"members": []},
    }
    project = {"name": "ratchet-needs", "version": "0", "dependencies": sorted(requirements)}
    return {"project": project, "tool": {"uv": uv}}


def places_in(project: Table) -> set[str]:
    """Every address that `as_project` would have an installer ask, as it is written there."""
    uv = project["tool"]["uv"]
    told = [*uv["index"], *(s for s in uv["sources"].values() if "index" not in s)]
    told += [str(uv[key]) for key in _KEPT[:3] if key in uv]
    return {*map(str, told), *(r for r in project["project"]["dependencies"] if "://" in r)}


def has_own_default(project: Table) -> bool:
    uv = project["tool"]["uv"]
    return "index-url" in uv or any(index.get("default") for index in uv["index"])


def _indexes(needs: Needs, settings: Table, manifests: dict[str, Table]) -> Iterator[Table]:
    for path in filter(is_requirements_file, needs.files):
        for flag, url in _PIPS_INDEX.findall(needs.snapshot.text(path)):
            if not _is_public(url):
                yield {"url": url, "default": flag != "--extra-index-url"}
    pipfiles = [document(needs.snapshot, path) for path in needs.files if path.endswith("Pipfile")]
    for manifest in (*manifests.values(), *pipfiles):
        tools = table(manifest, "tool")
        poetry = tables(table(tools, "poetry").get("source"))
        has_public = any("url" not in source or _is_public(source["url"]) for source in poetry)
        for source in (s for s in poetry if "url" in s):
            is_primary = source.get("priority", "primary") in ("primary", "default")
            yield _index(source) | {
                "explicit": source.get("priority") == "explicit",
                "default": is_primary and not has_public and source is poetry[-1],
            }
        for source in tables(table(tools, "pdm").get("source", manifest.get("source"))):
            if "url" in source and not _is_public(source["url"]):
                yield _index(source) | {"default": source.get("name") == "pypi"}
        yield from (i for i in tables(table(tools, "uv").get("index")) if "url" in i)
    yield from (index for index in tables(settings.get("index")) if "url" in index)


def _index(source: Table) -> Table:
    return {"name": _index_name(source.get("name", "private")), "url": source["url"]}


def _index_name(name: object) -> str:
    return re.sub(r"[^\w.-]", "-", str(name))


def _declared(folder: str, manifest: Table) -> Iterator[tuple[str, Table]]:
    poetry = table(manifest, "tool", "poetry")
    groups = [table(group, "dependencies") for group in table(poetry, "group").values()]
    for group in (table(poetry, "dependencies"), table(poetry, "dev-dependencies"), *groups):
        for name, given in group.items():
            told = table(given[0] if isinstance(given, list) and given else given)
            if str(told.get("source", "pypi")).lower() != "pypi":
                yield canonical(name), {"index": _index_name(told["source"])}
            elif "git" in told or "url" in told:
                yield (
                    canonical(name),
                    {k: told[k] for k in ("git", "url", *_REVISIONS) if k in told},
                )
    for name, given in table(manifest, "tool", "uv", "sources").items():
        told = table(given[0] if isinstance(given, list) and given else given)
        if str(told.get("path")).endswith(".whl"):
            yield canonical(name), {"path": joined("../wheels", folder, told["path"])}
        elif told.keys() & {"git", "url", "index"}:
            yield (
                canonical(name),
                {k: v for k, v in told.items() if k not in ("extra", "group", "marker")},
            )


def _of_pipenv(pipfile: Table) -> Iterator[tuple[str, Table]]:
    public = {s.get("name") for s in tables(pipfile.get("source")) if _is_public(s.get("url"))}
    for name, given in (table(pipfile, "packages") | table(pipfile, "dev-packages")).items():
        told = table(given)
        if "git" in told:
            revision = {"rev": told["ref"]} if "ref" in told else {}
            yield canonical(name), {"git": told["git"], **revision}
        elif "file" in told:
            yield canonical(name), {"url": told["file"]}
        elif str(told.get("index", "pypi")) not in {"pypi", *map(str, public)}:
            yield canonical(name), {"index": _index_name(told["index"])}


def _reached(lock: list[Table], requirements: set[str]) -> list[Table]:
    """The lock's entries that these requirements lead to."""
    names, found = set(map(canonical, requirements)), list[Table]()
    while fresh := [e for e in lock if canonical(e["name"]) in names and e not in found]:
        found += fresh
        for entry in fresh:
            lists = [entry.get("dependencies", ()), *table(entry, "optional-dependencies").values()]
            named = (d for listed in lists if isinstance(listed, list | dict) for d in listed)
            names |= {canonical(str(table(d).get("name", d))) for d in named}
    return found


def _locked_source(entry: Table, indexes: dict[str, Table]) -> Table:
    source = table(entry, "source") or entry  # PDM has no table for it.
    kind = source.get("type")
    if url := str(source.get("registry") or (kind == "legacy" and source.get("url")) or ""):
        if _is_public(url) or "://" not in url:
            return {}
        known = next((i for i in indexes.values() if i["url"].rstrip("/") == url.rstrip("/")), None)
        index = known or indexes.setdefault(url, {"url": url, "explicit": True})
        return {
            "index": index.setdefault(
                "name", _index_name(source.get("reference", f"locked{len(indexes)}"))
            )
        }
    if url := str(source.get("git") or (kind == "git" and source.get("url")) or ""):
        commit = (
            source.get("resolved_reference") or source.get("revision") or urlsplit(url).fragment
        )
        inner = re.findall(r"subdirectory=([^&#]+)", url) or strings(source.get("subdirectory"))
        where = {"git": re.split(r"[?#]", url)[0], "rev": commit, "subdirectory": "".join(inner)}
        return {key: value.replace("%2F", "/") for key, value in where.items() if value}
    return {"url": source["url"]} if "://" in str(source.get("url")) else {}


def _pins(snapshot: Snapshot, root: str, needs: Needs, requirements: set[str]) -> Iterator[str]:
    """Less those that a manifest has moved on from. Several versions keep their markers."""
    lock = [entry for entry in python_lock(snapshot, root) if "version" in entry]
    names = [canonical(entry["name"]) for entry in lock]
    for name, entry in zip(names, lock, strict=True):
        markers = strings(
            entry.get("resolution-markers") or entry.get("markers") or entry.get("marker")
        )
        pin = f"{name}=={entry['version']}"
        if names.count(name) == 1 and all(_allows(r, name, entry["version"]) for r in requirements):
            yield pin
        elif names.count(name) > 1 and markers:
            yield f"{pin} ; " + " or ".join(f"({marker})" for marker in markers)
    for path in filter(is_requirements_file, needs.files):
        for named in re.findall(r"(?m)^(?:-c|--constraint)[ =]*(\S+)", snapshot.text(path)):
            yield from filter(
                canonical, listed_requirements(snapshot.text(joined(folder_of(path), named)))
            )


def _allows(requirement: str, name: str, version: str) -> bool:
    with suppress(InvalidRequirement):
        if canonical(requirement) == name and not (parsed := Requirement(requirement)).marker:
            return parsed.specifier.contains(version, prereleases=True)
    return True


def _is_public(url: object) -> bool:
    return bool(_PUBLIC.match(str(url)))
