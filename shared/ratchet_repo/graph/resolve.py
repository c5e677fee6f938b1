"""Which of the repository's files an import means."""

import posixpath
import re
import sys
from functools import cache, cached_property, partial

from ratchet_repo.paths import folder_of, folders_above, joined, name_of, shared_depth
from ratchet_repo.projects.manifests import document, table
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.imports import Import
from ratchet_repo.syntax.languages import family_of

_SCRIPT_ENDINGS = (".ts", ".tsx", ".js", ".jsx", ".mjs", ".cjs", ".mts", ".cts", ".d.ts", ".json")
_BUILT_ENDINGS = ("py", "so", "pyd")


class Resolver:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        # A large repository asks these the same things many thousand times.
        self._python_roots = cache(self._find_python_roots)
        self._python_file = cache(self._find_python_file)
        self._ignored_in = cache(self._find_ignored)
        self._document = cache(partial(document, snapshot))

    def targets(self, path: str, imported: Import) -> list[str] | None:
        """Empty if it comes from outside the repository. None if it should be here, and is not."""
        match family_of(path):
            case "python":
                return self._python(path, imported)
            case "javascript":
                return self._javascript(path, imported.module)
            case "go":
                return self._go(imported.module)
            case "rust":
                return self._rust(path, imported.module.split("::"))
        return self._java(imported.module)

    def python_module(self, path: str, module: str) -> str | None:
        """Its file, or the folder of a package that has no `__init__.py`."""
        rest = module.lstrip(".")
        if dots := len(module) - len(rest):
            roots = folders_above(path)[dots - 1 : dots]
        else:
            roots = self._python_roots(folder_of(path), rest.partition(".")[0])
        below = rest.replace(".", "/")
        stems = (joined(root, below) for root in roots)
        return next(filter(None, map(self._python_file, stems)), None)

    def _python(self, path: str, imported: Import) -> list[str] | None:
        module = imported.module
        found = self.python_module(path, module)
        if found is None:
            return None if module.startswith(".") or self._is_package(path, module) else []
        prefix = module if module.endswith(".") else f"{module}."
        named = [self.python_module(path, prefix + name) or found for name in imported.names]
        return [target for target in dict.fromkeys(named or [found]) if self.snapshot.has(target)]

    def _is_package(self, path: str, module: str) -> bool:
        """A folder with no `__init__.py` may only share its name with an installed package."""
        return (self.python_module(path, module.partition(".")[0]) or "").endswith(".py")

    def _find_python_roots(self, folder: str, top: str) -> list[str]:
        if top in sys.stdlib_module_names:
            return []
        path = joined(folder, "__init__.py")
        above = [f for f in folders_above(path) if not self.snapshot.has(f"{f}/__init__.py")]
        others = self._python_homes.get(top, [])
        return [*above, *sorted(others, key=lambda root: -shared_depth(root, path))]

    def _find_python_file(self, stem: str) -> str | None:
        names = (f"{stem}.py", joined(stem, "__init__.py"), f"{stem}.pyi", f"{stem}.pyx")
        if file := next(filter(self.snapshot.has, names), None):
            return file
        if stem in self._files:
            return stem
        # Generated or compiled, and so ignored by git.
        name, beside = name_of(stem), self._ignored_in(folder_of(stem)) if stem else frozenset()
        is_built = any(n.startswith(f"{name}.") and n.endswith(_BUILT_ENDINGS) for n in beside)
        return stem if is_built or self._is_ignored(f"{stem}/__init__.py") else None

    def _find_ignored(self, folder: str) -> frozenset[str]:
        """The names in it that git does not know."""
        try:
            names = [file.name for file in (self.snapshot.root / folder).iterdir()]
        except (OSError, ValueError):
            return frozenset()
        return frozenset(n for n in names if joined(folder, n) not in self.snapshot.tracked)

    def _is_ignored(self, path: str) -> bool:
        is_listed = name_of(path) in self._ignored_in(folder_of(path))
        return is_listed and (self.snapshot.root / path).is_file()

    def _javascript(self, path: str, module: str) -> list[str] | None:
        module = module.partition("?")[0]
        if module.startswith("."):
            return self._script(joined(folder_of(path), module))
        for folder in folders_above(path):
            config = self._document(joined(folder, "tsconfig.json"))
            options = table(config, "compilerOptions")
            base = joined(folder, str(options.get("baseUrl", "")))
            aliases = table(options, "paths") | ({"*": ["*"]} if "baseUrl" in options else {})
            for alias, places in aliases.items():
                match = re.fullmatch(re.escape(alias).replace(r"\*", "(.*)") + "()", module)
                for place in places if match else ():
                    if match and (
                        found := self._script(joined(base, place.replace("*", match[1])))
                    ):
                        return found
        home = self._named_packages.get(node_package(module))
        if home is None:
            return []
        entries = filter(None, (self._script(joined(home, entry)) for entry in ("src", ".")))
        return next(entries, [joined(home, "package.json")])

    def _script(self, written: str) -> list[str] | None:
        stem = re.sub(r"^\.$", "", posixpath.normpath(written))
        if stem.startswith(".."):
            return []
        bare = re.sub(r"\.[mc]?jsx?$", "", stem)  # TypeScript names the file that it will emit.
        starts = (stem, bare, joined(stem, "index"))
        names = [stem, *(start + ending for start in starts for ending in _SCRIPT_ENDINGS)]
        names.append(joined(stem, "package.json"))
        if file := next(filter(self.snapshot.has, names), None):
            return [file]
        return [] if any(map(self._is_ignored, names)) else None

    def _go(self, module: str) -> list[str]:
        for name, folder in sorted(self._named_packages.items(), reverse=True):
            if f"{module}/".startswith(f"{name}/"):
                files = self._files.get(joined(folder, module[len(name) + 1 :]), [])
                return [f for f in files if f.endswith(".go") and not f.endswith("_test.go")]
        return []

    def _rust(self, path: str, parts: list[str]) -> list[str]:
        own = re.sub(r"/?\b(mod|lib|main)\.rs$|\.rs$", "", path)
        crates = (f for f in folders_above(path) if self.snapshot.has(joined(f, "Cargo.toml")))
        crate = next(crates, "") if parts[0] == "crate" else self._named_packages.get(parts[0])
        starts = {"self": own, "super": folder_of(own)}
        start = starts.get(parts[0]) if crate is None else joined(crate, "src")
        for depth in range(len(parts), 0, -1) if start is not None else ():
            stem = joined(start or "", *parts[1:depth])
            names = (f"{stem}.rs", *(f"{stem}/{name}.rs" for name in ("mod", "lib", "main")))
            if file := next(filter(self.snapshot.has, names), None):
                return [file]
        return []

    def _java(self, module: str) -> list[str]:
        ending = "/" + module.replace(".", "/") + ".java"
        return [p for p in self._by_name.get(name_of(ending), ()) if f"/{p}".endswith(ending)]

    @cached_property
    def _files(self) -> dict[str, list[str]]:
        """By folder. Every folder is there, even one that holds only others."""
        found: dict[str, list[str]] = {}
        for path in self.snapshot.paths:
            if folder_of(path) not in found:
                found |= {folder: [] for folder in folders_above(path) if folder not in found}
            found[folder_of(path)].append(path)
        return found

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in self.snapshot.paths:
            found.setdefault(name_of(path), []).append(path)
        return found

    @cached_property
    def _python_homes(self) -> dict[str, list[str]]:
        """For each top-level name, the folders from which it can be imported."""
        packages = {folder_of(path) for path in self._by_name.get("__init__.py", ())}
        tops = {package for package in packages if folder_of(package) not in packages}
        tops |= {
            entry.removesuffix(".py")
            for entry in (*self._files, *self.snapshot.paths)
            if name_of(folder_of(entry)) == "src"
        }
        homes: dict[str, list[str]] = {}
        for top in sorted(tops):
            homes.setdefault(name_of(top), []).append(folder_of(top))
        return homes

    @cached_property
    def _named_packages(self) -> dict[str, str]:
        """The folder of each npm package, Go module and crate, by the name that imports it."""
        snapshot, found = self.snapshot, {}
        for path in self._by_name.get("package.json", ()):
            found[str(document(snapshot, path).get("name"))] = folder_of(path)
        for path in self._by_name.get("Cargo.toml", ()):
            name = table(document(snapshot, path), "package").get("name")
            found[str(name).replace("-", "_")] = folder_of(path)
        for path in self._by_name.get("go.mod", ()):
            found[go_module(snapshot, folder_of(path))] = folder_of(path)
        return found


def node_package(module: str) -> str:
    return "/".join(module.split("/")[: 2 if module.startswith("@") else 1])


def go_module(snapshot: Snapshot, folder: str) -> str:
    found = re.search(r'(?m)^module\s+"?([^\s"]+)', snapshot.text(joined(folder, "go.mod")))
    return found[1] if found else ""
