"""A new function that repeats one which the repository has."""

from collections.abc import AsyncIterator, Iterator
from difflib import SequenceMatcher

from ratchet.concurrency import off_loop
from ratchet.contracts.reviews import Risk
from ratchet_judge.evidence.changed import Versions, find_changed, versions_in
from ratchet_judge.evidence.protocol import Change, Result
from ratchet_repo.syntax.base.functions import Function
from ratchet_repo.syntax.base.trees import text_of
from ratchet_repo.syntax.languages import family_of

_FEWEST_WORDS = 20
_LIKENESS = 0.9
_MOST_FILES = 30  # To read, for one function.
_MOST_FUNCTIONS = 20


async def read_for_copies(change: Change, end: float) -> AsyncIterator[Result]:
    new = [one for one in await change.once(find_changed) if not one.old]
    for one in [one for one in new if one.new.kind != "closure"][:_MOST_FUNCTIONS]:
        if original := await off_loop(_original, change, one):
            place = f"{original.path}:{original.new.lines.start}"
            text = (
                f"The new {one.new.title} repeats {original.new.title}, which {place} has already"
            )
            yield Risk(kind="fit", text=text, path=one.path, line=one.new.lines.start)


def _original(change: Change, one: Versions) -> Versions | None:
    words, files = list(_words(one.new)), change.gates.graph.files
    if len(words) < _FEWEST_WORDS:
        return None
    ours = (p for p in files if family_of(p) == family_of(one.path))
    paths = [p for p in ours if change.state.has(p) and not change.gates.baseline.is_test(p)]
    paths.sort(key=lambda path: -len(files[path].references.intersection(words)))
    matcher = SequenceMatcher(None, b=words, autojunk=False)
    for other in (other for p in paths[:_MOST_FILES] for other in versions_in(change.state, p)):
        # Two classes that answer to one interface are alike for a reason.
        is_peer = other.new.kind == "method" and other.new.short_name == one.new.short_name
        if other.old and other.new.kind != "closure" and not is_peer:
            matcher.set_seq1(list(_words(other.new)))
            if matcher.quick_ratio() >= _LIKENESS and matcher.ratio() >= _LIKENESS:
                return other
    return None


def _words(function: Function) -> Iterator[str]:
    """Of its body, without comments, types, and the names of its variables."""
    pending = [function.body]
    while pending:
        node = pending.pop()
        is_note = node.type == "expression_statement" and node.children[0].type == "string"
        if is_note or "comment" in node.type or node.type in ("type", "type_annotation", ";"):
            continue
        outer = node.parent or node
        is_own = node not in (outer.child_by_field_name(n) for n in ("function", "attribute"))
        if not node.children:
            yield "_" if node.type == "identifier" and is_own else text_of(node).replace("'", '"')
        pending += reversed(node.children)
