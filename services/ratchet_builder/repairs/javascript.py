"""JavaScript and TypeScript: undefined names, and imports that lead nowhere."""

import posixpath
import re

from ratchet_builder.repairs.javascript_modules import (
    ENDING,
    aliases_of,
    own_export,
    package_entries,
)
from ratchet_builder.repairs.protocol import Complaint, Mend, Rule
from ratchet_builder.repairs.scene import Scene, identifiers
from ratchet_builder.repairs.spelling import is_slip, only, respell
from ratchet_repo.paths import folder_of, joined, name_of
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.base.imports import Import
from ratchet_repo.syntax.base.trees import descendants, text_of
from ratchet_repo.syntax.javascript.imports import node_package
from ratchet_repo.syntax.languages import family_of
from ratchet_repo.syntax.structure import imports_in

_GLOBALS = """Array Boolean Date Error JSON Map Math Number Object Promise RegExp Set String Symbol
    console parseFloat parseInt undefined""".split()


async def _undefined_name(scene: Scene, complaint: Complaint) -> Mend | None:
    word = complaint.word
    if not (uses := scene.uses(complaint.error, word)):
        return None
    path, files = uses.path, await scene.files()
    others = [p for p in await _modules(scene, path) if word in files[p].references]
    exports = {other: kind for other in others if (kind := own_export(scene, other, word))}
    homes = {_specifier(scene, path, other): (other, kind) for other, kind in exports.items()}
    homes = homes or await _in_packages(scene, path, word)
    if homes and not re.search(r"\brequire\(|\bmodule\.exports\b", scene.state.text(path)):
        if not (module := only(homes)):
            return None
        home, keyword = homes[module]
        state = _with_import(scene, path, word, home, module, keyword)
        return Mend(state, f"{path}: imported {word} from {home}")
    variables = (n for n in identifiers(scene.tree(path)) if n.type != "property_identifier")
    return await respell(scene, word, uses, {*map(text_of, variables), *_GLOBALS, complaint.hint})


async def _modules(scene: Scene, path: str) -> list[str]:
    environment = scene.gates.baseline.environment_of(path)
    return [
        other
        for other in await scene.files()
        if family_of(other) == "javascript" and other != path and not scene.is_test(other)
        if scene.gates.baseline.environment_of(other) is environment
    ]


async def _in_packages(scene: Scene, path: str, word: str) -> dict[str, tuple[str, str]]:
    """Where the repository's other files get it, or else the dependencies that export it."""
    listed = rf"\{{[^}}]*(?<![\w$])(?<!as ){re.escape(word)}\s*[,}}]"
    named = rf"""import (type )?[^;'"]*{listed}[^'"]*["']([^.][^"']*)"""
    users = (p for p, facts in (await scene.files()).items() if word in facts.references)
    found = {
        module: f"import {is_type}".strip()
        for user in users
        for is_type, module in re.findall(named, scene.state.text(user))
    }
    entries = dict(package_entries(scene, path))
    found = {module: kind for module, kind in found.items() if module in entries or ":" in module}
    found = found or {module: kind for module, ask in entries.items() if (kind := ask(word))}
    roots = {module: kind for module, kind in found.items() if node_package(module) == module}
    return {module: (module, kind) for module, kind in (roots or found).items()}


def _with_import(
    scene: Scene, path: str, word: str, home: str, module: str, keyword: str
) -> Snapshot:
    root, text = scene.tree(path), scene.state.text(path)
    imports = [node for node in root.named_children if node.type == "import_statement"]
    for node in imports:
        listed = [part for part in descendants(node) if part.type == "import_specifier"]
        item = imports_in(path, text_of(node))[0]
        is_same = item.module == module or scene.resolver.targets(path, item) == [home]
        if listed and is_same and text_of(node).startswith(f"{keyword} {{"):
            return scene.spliced(path, [(listed[-1].end_byte, listed[-1].end_byte, f", {word}")])
    quote = "'" if text.count("'") > text.count('"') else '"'
    end = ";" if re.search(r"(?m);$", text) else ""
    line = f"{keyword} {{ {word} }} from {quote}{module}{quote}{end}"
    if imports:
        return scene.spliced(path, [(imports[-1].end_byte, imports[-1].end_byte, f"\n{line}")])
    # After a hashbang, directives, and the comments that a blank line sets apart from the code.
    opening = re.match(r"""(#!.*\n)?((//.*\n|/\*(?s:.*?)\*/\n)+\n|["']use \w+["'];?\n+)*""", text)
    at = len(opening[0].encode()) if opening else 0
    return scene.spliced(path, [(at, at, f"{line}\n\n")])


def _specifier(scene: Scene, path: str, target: str) -> str:
    """As the file's other imports have it: by an alias, and with an ending or without."""
    relative = posixpath.relpath(f"/{target}", f"/{folder_of(path)}")
    relative = relative if relative.startswith("../") else f"./{relative}"
    modules = [item.module for item in imports_in(path, scene.state.text(path))]
    for alias in aliases_of(scene, path, target):
        alike = [module for module in modules if module.split("/")[0] == alias.split("/")[0]]
        climbs = relative.startswith("../") and not any(m.startswith("../") for m in modules)
        if alike or climbs:
            return alias + next((found[0] for found in map(ENDING.search, alike) if found), "")
    others = [module for module in modules if module[:1] == "."]
    endings = [found[0] for found in map(ENDING.search, others) if found]
    if "ts" not in target[-3:] and (endings or not others):
        return relative
    bare = ENDING.sub("", relative)
    return bare + endings[0] if endings else bare.removesuffix("/index")


async def _wrong_path(scene: Scene, complaint: Complaint) -> Mend | None:
    """To the one file whose path is a slip away, or which has that name in another folder."""
    for path in await _importers(scene, complaint):
        for item in imports_in(path, scene.state.text(path)):
            leads = scene.resolver.targets(path, item)
            is_named = item.module == complaint.word and item.module[:1] != "."
            if is_named and (mend := await _wrong_name(scene, path, item)):
                return mend
            if item.optional or leads is not None:
                continue
            stem = posixpath.normpath(joined(folder_of(path), ENDING.sub("", item.module)))
            stems = {
                ENDING.sub("", p).removesuffix("/index"): p for p in await _modules(scene, path)
            }
            meant = [file for other, file in stems.items() if is_slip(stem, other)]
            meant = [] if scene.is_asked_for(name_of(stem)) else meant
            meant = meant or [f for other, f in stems.items() if name_of(other) == name_of(stem)]
            if target := only(meant):
                return _redirected(scene, path, item, _specifier(scene, path, target))
    return None


async def _wrong_name(scene: Scene, path: str, item: Import) -> Mend | None:
    """An alias, or a path into a package, which may not be among those that it exports."""
    ending, typed = item.module[len(ENDING.sub("", item.module)) :], ENDING.sub("", item.module)
    known = {
        a + ending for other in await _modules(scene, path) for a in aliases_of(scene, path, other)
    }
    offered = {
        n: ask for n, ask in package_entries(scene, path) if node_package(n) == node_package(typed)
    }
    known = {name for name in (*known, *offered) if name.split("/")[0] == typed.split("/")[0]}
    meant = [name for name in known if is_slip(typed, ENDING.sub("", name))]
    meant = [] if scene.is_asked_for(name_of(typed)) else meant
    meant = meant or [name for name in known if name_of(ENDING.sub("", name)) == name_of(typed)]
    braces = re.search(
        rf"""\{{([^}}]*)\}}\s*from\s*["']{re.escape(item.module)}["']""", scene.state.text(path)
    )
    words = re.findall(r"(?:^|,)\s*(?:type )?([\w$]+)", braces[1]) if braces else []
    meant = meant or [name for name, ask in offered.items() if words and all(map(ask, words))]
    right = only(meant)
    return _redirected(scene, path, item, right) if right and right != item.module else None


def _redirected(scene: Scene, path: str, item: Import, right: str) -> Mend:
    text = scene.state.text(path)
    for quote in "'\"":
        text = text.replace(quote + item.module + quote, quote + right + quote)
    return Mend(
        scene.written(path, text), f"{path}:{item.line}: imported {right}, not {item.module}"
    )


async def _importers(scene: Scene, complaint: Complaint) -> list[str]:
    """A runner may blame only the test, and name the missing module by its whole path."""
    name = name_of(complaint.word)
    return [
        path
        for path, facts in (await scene.files()).items()
        if family_of(path) == "javascript" and not scene.is_test(path)
        if any(name_of(item.module) == name for item in facts.imports)
    ]


UNDEFINED_NAME = Rule(
    ("javascript",),
    (
        r"^Cannot find name '(?P<word>[\w$]+)'\.(?: Did you mean '(?P<hint>[\w$]+)')?",
        r"(?:ReferenceError: |^')(?P<word>[\w$]+)'? is not defined",
        r"^(?P<word>[\w$]+) is not defined$",
    ),
    _undefined_name,
)
WRONG_PATH = Rule(
    ("javascript",),
    (
        r"""(?:Cannot find (?:module|package)|Failed to (?:resolve import|load url)) """
        r"""['"]?(?P<word>[^\s'"]+)""",
        r'^the import of "(?P<word>.+)" resolves to no file',
    ),
    _wrong_path,
)
