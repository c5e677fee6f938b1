"""Go: undefined names, and the imports that are missing or left over."""

import re

from ratchet_builder.repairs.protocol import Complaint, Mend, Rule
from ratchet_builder.repairs.scene import Scene, identifiers
from ratchet_builder.repairs.spelling import only, respell
from ratchet_repo.paths import folder_of, joined, name_of
from ratchet_repo.source import join_lines
from ratchet_repo.syntax.base.trees import descendants, field_of, text_of
from ratchet_repo.syntax.go.packaging import go_module
from ratchet_repo.syntax.languages import family_of

_PREDECLARED = """append bool byte cap copy delete error false float64 int int64 len make nil panic
    rune string true""".split()


async def _undefined_name(scene: Scene, complaint: Complaint) -> Mend | None:
    word = complaint.word
    if not (uses := scene.uses(complaint.error, word)):
        return None
    path, above = uses.path, uses.nodes[0].parent
    is_qualifier = above and above.type in ("selector_expression", "qualified_type")
    if is_qualifier and (packages := await _packages_named(scene, path, word)):
        package = only(packages)
        return _with_import(scene, path, package) if package else None
    files = await scene.files()
    beside = [f for p, f in files.items() if folder_of(p) == folder_of(path) and p.endswith(".go")]
    known = {text_of(n) for n in identifiers(scene.tree(path)) if n.type != "field_identifier"}
    known |= {name for facts in beside for name in facts.definitions}
    known |= {name_of(item.module) for item in files[path].imports}
    return await respell(scene, word, uses, {*known, *_PREDECLARED})


async def _packages_named(scene: Scene, path: str, word: str) -> set[str]:
    """Those that the repository imports already, else its own, else the standard library's."""
    environment, executor = scene.gates.baseline.environment_of(path), scene.gates.executor
    if environment is None:
        return set()
    files = {
        p: f
        for p, f in (await scene.files()).items()
        if family_of(p) == "go" and environment.owns(p)
    }
    usual = {item.module for facts in files.values() for item in facts.imports}
    module = go_module(scene.state, environment.folder)
    ours = {
        joined(module, environment.inner(folder_of(p)))
        for p in files
        if folder_of(p) != folder_of(path)
    }
    for packages in (usual, ours):
        if found := {package for package in packages if name_of(package) == word}:
            return found
    cache = executor.cache(environment, "go")
    async with executor.empty(environment) as tree:
        argv, env = ["go", "list", "-find", "std"], {"GOCACHE": str(cache)}
        listed = await executor.run(tree, environment, argv, env=env, writable=[cache])
    public = (name for name in listed.stdout.split() if not re.search("internal|vendor", name))
    return {package for package in public if name_of(package) == word}


def _with_import(scene: Scene, path: str, package: str) -> Mend:
    """gofmt sorts the list afterwards."""
    top = scene.tree(path).named_children
    last = [node for node in top if node.type in ("package_clause", "import_declaration")][-1]
    listed = last.named_children[-1]
    if listed.type == "import_spec_list":
        splice = listed.start_byte + 1, listed.start_byte + 1, f'\n\t"{package}"'
    elif listed.type == "import_spec" and field_of(listed, "path") != '"C"':
        splice = listed.start_byte, listed.end_byte, f'(\n\t{text_of(listed)}\n\t"{package}"\n)'
    else:
        splice = last.end_byte, last.end_byte, f'\n\nimport "{package}"'
    return Mend(scene.spliced(path, [splice]), f"{path}: imported {package}")


async def _unused_import(scene: Scene, complaint: Complaint) -> Mend | None:
    for place in scene.places(complaint.error):
        for node in descendants(scene.tree(place.path)):
            is_here = node.type == "import_spec" and node.start_point.row + 1 == place.line
            if is_here and field_of(node, "path") == f'"{complaint.word}"':
                lines = scene.state.lines(place.path)
                del lines[place.line - 1]
                text = re.sub(r"(?m)^import \(\n\)\n", "", join_lines(lines))
                what = f"{place.path}:{place.line}: removed the unused import of {complaint.word}"
                return Mend(scene.written(place.path, text), what)
    return None


UNDEFINED_NAME = Rule(("go",), (r"undefined: (?P<word>\w+)$",), _undefined_name)
UNUSED_IMPORT = Rule(
    ("go",), (r'"(?P<word>\S+)" imported (?:as \w+ )?and not used',), _unused_import
)
