"""The dependencies that Python's manifests declare. No project code runs to find them."""

import ast
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from ratchet_repo.manifests import document, strings, table
from ratchet_repo.paths import folder_of, joined, name_of
from ratchet_repo.snapshot import Snapshot

_REQUIREMENTS = re.compile(r"(^|/)([^/]*requirements[^/]*|requirements/[^/]+)\.(txt|in)$")
_NAME = re.compile(r"[A-Za-z0-9][\w.-]*(?=\s*($|[\[<>=!~;@(]))")

Declared = tuple[str, str]
"""A Python requirement's group (empty for the project's own), and the requirement."""


def is_requirements_file(path: str) -> bool:
    return bool(_REQUIREMENTS.search(path))


def canonical(requirement: str) -> str:
    """A Python requirement's name; empty for an option, a path or a URL."""
    name = _NAME.match(requirement)
    return re.sub(r"[-_.]+", "-", name[0]).lower() if name else ""


def python_requirements(snapshot: Snapshot, folder: str) -> list[Declared]:
    homes = (folder, *(joined(folder, name) for name in ("requirements", "tests", "test")))
    return [
        (group, requirement)
        for path in snapshot.paths
        if folder_of(path) in homes
        for group, requirement in python_declared(snapshot, path)
        if canonical(requirement)
    ]


def python_pins(snapshot: Snapshot, folder: str) -> list[str]:
    """From the first lock file. A package locked at several versions is left free."""
    for name in ("uv.lock", "poetry.lock", "pdm.lock"):
        locked = document(snapshot, joined(folder, name)).get("package", ())
        if pins := {(p.get("name"), p.get("version")) for p in map(table, locked)}:
            names = [name for name, _ in pins]
            return sorted(f"{name}=={pin}" for name, pin in pins if pin and names.count(name) == 1)
    return []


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
        group = re.sub(r"requirements|\.\w+$|base|common|main|prod\w*|[-_]", "", name)
        for line in snapshot.text(path).replace("\\\n", " ").splitlines():
            yield group, re.split(r"(?:^|\s)(?:#|--)", line)[0].strip()


def _groups(options: dict[str, Any], extras: dict[str, Any]) -> Iterator[Declared]:
    groups = {"": options.get("install_requires"), "tests_require": options.get("tests_require")}
    for group, listed in (groups | extras).items():
        yield from ((str(group), requirement) for requirement in strings(listed))


def _pyproject(manifest: dict[str, Any]) -> Iterator[Declared]:
    project, poetry = table(manifest, "project"), table(manifest, "tool", "poetry")
    extras = {
        **table(project, "optional-dependencies"),
        **table(manifest, "dependency-groups"),
        "uv-dev": table(manifest, "tool", "uv").get("dev-dependencies"),
    }
    yield from _groups({"install_requires": project.get("dependencies")}, extras)
    groups = {name: table(group, "dependencies") for name, group in table(poetry, "group").items()}
    own = {"": table(poetry, "dependencies"), "poetry-dev": table(poetry, "dev-dependencies")}
    for group, listed in (own | groups).items():
        # Poetry writes versions its own way. Its lock file pins them.
        names = [n for n, source in listed.items() if n != "python" and "path" not in table(source)]
        yield from ((group, name) for name in names)


def _setup_arguments(code: str) -> dict[str, Any]:
    found: dict[str, Any] = {}
    with suppress(SyntaxError, ValueError):
        for node in ast.walk(ast.parse(code)):
            if isinstance(node, ast.keyword) and node.arg:
                with suppress(ValueError, TypeError):
                    found[node.arg] = ast.literal_eval(node.value)
    return found
