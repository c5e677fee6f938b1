"""JavaScript's and TypeScript's imports, and the files that they mean."""

import posixpath
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, cached_property
from typing import Any

from tree_sitter import Node

from ratchet_repo.manifests import document, strings, table, tables
from ratchet_repo.paths import folder_of, folders_above, joined, name_of
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.base.imports import Forbids, Import, ImportRule, Imports, Written
from ratchet_repo.syntax.base.trees import field_of, text_of

_SCRIPT_ENDINGS = (".ts", ".tsx", ".js", ".jsx", ".mjs", ".cjs", ".mts", ".cts", ".d.ts", ".json")


class JavaScriptImports(Imports):
    """Follows relative paths, tsconfig's aliases and the names of a workspace's packages."""

    @staticmethod
    def written_in(node: Node) -> Written:
        source = None
        if node.type in ("import_statement", "export_statement", "import_require_clause"):
            source = node.child_by_field_name("source")
        elif node.type == "call_expression" and field_of(node, "function") in ("require", "import"):
            source = next(iter(node.children[-1].named_children), None)
        if source and source.type == "string":
            yield text_of(source)[1:-1], ()

    @staticmethod
    def rules_in(snapshot: Snapshot, path: str) -> Iterator[ImportRule]:
        if name_of(path) == ".dependency-cruiser.json":
            yield from _dependency_cruiser(
                document(snapshot, path), path.removesuffix(name_of(path))
            )

    def named_packages(self) -> dict[str, str]:
        manifests = self.files.by_name.get("package.json", ())
        return {str(self.files.document(path).get("name")): folder_of(path) for path in manifests}

    def targets(self, path: str, imported: Import) -> list[str] | None:
        module = imported.module.partition("?")[0]
        if module.startswith("."):
            return self._script(joined(folder_of(path), module))
        for alias, place in self.aliases_for(path):
            match = re.fullmatch(re.escape(alias).replace(r"\*", "(.*)") + "()", module)
            if match and (found := self._script(place.replace("*", match[1]))):
                return found
        home = self.packages().get(node_package(module))
        if home is None:
            return []
        entries = filter(None, (self._script(joined(home, entry)) for entry in ("src", ".")))
        return next(entries, [joined(home, "package.json")])

    def aliases_for(self, path: str) -> list[tuple[str, str]]:
        """Each with the place that it stands for, the nearest folder's first."""
        return [pair for folder in folders_above(path) for pair in self._aliases_in(folder)]

    @cached_property
    def _aliases_in(self) -> Callable[[str], list[tuple[str, str]]]:
        return cache(lambda f: [*self._aliases(joined(f, "tsconfig.json")), *self._subpaths(f)])

    def _subpaths(self, folder: str) -> list[tuple[str, str]]:
        """A package's `imports`, such as `#utils/*`."""
        named = table(self.files.document(joined(folder, "package.json")), "imports")
        return [(k, joined(folder, v)) for k, v in named.items() if isinstance(v, str)]

    def _aliases(self, path: str, depth: int = 4) -> Iterator[tuple[str, str]]:
        """With those of the files that it extends, and of its neighbours that it refers to."""
        config, folder = self.files.document(path), folder_of(path)
        options = table(config, "compilerOptions")
        base = joined(folder, str(options.get("baseUrl", "")))
        aliases = table(options, "paths") | ({"*": ["*"]} if "baseUrl" in options else {})
        for alias, places in aliases.items():
            yield from ((alias, joined(base, place)) for place in strings(places))
        referred = (str(other.get("path")) for other in tables(config.get("references")))
        neighbours = (name for name in referred if "/" not in name.removeprefix("./"))
        for name in (*strings(config.get("extends")), *neighbours) if depth else ():
            other = posixpath.normpath(joined(folder, name)).removesuffix(".json")
            yield from self._aliases(f"{other}.json", depth - 1)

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
        return [] if any(map(self.files.is_ignored, names)) else None


def node_package(module: str) -> str:
    return "/".join(module.split("/")[: 2 if module.startswith("@") else 1])


def _dependency_cruiser(config: dict[str, Any], prefix: str) -> Iterator[ImportRule]:
    def fits(side: dict[str, Any], place: str) -> bool:
        inner = place.removeprefix(prefix)
        wanted, unwanted = ("|".join(strings(side.get(key))) for key in ("path", "pathNot"))
        with suppress(re.error):
            return bool(re.search(wanted, inner) and not (unwanted and re.search(unwanted, inner)))
        return False

    def between(source: dict[str, Any], target: dict[str, Any]) -> Forbids:
        return lambda path, other: fits(source, path) and fits(target, other)

    for rule in map(table, config.get("forbidden", ())):
        source, target = table(rule, "from"), table(rule, "to")
        by_path = target and {*source, *target} <= {"path", "pathNot"} and "$1" not in str(target)
        if by_path and rule.get("severity") == "error":
            yield ImportRule(str(rule.get("name", "forbidden")), between(source, target))
