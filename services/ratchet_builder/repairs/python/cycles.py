"""Python modules that import one another."""

from tree_sitter import Node

from ratchet_builder.repairs.protocol import Complaint, Mend, Rule
from ratchet_builder.repairs.python.import_sources import definers
from ratchet_builder.repairs.python.imports import (
    Statement,
    absolute,
    statements_of,
    with_import,
    with_items,
)
from ratchet_builder.repairs.python.module_paths import imports_at, redirected
from ratchet_builder.repairs.python.scopes import functions_around, is_variable
from ratchet_builder.repairs.scene import Scene, Splice, identifiers, with_splices
from ratchet_builder.repairs.spelling import only
from ratchet_repo.source import indent_of, join_lines, split_lines
from ratchet_repo.syntax.base.outline import Unit
from ratchet_repo.syntax.base.trees import ancestors, text_of
from ratchet_repo.syntax.python.imports import PythonImports
from ratchet_repo.syntax.python.outline import outline

_GUARD = "if TYPE_CHECKING:"


async def _break_the_cycle(scene: Scene, complaint: Complaint) -> Mend | None:
    """Go straight to the name's home if the cycle only passes it on. Else put one import off."""
    links = imports_at(scene, complaint.error)
    start = links and scene.resolver.of(PythonImports).module_file(links[0][0], complaint.owner)
    paths = [path for path, _ in links]
    links = links[: paths.index(start) + 1] if start and start in paths else links
    links = [(path, unit) for path, unit in links if not (unit.indent or scene.is_test(path))]
    for path, unit in links[:1]:
        home = only(await definers(scene, path, complaint.word))
        is_taken_here = unit.module and complaint.word in (s.name for s in statements_of(unit))
        if home and is_taken_here and home != absolute(scene, path, unit.module):
            return await redirected(scene, path, unit, complaint.word, home)
    mends: dict[tuple[bool, int, int], Mend] = {}
    for path, unit in links:
        if not await _is_passed_on(scene, path, unit) and (text := _put_off(scene, path, unit)):
            what = f"put off the circular import of {unit.module or unit.items[0]}"
            mend = Mend(scene.written(path, text), f"{path}:{unit.lines.start + 1}: {what}")
            is_for_types = text.count(_GUARD) > scene.state.text(path).count(_GUARD)
            mends[not is_for_types, mend.state.distance(scene.state.base), len(mends)] = mend
    # Each keeps the meaning, so the choice is free: one for annotations, else the least change.
    return mends[min(mends)] if mends else None


async def _is_passed_on(scene: Scene, path: str, unit: Unit) -> bool:
    """Whether others may take the imported names from this file."""
    names, text = set(unit.names), scene.state.text(path)
    is_listed = "__all__" in text and any(f"{q}{n}{q}" in text for n in names for q in "'\"")
    return is_listed or any(
        scene.resolver.of(PythonImports).module_file(other, item.module) == path
        for other, facts in (await scene.files()).items()
        for item in facts.imports
        if names.intersection(item.names)
    )


def _put_off(scene: Scene, path: str, unit: Unit) -> str | None:
    """Into the functions that use it, and under TYPE_CHECKING for annotations.

    None if loading the module needs it, or if nothing does: then it is there for its effect.
    """
    text, splices, for_types = scene.state.text(path), list[Splice](), list[Statement]()
    is_lazy = any(u.module == "__future__" and "annotations" in u.items for u in outline(text))
    by_function: dict[Node, list[Statement]] = {}
    for statement in statements_of(unit):
        nodes = filter(is_variable, identifiers(scene.tree(path), statement.binds))
        if not (uses := [node for node in nodes if node.start_point.row not in unit.lines]):
            return None
        for node in uses:
            annotation = [part for part in ancestors(node) if part.type == "type"][-1:]
            if functions := functions_around(node):
                by_function.setdefault(functions[-1], []).append(statement)
            elif annotation and (is_lazy or not set(text_of(annotation[0])) & set('"\n')):
                for_types.append(statement)
                quoted = ((a.start_byte, a.end_byte, f'"{text_of(a)}"') for a in annotation)
                splices += () if is_lazy else quoted
            else:
                return None
    for function, needed in by_function.items():
        if not (splice := _at_the_top(text, function, unit, list(dict.fromkeys(needed)))):
            return None
        splices.append(splice)
    lines = split_lines(with_splices(text, splices))
    if lines[unit.lines.start : unit.lines.stop] != unit.of(split_lines(text)):
        return None  # A function above the import has moved it.
    return _guarded(_without(lines, unit), list(dict.fromkeys(for_types)))


def _at_the_top(text: str, function: Node, unit: Unit, needed: list[Statement]) -> Splice | None:
    body = function.child_by_field_name("body")
    code = [
        node
        for node in (body.named_children if body else ())
        if not (node.type == "expression_statement" and node.children[0].type == "string")
    ]
    margin = indent_of(split_lines(text)[code[0].start_point.row]) if code else ""
    if not code or code[0].start_point.column != len(margin):
        return None
    line = Statement(unit.module, ", ".join(statement.item for statement in needed))
    return code[0].start_byte, code[0].start_byte, f"{line}\n\n{margin}"


def _without(lines: list[str], unit: Unit) -> list[str]:
    lines, at = with_items(lines, unit, []), unit.lines.start
    if at and not lines[at - 1]:
        at -= 1
        del lines[at]
    elif not at:
        while lines and not lines[0]:
            del lines[0]
    return lines


def _guarded(lines: list[str], imports: list[Statement]) -> str:
    text = join_lines(lines)
    if not imports:
        return text
    if not any("TYPE_CHECKING" in unit.names for unit in outline(text)):
        text = with_import(text, Statement("typing", "TYPE_CHECKING"))
    lines, units = split_lines(text), outline(text)
    step = next((m.indent for unit in units for m in unit.members if m.indent), "    ")
    at = next(unit for unit in units if "TYPE_CHECKING" in unit.names).lines.stop
    for unit in units:
        if unit.lines.start >= at and unit.kind != "import":
            break
        at = max(at, unit.lines.stop)
    lines[at:at] = ["", _GUARD, *(f"{step}{statement}" for statement in imports)]
    return join_lines(lines)


CIRCULAR_IMPORT = Rule(
    ("python",),
    (
        r"cannot import name '(?P<word>\w+)' from partially initialized module '(?P<owner>[\w.]+)'",
        r"partially initialized module '(?P<owner>[\w.]+)' .*has no attribute '(?P<word>\w+)'",
        # Since 3.13, for a module in the working folder.
        r"cannot import name '(?P<word>\w+)' from '(?P<owner>[\w.]+)' \(consider renaming",
    ),
    _break_the_cycle,
)
