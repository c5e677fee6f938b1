"""What JavaScript, TypeScript, Go and Rust have in common: punctuation, and members' names."""

from collections.abc import Iterator

from tree_sitter import Node

from ratchet_builder.repairs.protocol import Complaint, Mend, Rule
from ratchet_builder.repairs.scene import Scene, identifiers
from ratchet_builder.repairs.spelling import near, respell
from ratchet_repo.syntax.base.trees import text_of
from ratchet_repo.syntax.languages import family_of, first_fault

_MEMBERS = ("field_identifier", "property_identifier")


async def _missing_punctuation(scene: Scene, complaint: Complaint) -> Mend | None:
    """The parser's own recovery, where all that it had to assume is a bracket or a separator."""
    for path in dict.fromkeys(place.path for place in scene.places(complaint.error)):
        missing = list(_missing(scene.tree(path)))
        if missing and all(node.type in (")", "]", "}", ";", ",") for node in missing):
            state = scene.spliced(path, ((n.start_byte, n.start_byte, n.type) for n in missing))
            if not first_fault(path, state.text(path)):
                what = " ".join(node.type for node in missing)
                place = f"{path}:{missing[0].start_point.row + 1}"
                return Mend(state, f"{place}: added {what}", needs_green=True)
    return None


def _missing(node: Node) -> Iterator[Node]:
    if node.is_missing:
        yield node
    for child in node.children:
        if child.has_error:
            yield from _missing(child)


async def _unknown_member(scene: Scene, complaint: Complaint) -> Mend | None:
    """The compiler's hint, or else a member that the repository has."""
    if not (uses := scene.uses(complaint.error, complaint.word)):
        return None
    known = {complaint.hint}
    if not complaint.hint:
        known = {
            text_of(node)
            for path, facts in (await scene.files()).items()
            if family_of(path) == family_of(uses.path) and near(complaint.word, facts.references)
            for node in identifiers(scene.tree(path))
            if node.type in _MEMBERS or text_of(node) in facts.definitions
        }
    return await respell(scene, complaint.word, uses, known)


MISSING_PUNCTUATION = Rule(
    ("javascript", "go", "rust"),
    (r"^syntax: |SyntaxError|PARSE_ERROR|syntax error|missing ','|expected `;`|unclosed delim",),
    _missing_punctuation,
)
UNKNOWN_MEMBER = Rule(
    ("javascript", "go"),
    (
        r"(?:Property|member named|properties, but) '(?P<word>[\w$]+)'.*"
        r" Did you mean (?:to write )?'(?P<hint>[\w$]+)'",
        r"TypeError: \S*?\.(?P<word>[\w$]+) is not a function",
        r"has no field or method (?P<word>\w+)(?:, but does have (?:\w+ )?(?P<hint>\w+))?",
        r"unknown field (?P<word>\w+) in struct literal",
        r"undefined: \w+\.(?P<word>\w+)(?: \(but have (?P<hint>\w+))?",
    ),
    _unknown_member,
)
