"""Python's imports, and the files that they mean."""

import re
import sys
from collections.abc import Callable, Iterator, Mapping
from functools import cache, cached_property

from tree_sitter import Node

from ratchet_repo.manifests import document
from ratchet_repo.paths import folder_of, folders_above, joined, name_of, shared_depth
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.base.files import FileIndex
from ratchet_repo.syntax.base.imports import Import, ImportRule, Imports, Written
from ratchet_repo.syntax.base.trees import field_of, text_of
from ratchet_repo.syntax.python.import_rules import import_linter_rules

_BUILT_ENDINGS = ("py", "so", "pyd")
_OPEN_ENDED = re.compile(r"import \*|__getattr__|globals\(\)|sys\.modules|setattr\(|exec\(")


class PythonImports(Imports):
    """Finds a module as the interpreter would, from each folder that could be on its path."""

    def __init__(self, files: FileIndex, packages: Callable[[], Mapping[str, str]]) -> None:
        super().__init__(files, packages)
        # A large repository asks these the same things many thousand times.
        self._roots = cache(self._find_roots)
        self._file = cache(self._find_file)

    @staticmethod
    def written_in(node: Node) -> Written:
        if node.type in ("import_statement", "import_from_statement"):
            items = node.children_by_field_name("name")
            names = tuple(text_of(item.child_by_field_name("name") or item) for item in items)
            if module := field_of(node, "module_name"):
                yield module, names
            else:
                yield from ((name, ()) for name in names)

    @staticmethod
    def rules_in(snapshot: Snapshot, path: str) -> Iterator[ImportRule]:
        if name_of(path) in ("pyproject.toml", "setup.cfg", ".importlinter"):
            yield from import_linter_rules(document(snapshot, path))

    def targets(self, path: str, imported: Import) -> list[str] | None:
        module = imported.module
        found = self.module_file(path, module)
        if found is None:
            return None if module.startswith(".") or self._is_package(path, module) else []
        prefix = module if module.endswith(".") else f"{module}."
        named = [self.module_file(path, prefix + name) or found for name in imported.names]
        return [target for target in dict.fromkeys(named or [found]) if self.snapshot.has(target)]

    def is_internal(self, path: str, imported: Import) -> bool:
        return bool(self.module_file(path, imported.module))

    def absent_name(self, path: str, imported: Import) -> str | None:
        module = imported.module
        home = self.module_file(path, module) or ""
        text = self.snapshot.text(home)
        if not home.endswith(".py") or _OPEN_ENDED.search(text):
            return None
        prefix = module if module.endswith(".") else f"{module}."
        for name in imported.names:
            is_implicit = name.startswith("__") and name != "__version__"
            is_there = re.search(rf"\b{name}\b", text) or self.module_file(path, prefix + name)
            if not (is_there or is_implicit):
                return f'asks for "{name}", which {home} does not have'
        return None

    def module_file(self, path: str, module: str) -> str | None:
        """Its file, or the folder of a package that has no `__init__.py`."""
        rest = module.lstrip(".")
        if dots := len(module) - len(rest):
            roots = folders_above(path)[dots - 1 : dots]
        else:
            roots = self._roots(folder_of(path), rest.partition(".")[0])
        below = rest.replace(".", "/")
        stems = (joined(root, below) for root in roots)
        return next(filter(None, map(self._file, stems)), None)

    def _is_package(self, path: str, module: str) -> bool:
        """A folder with no `__init__.py` may only share its name with an installed package."""
        return (self.module_file(path, module.partition(".")[0]) or "").endswith(".py")

    def _find_roots(self, folder: str, top: str) -> list[str]:
        if top in sys.stdlib_module_names:
            return []
        path = joined(folder, "__init__.py")
        above = [f for f in folders_above(path) if not self.snapshot.has(f"{f}/__init__.py")]
        others = self._homes.get(top, [])
        return [*above, *sorted(others, key=lambda root: -shared_depth(root, path))]

    def _find_file(self, stem: str) -> str | None:
        names = (joined(stem, "__init__.py"), f"{stem}.py", f"{stem}.pyi", f"{stem}.pyx")
        if file := next(filter(self.snapshot.has, names), None):
            return file
        if stem in self.files.by_folder:
            return stem
        # Generated or compiled, and so ignored by git.
        name, beside = (
            name_of(stem),
            self.files.ignored_in(folder_of(stem)) if stem else frozenset(),
        )
        is_built = any(n.startswith(f"{name}.") and n.endswith(_BUILT_ENDINGS) for n in beside)
        return (
            stem
            if is_built or any(map(self.files.is_ignored, (f"{stem}.py", f"{stem}/__init__.py")))
            else None
        )

    @cached_property
    def _homes(self) -> dict[str, list[str]]:
        """For each top-level name, the folders from which it can be imported."""
        packages = {folder_of(path) for path in self.snapshot.where(_makes_a_package)}
        tops = {package for package in packages if folder_of(package) not in packages}
        tops |= {
            entry.removesuffix(".py")
            for folder, files in self.files.by_folder.items()
            for entry in (folder, *(files if name_of(folder) == "src" else ()))
            if name_of(folder_of(entry)) == "src"
        }
        homes: dict[str, list[str]] = {}
        for top in sorted(tops):
            homes.setdefault(name_of(top), []).append(folder_of(top))
        return homes


def _makes_a_package(path: str) -> bool:
    return name_of(path) == "__init__.py"
