"""The files on which a component's tests depend, and their digest."""

import ast
import hashlib
import os
import re
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

from scripts.tiers.components import CALLS, HOST, OPTIONAL, USED_BY_ALL, Component

_PACKAGE = re.compile(r"(sandbox|services|shared)/\w+/")


class Checkout:
    """The files that git has or would add, as they are when this is made.

    A product's package is depended on as a whole, and any other file by itself.
    """

    def __init__(self, root: Path) -> None:
        listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
        paths = subprocess.check_output(listing, cwd=root, text=True).split("\0")
        self._contents = {p: (root / p).read_bytes() for p in paths if (root / p).is_file()}
        self._programs = {path for path in self._contents if os.access(root / path, os.X_OK)}
        self._units: dict[str, list[str]] = {}
        for path in self._contents:
            self._units.setdefault(_unit_of(path), []).append(path)
        self._by_module = {_module_of(unit): unit for unit in self._units}
        self._needs: dict[str, set[str]] = {}

    def digest(self, component: Component) -> str:
        digest = hashlib.sha256()
        for path in sorted(self.inputs(component)):
            digest.update(f"{path}\0{path in self._programs}\0".encode())
            digest.update(hashlib.sha256(self._contents[path]).digest())
        return digest.hexdigest()

    def inputs(self, component: Component) -> set[str]:
        named = (*USED_BY_ALL, *component.tests, *component.uses)
        waiting = {_unit_of(path) for path in self._contents if path.startswith(named)}
        reached: set[str] = set()
        while waiting:
            reached |= waiting
            waiting = {need for unit in waiting for need in self._needs_of(unit)} - reached
        unused = tuple(folder for folder in OPTIONAL if folder not in component.uses)
        return {p for unit in reached for p in self._units[unit] if not p.startswith(unused)}

    def _needs_of(self, unit: str) -> set[str]:
        if unit not in self._needs:
            modules = {
                module
                for path in self._units[unit]
                if path.endswith(".py")
                for module in _imports(self._contents[path])
            }
            needs = {self._by_module[name] for name in modules & self._by_module.keys()}
            if unit == HOST:
                needs = {need for need in needs if not need.startswith("services/")}
            if unit.endswith(".py"):
                needs |= {str(folder / "conftest.py") for folder in PurePosixPath(unit).parents}
            self._needs[unit] = (needs | set(CALLS.get(unit, ()))) & self._units.keys()
        return self._needs[unit]


def _unit_of(path: str) -> str:
    package = _PACKAGE.match(path)
    return package[0] if package else path


def _module_of(unit: str) -> str:
    if unit.endswith("/"):
        return PurePosixPath(unit).name
    return re.sub(r"(/__init__)?\.py$", "", unit).replace("/", ".") if unit[-3:] == ".py" else ""


def _imports(source: bytes) -> Iterator[str]:
    """Those inside functions too, and every package above what is imported."""
    with suppress(SyntaxError):  # The tests that load it will say so.
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import | ast.ImportFrom):
                origin = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                for parts in (f"{origin}{alias.name}".split(".") for alias in node.names):
                    yield from (".".join(parts[: n + 1]) for n in range(len(parts)))
