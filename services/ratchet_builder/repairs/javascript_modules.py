"""What a JavaScript file can import, and by which name: aliases, and packages' exports."""

import json
import posixpath
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from ratchet_builder.repairs.scene import Scene
from ratchet_ecosystems.node.workspace import Workspace
from ratchet_repo.manifests import document, table
from ratchet_repo.paths import folder_of, folders_above, joined
from ratchet_repo.syntax.javascript.imports import JavaScriptImports

ENDING = re.compile(r"(\.d)?\.[mc]?[jt]sx?$")
_BUILT = re.compile(r"^(dist|lib|build|out)(/(esm|cjs|es|types))?/")
_ALL_OF = re.compile(r"""export\s*\*\s*from\s*["'](\.[^"']*)""")
_SOURCES: tuple[str, ...] = (".ts", ".tsx", ".mts", ".js", ".jsx", ".mjs")
_DECLARATIONS = (".d.ts", ".d.mts", ".d.cts", ".mjs", ".js")
_DEPTH = 4

Reader = Callable[[str], str]


def aliases_of(scene: Scene, path: str, target: str) -> Iterator[str]:
    """The ways in which this file may name the other, without an ending."""
    for alias, place in scene.resolver.of(JavaScriptImports).aliases_for(path):
        pattern = re.escape(ENDING.sub("", posixpath.normpath(place))).replace(r"\*", "(.+)")
        for stem in dict.fromkeys((stem_of(target), ENDING.sub("", target))):
            if alias != "*" and (found := re.fullmatch(f"{pattern}()", stem)):
                yield alias.replace("*", found[1])
                break


def stem_of(path: str) -> str:
    return ENDING.sub("", path).removesuffix("/index")


def package_entries(scene: Scene, path: str) -> Iterator[tuple[str, Callable[[str], str | None]]]:
    """Each name under which a dependency offers something, and a way to ask what it exports."""
    state = scene.state
    home = next((f for f in folders_above(path) if state.has(joined(f, "package.json"))), "")
    own = scene.resolver.of(JavaScriptImports).packages()
    for name in Workspace.around(state, home).dependencies(home):
        if name in own:
            read, endings = _within(state.text, own[name]), _SOURCES
            manifest = document(state, joined(own[name], "package.json"))
        else:
            read, endings = _installed(scene, path, name), _DECLARATIONS
            manifest = _parsed(read("package.json"))
        for subpath, files in _entries(manifest).items():
            stems = [ENDING.sub("", posixpath.normpath(file)) for file in files]
            stems = [*(_BUILT.sub("src/", s) for s in stems), *stems] if name in own else stems
            yield name + subpath[1:], _asker(read, stems, endings)


def exported(
    read: Reader, stem: str, endings: tuple[str, ...], word: str, depth: int
) -> str | None:
    """The keyword that imports it, if the module exports it by name."""
    files = (start + ending for start in (stem, f"{stem}/index") for ending in endings)
    file, text = next(((f, text) for f in files if (text := read(f))), ("", ""))
    name = rf"{re.escape(word)}(?![\w$])"
    if re.search(rf"export\s+(declare\s+)?(interface|type)\s+{name}", text):
        return "import type"
    kinds = r"(declare\s+|abstract\s+|async\s+)*(function\*?|const|let|var|class|enum)"
    if re.search(rf"export\s+({kinds}|\*\s*as)\s+{name}", text):
        return "import"
    if found := re.search(
        rf"export\s*(type\s*)?\{{[^}}]*?(type\s+)?(?<![\w$]){name}\s*[,}}]", text
    ):
        return "import type" if found[1] or found[2] else "import"
    inner = (posixpath.normpath(joined(folder_of(file), m)) for m in _ALL_OF.findall(text) if depth)
    kinds_found = (exported(read, ENDING.sub("", m), endings, word, depth - 1) for m in inner)
    return next(filter(None, kinds_found), None)


def own_export(scene: Scene, path: str, word: str) -> str | None:
    """Of what the file itself declares, and does not merely pass on."""
    text = re.sub(r"export[^;\n]*?(\{[^}]*\})?\s*from\s*['\"].*", "", scene.state.text(path))
    return exported(lambda _: text, "", ("",), word, 0)


def _asker(read: Reader, stems: list[str], endings: tuple[str, ...]) -> Callable[[str], str | None]:
    return lambda word: next(
        filter(None, (exported(read, stem, endings, word, _DEPTH) for stem in stems)), None
    )


def _entries(manifest: dict[str, Any]) -> dict[str, list[str]]:
    """By subpath. Only those that `exports` lists can be imported, where there is one."""
    exports = manifest.get("exports")
    if not exports:
        fields = (manifest.get(field) for field in ("types", "typings", "module", "main"))
        return {".": [*(file for file in fields if isinstance(file, str)), "src/index", "index"]}
    by_subpath = table(exports) if any(key[:1] == "." for key in table(exports)) else {".": exports}
    return {key: list(_files(value)) for key, value in by_subpath.items() if "*" not in key}


def _files(conditions: Any) -> Iterator[str]:
    if isinstance(conditions, str):
        yield conditions
    inner = conditions if isinstance(conditions, list) else table(conditions).values()
    yield from (file for value in inner for file in _files(value))


def _within(read: Reader, folder: str) -> Reader:
    return lambda path: read(joined(folder, path))


def _installed(scene: Scene, path: str, name: str) -> Reader:
    ours = (one for one in scene.gates.environments(scene.state) if one.owns(path))
    homes = (mount.source / name for environment in ours for mount in environment.mounts)
    home = next(filter(Path.is_dir, homes), None)

    def read(inner: str) -> str:
        is_there = home and not inner.startswith(("..", "/")) and (home / inner).is_file()
        return (home / inner).read_text("utf-8", "replace") if home and is_there else ""

    return read


def _parsed(text: str) -> dict[str, Any]:
    with suppress(ValueError):
        return table(json.loads(text))
    return {}
