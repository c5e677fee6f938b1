"""How closely a patch follows the brief. It ranks passing patches, and decides no verdict."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ratchet.text import counted, printable
from ratchet_repo.conventions.casing import PLURALS, casings_of, file_name, stems_of
from ratchet_repo.conventions.layers import layer_of
from ratchet_repo.conventions.model import Brief
from ratchet_repo.conventions.new_names import facts_of, new_names, written_files
from ratchet_repo.graph.facts import Facts
from ratchet_repo.graph.resolve import Resolver
from ratchet_repo.projects.file_roles import is_test
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.base.imports import Import
from ratchet_repo.syntax.base.style import Casing
from ratchet_repo.syntax.languages import language_of, syntax_of
from ratchet_repo.syntax.names import Name

_LINES_PER_FAULT = 10
_MOST_REMARKS = 5  # Of each kind.


class Fit(NamedTuple):
    """How closely a patch follows the brief, and where it does not."""

    score: float  # From 0 to 1.
    remarks: tuple[str, ...] = ()


def convention_score(brief: Brief, state: Snapshot, reformatted_lines: int = 0) -> Fit:
    """Faults are counted, not taken as a share, so that more code cannot water them down."""
    names, files = new_names(brief, state), written_files(brief, state)
    added = [path for path in files if not state.base.has(path)]
    parts = [
        (0.4, [remark for path, name in names for remark in _miscased(brief, path, name)]),
        (0.2, [remark for path, name in names for remark in _misworded(brief, path, name)]),
        (0.2, list(_upward_imports(brief, state, files))),
        (0.1, [remark for path in added for remark in _misnamed(brief, path)]),
    ]
    faults = [(weight, float(len(found))) for weight, found in parts]
    faults.append((0.1, reformatted_lines / _LINES_PER_FAULT))
    remarks = [printable(remark) for _, found in parts for remark in found[:_MOST_REMARKS]]
    if reformatted_lines:
        remarks.append(f"The formatter had to change {counted(reformatted_lines, 'line')}.")
    return Fit(round(sum(weight / (1 + count) for weight, count in faults), 3), tuple(remarks))


def _expected(brief: Brief, path: str, role: str) -> Sequence[Casing]:
    casings = brief.casing.get(language_of(path), syntax_of(path).style.casings)
    if role == "value":
        return list(dict.fromkeys((*casings["var"], *casings["const"], *casings["type"])))
    return casings.get(role, casings["function"])


def _miscased(brief: Brief, path: str, name: Name) -> Iterator[str]:
    expected = _expected(brief, path, name.role)
    has_parts = name.role == "test" and syntax_of(path).style.test_names_have_parts
    text = name.text.partition("_")[0] if has_parts else name.text
    if casings_of(text).isdisjoint(expected):
        rule = f"{PLURALS[name.role]} are {' or '.join(expected)}"
        yield f"{path}:{name.line}: `{name.text}` is out of place: {rule}."


def _misworded(brief: Brief, path: str, name: Name) -> Iterator[str]:
    def says(phrase: str) -> bool:
        return f" {' '.join(stems_of(phrase))} " in f" {' '.join(stems_of(name.text))} "

    for term, aliases in brief.aliases.items():
        if (alias := next(filter(says, aliases), None)) and not says(term):
            yield f'{path}:{name.line}: `{name.text}` says "{alias}" for the usual "{term}".'


def _misnamed(brief: Brief, path: str) -> Iterator[str]:
    expected = _expected(brief, path, "file")
    if (name := file_name(path)) and casings_of(name).isdisjoint(expected):
        yield f"{path}: its name is out of place: files are {' or '.join(expected)}."


def _upward_imports(brief: Brief, state: Snapshot, files: dict[str, Facts]) -> Iterator[str]:
    resolver = Resolver(state)

    def reached(path: str, imports: Sequence[Import]) -> dict[str, int]:
        """The line at which each file is imported."""
        return {t: item.line for item in imports for t in resolver.targets(path, item) or ()}

    for path, facts in files.items():
        ours, before = layer_of(brief.layers, path), facts_of(state.base, path).imports
        is_same = [item[:2] for item in before] == [item[:2] for item in facts.imports]
        if ours and not is_same and not is_test(state, path):
            old, now = reached(path, before), reached(path, facts.imports)
            layers = {layer_of(brief.layers, t): line for t, line in now.items() if t not in old}
            for theirs, line in layers.items():
                if ours in brief.layers_below.get(theirs or "", ()):
                    yield f"{path}:{line}: it imports {theirs}, which is a layer above {ours}."
