"""Writes Python import statements where, and as, the file has its others."""

import sys
from dataclasses import dataclass
from itertools import takewhile

from ratchet_builder.edits.python_merge import with_comments
from ratchet_builder.repairs.python.runtime import module_name
from ratchet_builder.repairs.scene import Scene
from ratchet_repo.paths import folder_of, joined, shared_depth
from ratchet_repo.source import join_lines, split_lines, words_in
from ratchet_repo.syntax.base.outline import Unit, walk
from ratchet_repo.syntax.python.outline import outline


@dataclass(frozen=True)
class Statement:
    """An import of one module, or of one name from a module."""

    module: str  # Empty for a plain `import`.
    item: str  # With its alias.

    @property
    def name(self) -> str:
        return self.item.partition(" as ")[0]

    @property
    def binds(self) -> str:
        return self.item.rpartition(" as ")[2].partition(".")[0]

    def __str__(self) -> str:
        return f"from {self.module} " * bool(self.module) + f"import {self.item}"


def import_units(text: str) -> list[Unit]:
    return [unit for unit in walk(outline(text), into_functions=True) if unit.kind == "import"]


def statements_of(unit: Unit) -> list[Statement]:
    return [Statement(unit.module, item) for item in unit.items]


def absolute(scene: Scene, path: str, module: str) -> str:
    rest = module.lstrip(".")
    if not (dots := len(module) - len(rest)):
        return module
    package = _package(scene, path)
    return ".".join(filter(None, [*package[: max(len(package) - dots + 1, 0)], rest]))


def as_written_in(scene: Scene, path: str, module: str, is_relative: bool | None = None) -> str:
    """A module of the file's own package is named as the file, or else the package, does it."""
    package, parts = _package(scene, path), module.split(".")
    if is_relative is None:
        texts = map(scene.state.text, (path, joined(folder_of(path), "__init__.py")))
        tops = (
            unit.module.partition(".")[0] for t in texts for unit in import_units(t) if unit.module
        )
        is_relative = next((not top for top in tops if top in ("", *package[:1])), False)
    shared = shared_depth("/".join(package), "/".join(parts)) if package else 0
    if not (is_relative and shared):
        return module
    return "." * (len(package) - shared + 1) + ".".join(parts[shared:])


def _package(scene: Scene, path: str) -> list[str]:
    parts = module_name(scene.state, path).split(".")
    return parts if path.endswith("__init__.py") else parts[:-1]


def with_import(text: str, new: Statement) -> str:
    lines = split_lines(text)

    def may_precede(unit: Unit) -> bool:
        is_metadata = unit.kind == "assignment" and unit.qualified.startswith("__")
        is_free = is_metadata and new.binds not in words_in(unit.of(lines))
        return is_free or unit.kind in ("docstring", "import")

    opening = list(takewhile(may_precede, outline(text)))
    while opening and opening[-1].kind == "assignment":
        opening.pop()
    head = [u for u in opening if u.kind == "import" and u.module != "__future__"]
    for unit in head:
        is_plain = unit.of(lines) == [str(Statement(unit.module, ", ".join(unit.items)))]
        if new.module and unit.module == new.module and is_plain and unit.items != ("*",):
            items = [*unit.items, new.item]
            items = sorted(items) if list(unit.items) == sorted(unit.items) else items
            lines[unit.lines.start] = str(Statement(new.module, ", ".join(items)))
            return join_lines(lines)
    keys = {unit: _order(statements_of(unit)[0]) for unit in head}
    if kin := [unit for unit in head if keys[unit][0] == _order(new)[0]]:
        earlier = [unit for unit in kin if keys[unit] <= _order(new)]
        lines.insert(earlier[-1].lines.stop if earlier else kin[0].lines.start, str(new))
    elif later := [unit for unit in head if keys[unit] > _order(new)]:
        lines.insert(later[0].lines.start, f"{new}\n")
    elif opening:
        lines.insert(opening[-1].lines.stop, f"\n{new}")
    else:
        first = outline(text)[0]
        lines.insert(with_comments(lines, first), str(new) + "\n" * (1 + first.is_definition))
    return join_lines(lines)


def with_items(lines: list[str], unit: Unit, kept: list[Statement]) -> list[str]:
    """The lines with these imports in place of a statement's."""
    modules = dict.fromkeys(statement.module for statement in kept)
    new = [
        unit.indent + str(Statement(m, ", ".join(s.item for s in kept if s.module == m)))
        for m in modules
    ]
    if new and len(unit.lines) == 1 and "#" in (old := lines[unit.lines.start]):
        new[0] += f"  #{old.partition('#')[2]}"
    return [*lines[: unit.lines.start], *new, *lines[unit.lines.stop :]]


def _order(statement: Statement) -> tuple[int, bool, str]:
    """The standard library, other packages, then relative imports; plain ones first in each."""
    module = statement.module or statement.item
    is_standard = module.split(" ")[0].partition(".")[0] in sys.stdlib_module_names
    return 2 if module.startswith(".") else int(not is_standard), bool(statement.module), module
