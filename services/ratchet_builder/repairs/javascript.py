"""JavaScript and TypeScript: undefined names, and imports that lead nowhere."""

import posixpath
import re

from ratchet_builder.repairs.protocol import Complaint, Mend, Rule
from ratchet_builder.repairs.scene import Scene, identifiers
from ratchet_builder.repairs.spelling import is_slip, only, respell
from ratchet_repo.paths import folder_of, joined, name_of
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.base.trees import descendants, field_of, text_of
from ratchet_repo.syntax.languages import family_of
from ratchet_repo.syntax.structure import imports_in

_ENDING = re.compile(r"\.[mc]?[jt]sx?$")
_GLOBALS = """Array Boolean Date Error JSON Map Math Number Object Promise RegExp Set String Symbol
    console parseFloat parseInt undefined""".split()


async def _undefined_name(scene: Scene, complaint: Complaint) -> Mend | None:
    word = complaint.word
    if not (uses := scene.uses(complaint.error, word)):
        return None
    path, files = uses.path, await scene.files()
    others = [p for p in await _modules(scene, path) if word in files[p].references]
    exports = {other: kind for other in others if (kind := _export(scene, other, word))}
    if exports and not re.search(r"\brequire\(|\bmodule\.exports\b", scene.state.text(path)):
        home = only(exports)
        state = home and _with_import(scene, path, word, home, exports[home])
        return Mend(state, f"{path}: imported {word} from {home}") if state else None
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


def _export(scene: Scene, path: str, word: str) -> str | None:
    """The keyword that imports it, if the file declares and exports it by name."""
    for node in scene.tree(path).named_children:
        declared = node.child_by_field_name("declaration")
        if declared and not text_of(node).startswith("export default"):
            parts = (declared, *declared.named_children)
            if any(field_of(part, "name") == word for part in parts):
                is_type = declared.type in ("interface_declaration", "type_alias_declaration")
                return "import type" if is_type else "import"
    return None


def _with_import(scene: Scene, path: str, word: str, home: str, keyword: str) -> Snapshot:
    root, text = scene.tree(path), scene.state.text(path)
    imports = [node for node in root.named_children if node.type == "import_statement"]
    for node in imports:
        listed = [part for part in descendants(node) if part.type == "import_specifier"]
        leads = scene.resolver.targets(path, imports_in(path, text_of(node))[0])
        if listed and leads == [home] and text_of(node).startswith(f"{keyword} {{"):
            return scene.spliced(path, [(listed[-1].end_byte, listed[-1].end_byte, f", {word}")])
    quote = "'" if text.count("'") > text.count('"') else '"'
    end = ";" if re.search(r"(?m);$", text) else ""
    line = f"{keyword} {{ {word} }} from {quote}{_specifier(scene, path, home)}{quote}{end}"
    if imports:
        return scene.spliced(path, [(imports[-1].end_byte, imports[-1].end_byte, f"\n{line}")])
    # After a hashbang, directives, and the comments that a blank line sets apart from the code.
    opening = re.match(r"""(#!.*\n)?((//.*\n|/\*(?s:.*?)\*/\n)+\n|["']use \w+["'];?\n+)*""", text)
    at = len(opening[0].encode()) if opening else 0
    return scene.spliced(path, [(at, at, f"{line}\n\n")])


def _specifier(scene: Scene, path: str, target: str) -> str:
    """With an ending if the file's other imports have one, or if Node.js will need it."""
    relative = posixpath.relpath(f"/{target}", f"/{folder_of(path)}")
    relative = relative if relative.startswith("../") else f"./{relative}"
    others = [i.module for i in imports_in(path, scene.state.text(path)) if i.module[:1] == "."]
    endings = [found[0] for found in map(_ENDING.search, others) if found]
    if "ts" not in target[-3:] and (endings or not others):
        return relative
    bare = _ENDING.sub("", relative)
    return bare + endings[0] if endings else bare.removesuffix("/index")


async def _wrong_path(scene: Scene, complaint: Complaint) -> Mend | None:
    """To the one file whose path is a slip away, or which has that name in another folder."""
    for path in await _importers(scene, complaint):
        for item in imports_in(path, scene.state.text(path)):
            if item.optional or scene.resolver.targets(path, item) is not None:
                continue
            stem = posixpath.normpath(joined(folder_of(path), _ENDING.sub("", item.module)))
            stems = {
                _ENDING.sub("", p).removesuffix("/index"): p for p in await _modules(scene, path)
            }
            meant = [file for other, file in stems.items() if is_slip(stem, other)]
            meant = [] if scene.is_asked_for(name_of(stem)) else meant
            meant = meant or [f for other, f in stems.items() if name_of(other) == name_of(stem)]
            if target := only(meant):
                right, text = _specifier(scene, path, target), scene.state.text(path)
                for quote in "'\"":
                    text = text.replace(quote + item.module + quote, quote + right + quote)
                what = f"{path}:{item.line}: imported {right}, not {item.module}"
                return Mend(scene.written(path, text), what)
    return None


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
        r"""(?:Cannot find module|Failed to (?:resolve import|load url)) """
        r"""['"]?(?P<word>[./][^\s'"]+)""",
        r'^the import of "(?P<word>.+)" resolves to no file',
    ),
    _wrong_path,
)
