"""Where a Python file could import a name from."""

import sys
from dataclasses import replace

from ratchet_builder.repairs.protocol import Mend
from ratchet_builder.repairs.python.imports import (
    Statement,
    absolute,
    as_written_in,
    import_units,
    statements_of,
    with_import,
)
from ratchet_builder.repairs.python.runtime import ask, module_name
from ratchet_builder.repairs.python.scopes import is_variable, plays
from ratchet_builder.repairs.scene import Scene, identifiers
from ratchet_builder.repairs.spelling import only
from ratchet_ecosystems.python.environment import PythonEnvironment
from ratchet_repo.paths import name_of
from ratchet_repo.projects.file_roles import is_configuration
from ratchet_repo.projects.requirements import dependency_names
from ratchet_repo.source import split_lines, words_in
from ratchet_repo.syntax.base.outline import walk
from ratchet_repo.syntax.base.trees import field_of
from ratchet_repo.syntax.python.imports import PythonImports
from ratchet_repo.syntax.python.outline import outline
from ratchet_repo.syntax.python.requirements import canonical

# Those from which people import single names. `typing` repeats others, so it is asked last.
_STANDARD = """abc base64 bisect calendar collections collections.abc concurrent.futures contextlib
    copy dataclasses datetime decimal enum fnmatch fractions functools glob heapq html io itertools
    math numbers operator os.path pathlib pprint queue random statistics string tempfile textwrap
    threading time types unittest.mock urllib.parse uuid warnings weakref zoneinfo typing""".split()
_PROGRAMS = ("setup.py", "__main__.py", "noxfile.py", "manage.py")


async def modules_for(scene: Scene, path: str) -> dict[str, str]:
    """The repository's other modules that a file can import, with their files."""
    files = (file for file in await scene.files() if file.endswith(".py") and file != path)
    return {
        name: file
        for file in files
        if name_of(file) not in _PROGRAMS and not scene.is_test(file)
        if scene.resolver.of(PythonImports).module_file(
            path, name := module_name(scene.state, file)
        )
        == file
    }


async def definers(scene: Scene, path: str, name: str) -> dict[str, str]:
    """Those of them that define a name at their top level."""
    files = await scene.files()
    return {
        module: file
        for module, file in (await modules_for(scene, path)).items()
        if name in files[file].definitions
    }


async def homes_of(scene: Scene, path: str, name: str) -> set[str]:
    """The modules that define a name, or else the packages that have a module of that name."""
    modules = await modules_for(scene, path)
    packages = {module.rpartition(".")[0] for module in modules if module.endswith(f".{name}")}
    return set(await definers(scene, path, name)) or packages


def imported(scene: Scene, path: str, sources: set[Statement]) -> Mend | None:
    source = only(sources)
    if source is None:
        return None
    text = with_import(scene.state.text(path), source)
    return Mend(scene.written(path, text), f"{path}: added `{source}`")


async def lost_export(scene: Scene, path: str, module: str, name: str) -> Mend | None:
    """For a module whose `__all__` promises a name that it does not import."""
    file = scene.resolver.of(PythonImports).module_file(path, module) if module else None
    text = scene.state.text(file) if file else ""
    listed = [u for u in outline(text) if u.names == ("__all__",)]
    if not (file and any(name in words_in(unit.of(split_lines(text))) for unit in listed)):
        return None
    return imported(scene, file, await evident_sources(scene, file, name))


async def evident_sources(scene: Scene, path: str, word: str) -> set[Statement]:
    """What the repository defines under this name, or imports under it elsewhere; or a module."""
    usual = await _usual(scene, path, word)
    inside = {
        s for s in usual if scene.resolver.of(PythonImports).module_file(path, s.module or s.name)
    }
    homes = await definers(scene, path, word)
    # A module's own variable, such as its logger, is shared only if it is imported already.
    defined = {Statement(m, word) for m, f in homes.items() if inside or _is_shared(scene, f, word)}
    outside = await _fitting(scene, path, word, sorted(usual - inside, key=str))
    found = outside | ((defined & inside) or inside)
    found = found or defined or await _modules_named(scene, path, word)
    return {replace(s, module=s.module and as_written_in(scene, path, s.module)) for s in found}


async def standard_sources(scene: Scene, path: str, word: str) -> set[Statement]:
    found = await _fitting(scene, path, word, [Statement(module, word) for module in _STANDARD])
    return {statement for statement in found if statement.module != "typing"} or found


async def _usual(scene: Scene, path: str, word: str) -> set[Statement]:
    """Tests import a package's names from its front, which would be a cycle from inside it."""
    own, files = module_name(scene.state, path), await scene.files()
    return {
        replace(statement, module=module)
        for file, facts in files.items()
        if word in facts.references and file.endswith(".py")
        if scene.is_test(path) or not scene.is_test(file)
        for unit in import_units(scene.state.text(file))
        for statement in statements_of(unit)
        if statement.binds == word
        if own not in (module := absolute(scene, file, statement.module), statement.name)
    }


def _is_shared(scene: Scene, file: str, word: str) -> bool:
    units = walk(outline(scene.state.text(file)))
    return not word.islower() or any(u.is_definition and u.qualified == word for u in units)


async def _modules_named(scene: Scene, path: str, word: str) -> set[Statement]:
    attributes, is_called = _usage(scene, path, word)
    if is_called or not attributes:
        return set()
    ours = {
        Statement(*module.rpartition(".")[::2])
        for module, file in (await modules_for(scene, path)).items()
        if module.rpartition(".")[2] == word and attributes <= words_in([scene.state.text(file)])
    }
    environment = scene.gates.baseline.environment_of(path)
    is_there = word in sys.stdlib_module_names or (
        isinstance(environment, PythonEnvironment)
        and word in environment.interpreter.modules
        and is_declared(scene, word)
    )
    return ours or await _fitting(scene, path, word, [Statement("", word)] if is_there else [])


def is_declared(scene: Scene, module: str) -> bool:
    """What merely happens to be installed here may be missing where the code ships."""
    state = scene.state
    manifests = state.where(is_configuration)
    declared = {name for manifest in manifests for name in dependency_names(state, manifest)}
    return module == "pytest" or not declared.isdisjoint(
        prefix + canonical(module) for prefix in ("", "py", "python-")
    )


async def _fitting(scene: Scene, path: str, word: str, offers: list[Statement]) -> set[Statement]:
    """Those that give something with the attributes that the file takes from the name."""
    if not offers:
        return set()
    attributes, is_called = _usage(scene, path, word)
    pairs = [
        (s.module, s.name) if s.module else (s.name if s.item != s.name else s.binds, "")
        for s in offers
    ]
    indexes = await ask(scene, path, "fitting", pairs, sorted(attributes), is_called)
    return {offer for index, offer in enumerate(offers) if index in indexes}


def _usage(scene: Scene, path: str, word: str) -> tuple[set[str], bool]:
    nodes = list(filter(is_variable, identifiers(scene.tree(path), word)))
    taken = (node.parent for node in nodes if node.parent and plays(node, "attribute", "object"))
    is_called = any(plays(node, "call", "function") for node in nodes)
    return {field_of(parent, "attribute") for parent in taken}, is_called
