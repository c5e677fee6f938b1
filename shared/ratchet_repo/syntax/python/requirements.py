"""The dependencies that Python's manifests declare. No project code runs to find them."""

import ast
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from ratchet_repo.manifests import document, strings, table, tables
from ratchet_repo.paths import folder_of, joined, name_of
from ratchet_repo.snapshot import Snapshot

_REQUIREMENTS = re.compile(r"(^|/)([^/]*requirements[^/]*|requirements/[^/]+)\.(txt|in)$")
_NAME = re.compile(r"[A-Za-z0-9][\w.-]*(?=\s*($|[\[<>=!~;@(]))")

LOCKS = ("uv.lock", "poetry.lock", "pdm.lock", "pylock.toml", "Pipfile.lock")
SETUP = "setup_requires"

Declared = tuple[str, str]
"""A Python requirement's group (empty for the project's own), and the requirement."""


def is_requirements_file(path: str) -> bool:
    return bool(_REQUIREMENTS.search(path))


def canonical(requirement: str) -> str:
    """A Python requirement's name; empty for an option, a path or a URL."""
    name = _NAME.match(requirement)
    return re.sub(r"[-_.]+", "-", name[0]).lower() if name else ""


def python_manifests(snapshot: Snapshot, folder: str) -> list[str]:
    homes = (folder, *(joined(folder, name) for name in ("requirements", "tests", "test")))
    nearby = (path for path in snapshot.paths if folder_of(path) in homes)
    return [path for path in nearby if any(python_declared(snapshot, path))]


def python_lock(snapshot: Snapshot, folder: str) -> list[dict[str, Any]]:
    """The first lock file's entries for other people's packages. Each has a `name`."""
    for name in LOCKS:
        lock = document(snapshot, joined(folder, name))
        entries = tables(lock.get("package", lock.get("packages"))) or [
            {"name": package, "version": str(table(told).get("version")).lstrip("=")}
            for package, told in (table(lock, "default") | table(lock, "develop")).items()
            if "version" in table(told)
        ]
        if entries:
            return [e for e in entries if isinstance(e.get("name"), str) and not _is_local(e)]
    return []


def _is_local(entry: dict[str, Any]) -> bool:
    source = table(entry, "source")
    is_folder = source.get("type") == "directory" or "path" in entry
    return is_folder or bool(source.keys() & {"editable", "virtual", "directory"})


def listed_requirements(text: str) -> Iterator[str]:
    """The lines of a requirements file, without their comments and long options."""
    for line in text.replace("\\\n", " ").splitlines():
        short = re.sub(r"^\s*--(r|e)(equirement|ditable)[ =]", r"-\1 ", line)
        yield re.split(r"(?:^|\s)(?:#|--)", short)[0].strip()


def from_poetry(constraint: object) -> str:
    """As pip writes it. What has alternatives is left open, for the lock file to settle."""

    def bounds(found: re.Match[str]) -> str:
        parts = [int(part) for part in found[2].split(".")]
        first = next((n for n, part in enumerate(parts) if part), len(parts) - 1)
        place = first if found[1] == "^" else min(1, len(parts) - 1)
        upper = ".".join(map(str, [*parts[:place], parts[place] + 1]))
        return f">={found[2]}{found[3]},<{upper}"

    text = str(constraint).strip()
    if "|" in text or not re.search(r"\d", text):
        return ""
    text = re.sub(
        r"([\^~]) *(\d+(?:\.\d+)*)([\w.]*)", bounds, re.sub(r"(?<=[\d*]) +(?=[<>!])", ",", text)
    )
    return re.sub(r"^=?(?=\d)", "==", text)


def python_declared(snapshot: Snapshot, path: str) -> Iterator[Declared]:
    """Options, paths and URLs too. Nothing for a file that is no manifest of Python's."""
    name = name_of(path)
    if name == "pyproject.toml":
        yield from _pyproject(document(snapshot, path))
    elif name == "setup.cfg":
        config = document(snapshot, path)
        yield from _groups(table(config, "options"), table(config, "options.extras_require"))
    elif name == "setup.py":
        arguments = _setup_arguments(snapshot.text(path))
        yield from _groups(arguments, table(arguments, "extras_require"))
    elif is_requirements_file(path):
        group = _group_of(name)
        if group.startswith("prod"):  # Beside a list for all, it has only what a server needs.
            lists = (p for p in snapshot.paths if folder_of(p) == folder_of(path))
            has_common = any(is_requirements_file(p) and not _group_of(name_of(p)) for p in lists)
            group = group if has_common else ""
        yield from ((group, line) for line in listed_requirements(snapshot.text(path)))
    elif name == "Pipfile":
        for group, key in (("", "packages"), ("dev", "dev-packages")):
            yield from _tabled(group, table(document(snapshot, path), key))


def _group_of(name: str) -> str:
    return re.sub(r"requirements|\.\w+$|base|common|main|[-_]", "", name)


def _groups(options: dict[str, Any], extras: dict[str, Any]) -> Iterator[Declared]:
    groups = {
        "": options.get("install_requires"),
        **{key: options.get(key) for key in ("tests_require", SETUP)},
    }
    for group, listed in (groups | extras).items():
        yield from ((str(group), requirement) for requirement in strings(listed))


def _pyproject(manifest: dict[str, Any]) -> Iterator[Declared]:
    project, poetry = table(manifest, "project"), table(manifest, "tool", "poetry")
    optionals, own_groups = (
        table(project, "optional-dependencies"),
        table(manifest, "dependency-groups"),
    )
    hatch = table(manifest, "tool", "hatch", "envs")
    extras = {
        **optionals,
        **{
            f"pdm-{n}" if n in optionals else n: g
            for n, g in table(manifest, "tool", "pdm", "dev-dependencies").items()
        },
        **{
            name: _with_included(own_groups, name) + strings(optionals.get(name))
            for name in own_groups
        },
        "hatch-test": [
            r for n, e in hatch.items() if "test" in n or n == "default" for r in _hatch(e)
        ],
        "uv-dev": table(manifest, "tool", "uv").get("dev-dependencies"),
    }
    yield from _groups({"install_requires": project.get("dependencies")}, extras)
    groups = {name: table(group, "dependencies") for name, group in table(poetry, "group").items()}
    own = {"": table(poetry, "dependencies"), "poetry-dev": table(poetry, "dev-dependencies")}
    for group, listed in (own | groups).items():
        yield from _tabled(group, listed)
    for extra, names in table(poetry, "extras").items():
        optional = {
            n: s for n, s in own[""].items() if canonical(n) in map(canonical, strings(names))
        }
        yield from _tabled(extra, optional, is_extra=True)


def _tabled(group: str, listed: dict[str, Any], is_extra: bool = False) -> Iterator[Declared]:
    """Poetry's and Pipenv's tables."""
    for name, given in listed.items():
        told = table(given)
        extras = f"[{','.join(strings(told['extras']))}]" if told.get("extras") else ""
        version = from_poetry(
            told.get("version", "") if told else given if isinstance(given, str) else ""
        )
        pythons = re.findall(r"([<>=!]+) *([\d.]+)", from_poetry(told.get("python", "")))
        markers = [
            *strings(told.get("markers")),
            *(f"python_version {s} '{v}'" for s, v in pythons),
        ]
        markers += [f"sys_platform == '{told['platform']}'"] if "platform" in told else []
        condition = " ; " + " and ".join(f"({m})" for m in markers) if markers else ""
        if "path" in told:
            yield group, f"./{told['path']}{extras}"
        elif name != "python":
            is_optional = told.get("optional") and not is_extra
            yield "optional" if is_optional else group, f"{name}{extras}{version}{condition}"


def _with_included(groups: dict[str, Any], name: str, depth: int = 8) -> list[str]:
    listed = groups.get(name) if depth else None
    included = (str(item["include-group"]) for item in tables(listed) if "include-group" in item)
    return strings(listed) + [
        r for other in included for r in _with_included(groups, other, depth - 1)
    ]


def _hatch(environment: Any) -> list[str]:
    told = table(environment)
    features = [f".[{feature}]" for feature in strings(told.get("features"))]
    return features + strings(told.get("dependencies")) + strings(told.get("extra-dependencies"))


def _setup_arguments(code: str) -> dict[str, Any]:
    found: dict[str, Any] = {}
    named: dict[str, ast.expr] = {}

    def value_of(node: ast.expr | None, depth: int = 8) -> Any:
        if isinstance(node, ast.Name) and depth:
            return value_of(named.get(node.id), depth - 1)
        if isinstance(node, ast.BinOp):
            return strings(value_of(node.left, depth)) + strings(value_of(node.right, depth))
        if isinstance(node, ast.List | ast.Tuple):
            return [value_of(item, depth) for item in node.elts]
        if isinstance(node, ast.Dict):
            pairs = zip(node.keys, node.values, strict=True)
            return {str(value_of(key, depth)): value_of(value, depth) for key, value in pairs}
        return node.value if isinstance(node, ast.Constant) else None

    with suppress(SyntaxError, ValueError):
        for node in ast.walk(ast.parse(code)):
            if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name):
                named.setdefault(node.targets[0].id, node.value)
            elif isinstance(node, ast.keyword) and node.arg:
                found[node.arg] = value_of(node.value)
    return found
