"""Python imports that name the wrong module, or a name that the module does not have."""

import re
import sys
from dataclasses import replace

from ratchet.contracts.findings import Diagnostic
from ratchet_builder.repairs.protocol import Complaint, Mend, Rule
from ratchet_builder.repairs.python.import_sources import (
    homes_of,
    is_declared,
    lost_export,
    modules_for,
    standard_sources,
)
from ratchet_builder.repairs.python.imports import (
    Statement,
    absolute,
    as_written_in,
    import_units,
    statements_of,
    with_items,
)
from ratchet_builder.repairs.python.runtime import ask
from ratchet_builder.repairs.python.scopes import is_attribute, is_keyword
from ratchet_builder.repairs.scene import Scene, Uses, identifiers
from ratchet_builder.repairs.spelling import near, only, respell
from ratchet_ecosystems.python.environment import PythonEnvironment
from ratchet_repo.source import join_lines, words_in
from ratchet_repo.syntax.base.outline import Unit, walk
from ratchet_repo.syntax.python.imports import PythonImports
from ratchet_repo.syntax.python.outline import outline
from ratchet_repo.syntax.python.syntax import is_python


def imports_at(scene: Scene, error: Diagnostic) -> list[tuple[str, Unit]]:
    """The import statements among an error's places, the innermost first."""
    return [
        (place.path, unit)
        for place in scene.places(error)
        if is_python(place.path)
        for unit in import_units(scene.state.text(place.path))
        if place.line - 1 in unit.lines
    ]


async def redirected(scene: Scene, path: str, unit: Unit, word: str, home: str) -> Mend:
    """With a name, and the statement's others that have the same home, taken from there."""
    old = statements_of(unit)
    names = [s.name for s in old if s.name == word or {home} == await homes_of(scene, path, s.name)]
    if len(names) == len(old):
        return _with_module(scene, path, unit, unit.module, home)
    module = as_written_in(scene, path, home)
    new = [replace(s, module=module) if s.name in names else s for s in old]
    text = join_lines(with_items(scene.state.lines(path), unit, new))
    what = f"imported {', '.join(names)} from {module}, not {unit.module}"
    return Mend(scene.written(path, text), f"{path}:{unit.lines.start + 1}: {what}")


async def _wrong_module(scene: Scene, complaint: Complaint) -> Mend | None:
    for path, unit in imports_at(scene, complaint.error)[:1]:
        named = [unit.module] if unit.module else [s.name for s in statements_of(unit)]
        wrong = only(m for m in named if len(named) == 1 or m.startswith(complaint.word))
        if not wrong or scene.is_test(path) or _is_to_come(scene, path, wrong):
            return None
        if right := only(await _modules_meant(scene, path, unit, wrong)):
            return _with_module(scene, path, unit, wrong, right)
    return None


def _is_to_come(scene: Scene, path: str, module: str) -> bool:
    """It is a dependency that is not installed, or the card names it and it is nowhere else."""
    if "." not in module and is_declared(scene, module):
        return True
    last = module.rpartition(".")[2]
    is_there = any(f"/{other}".endswith(f"/{last}.py") for other in scene.state.paths)
    whole = re.escape(absolute(scene, path, module)).replace(r"\.", "[./]")
    is_named = not is_there or re.search(rf"\b{whole}\b", scene.gates.card.wording)
    return scene.is_asked_for(last) and bool(is_named)


async def _modules_meant(scene: Scene, path: str, unit: Unit, wrong: str) -> set[str]:
    """A slip of one letter, the same module in another package, or the home of all its names."""
    ours, environment = await modules_for(scene, path), scene.gates.baseline.environment_of(path)
    names = [s.name for s in statements_of(unit) if unit.module and s.name != "*"]
    offered = {
        module
        for module, file in ours.items()
        if all(f"{module}.{n}" in ours or n in words_in([scene.state.text(file)]) for n in names)
    }
    whole, (top, dot, rest) = absolute(scene, path, wrong), wrong.partition(".")
    installed = {
        *sys.stdlib_module_names,
        *(environment.interpreter.modules if isinstance(environment, PythonEnvironment) else ()),
    }
    outside = {name + dot + rest for name in near(top, installed) if not name.startswith("_")}
    if top in installed and not scene.resolver.of(PythonImports).module_file(path, top):
        parent = wrong.rpartition(".")[0]
        members = await ask(scene, path, "contents", parent)
        outside = near(wrong, (f"{parent}.{name}" for name in members))
    if slips := near(whole, offered) | outside:
        return slips
    last = wrong.rpartition(".")[2]
    homes = [await homes_of(scene, path, name) for name in names]
    is_ours = not top or scene.resolver.of(PythonImports).module_file(path, top)
    moved = {module for module in offered if module.rpartition(".")[2] == last}
    return moved or (set.intersection(*homes) if homes and is_ours else set())


def _with_module(scene: Scene, path: str, unit: Unit, wrong: str, right: str) -> Mend:
    lines, at = scene.state.lines(path), unit.lines.start
    if unit.module:
        right = as_written_in(scene, path, right, wrong.startswith(".") or None)
    if not unit.module and unit.items == (wrong,) and right.endswith(f".{wrong}"):
        package = as_written_in(scene, path, right.rpartition(".")[0])
        text = join_lines(with_items(lines, unit, [Statement(package, wrong)]))
    else:
        written = rf"\b((?:from|import) +|, *){re.escape(wrong)}(?![\w.])"
        lines[at] = re.sub(written, rf"\g<1>{right}", lines[at], count=1)
        text = join_lines(lines)
    return Mend(scene.written(path, text), f"{path}:{at + 1}: imported {right}, not {wrong}")


async def _wrong_name(scene: Scene, complaint: Complaint) -> Mend | None:
    word = complaint.word
    for path, unit in imports_at(scene, complaint.error)[:1]:
        if not unit.module or word not in (s.name for s in statements_of(unit)):
            return None
        module, ours = absolute(scene, path, unit.module), await modules_for(scene, path)
        if mend := await lost_export(scene, path, unit.module, word):
            return mend
        homes = await homes_of(scene, path, word)
        if module in ours:
            units = walk(outline(scene.state.text(ours[module])))
            known = [name for item in units if not item.owner for name in item.names]
            known += [other.removeprefix(f"{module}.") for other in ours]
        else:
            known = await ask(scene, path, "contents", module)
        if not (homes or near(word, known) or module in ours):
            homes = {source.module for source in await standard_sources(scene, path, word)}
        if homes:
            home = None if scene.is_test(path) else only(homes - {module})
            return await redirected(scene, path, unit, word, home) if home else None
        nodes = identifiers(scene.tree(path), word)
        uses = Uses(path, tuple(n for n in nodes if not (is_attribute(n) or is_keyword(n))))
        return await respell(scene, word, uses, known)
    return None


WRONG_MODULE = Rule(
    ("python",),
    (
        r"ModuleNotFoundError: No module named '(?P<word>[\w.]+)'",
        r"ImportError: attempted relative import",
        r'^the import of "(?P<word>[\w.]+)" resolves to no',
        r'^(?:Cannot find implementation .* named|Import) "(?P<word>[\w.]+)"(?: could not be|$)',
    ),
    _wrong_module,
)
WRONG_NAME = Rule(
    ("python",),
    (
        r"ImportError: cannot import name '(?P<word>\w+)'",
        r'^the import of "[\w.]+" asks for "(?P<word>\w+)"',
        r'^Module "[\w.]+" has no attribute "(?P<word>\w+)"',
        r'^"(?P<word>\w+)" is unknown import symbol',
    ),
    _wrong_name,
)
