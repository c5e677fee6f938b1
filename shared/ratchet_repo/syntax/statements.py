"""A file as the statements that run, whatever their layout, comments and types."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise

from tree_sitter import Node

from ratchet_repo.source import split_lines
from ratchet_repo.syntax.base.running import Binding, Running
from ratchet_repo.syntax.base.trees import ancestors, descendants, lines_of, text_of
from ratchet_repo.syntax.languages import parse, syntax_of

_LISTS = re.compile(
    r"module|program|source_file|(statement_)?block|(statement|declaration)_list"
    r"|(class|constructor)_body"
)
_FUNCTION = re.compile(r"function|method|func_literal|closure|constructor_declaration")
_TEXTS = re.compile(r"string_(content|fragment)|\w*string_literal|regex_pattern|jsx_text")
_CLOSE = " )"  # A word that starts with a space is no part of the code.


@dataclass(eq=False)
class Statement:
    """Without the statements in its blocks. A string's words start with a quotation mark."""

    depth: int = 0
    branch: int = 0  # Which of its parent's blocks it is in.
    function: int = 0  # The line at which the innermost function around it starts.
    words: list[str] = field(default_factory=list)
    lines: set[int] = field(default_factory=set)  # Of its words, from 1.
    bindings: tuple[Binding, ...] = ()
    start: int = 0
    blocks: int = 0

    @property
    def key(self) -> str:
        """Two files whose statements have the same keys do the same."""
        return "\0".join([f"{self.depth} {self.branch}", *self.words])

    @property
    def line(self) -> int:
        return min(self.lines, default=1)


@lru_cache(maxsize=128)
def running_statements(path: str, text: str) -> tuple[Statement, ...]:
    """In the order of the text. In a file that does not parse, each line is one."""
    root, rules = parse(path, text), syntax_of(path).running
    if root.has_error:
        numbered = enumerate(split_lines(text), start=1)
        return tuple(Statement(words=[line], lines={n}) for n, line in numbered if line.strip())
    found: list[Statement] = []
    pending: list[tuple[Node | str, Statement]] = [(root, Statement(-1))]
    while pending:
        part, owner = pending.pop()
        if isinstance(part, str):
            owner.words.append(part)
        elif not (part.is_named and _LISTS.fullmatch(part.type)):
            pending += reversed([(inner, owner) for inner in _parts(part, owner, rules)])
        else:
            inner = [(node, _opened(node, owner, rules)) for node in part.named_children]
            owner.words.append(" {}")
            owner.blocks += 1
            found += (statement for _, statement in inner)
            pending += inner
    running = (statement for statement in found if statement.lines)
    return tuple(sorted(running, key=lambda statement: (statement.start, statement.depth)))


def _opened(node: Node, parent: Statement, rules: Running) -> Statement:
    around = next((n for n in ancestors(node) if _FUNCTION.search(n.type)), None)
    return Statement(
        depth=parent.depth + 1,
        branch=parent.blocks,
        function=around.start_point.row + 1 if around else 0,
        bindings=tuple(rules.bindings(node)),
        start=node.start_byte,
    )


def _parts(node: Node, owner: Statement, rules: Running) -> Iterator[Node | str]:
    if rules.is_inert(node) or _is_layout(node):
        return
    if (inside := rules.inside(node)) is not None:
        yield from inside
    elif _TEXTS.fullmatch(node.type) or not node.children:
        if word := _word(node):
            owner.lines.update(lines_of(node))
            yield word
    else:
        yield f" {rules.kind_of(node)}"
        yield from node.children
        yield from (*_gaps(node), _CLOSE)


def _is_layout(node: Node) -> bool:
    """The tree has the shape that brackets give. A last comma counts only in `a[b,]`."""
    if node.type != ",":
        return node.type in ("(", ")", ";")
    after = node.next_sibling
    while after and "comment" in after.type:
        after = after.next_sibling
    is_hole = bool(node.prev_sibling and node.prev_sibling.type in ("[", ","))
    is_last = after is None or after.type in (")", "]", "}")
    return is_last and not is_hole and bool(node.parent and node.parent.type != "subscript")


def _word(node: Node) -> str:
    text = text_of(node)
    if node.type == "jsx_text":
        text = re.sub(r"\s*\n\s*", " ", re.sub(r"^\s*\n\s*|\s*\n\s*$", "", text))
        return text and f'"{text}'
    if node.type == "string_start":
        return text.rstrip("\"'").lower().replace("u", "") + "'"
    return f'"{text}' if _TEXTS.fullmatch(node.type) else text


def _gaps(node: Node) -> Iterator[str]:
    """The text that a grammar gives no node, as in a format's specifier."""
    data, start = node.text or b"", node.start_byte
    edges = [start, *(e for n in node.children for e in (n.start_byte, n.end_byte)), node.end_byte]
    for left, right in list(pairwise(edges))[::2]:
        if gap := data[left - start : right - start].strip(b" \t\n\\"):
            yield gap.decode(errors="replace")


def guards_of(path: str, text: str, line: int) -> Iterator[tuple[int, int]]:
    """The branches around a line that only the platform, or how the program starts, decides.

    Each is the line of its `if`, and its own first line.
    """
    rules, row = syntax_of(path).running, line - 1
    column = len(code := split_lines(text)[row]) - len(code.lstrip())
    node = parse(path, text).named_descendant_for_point_range((row, column), (row, column))
    for branch in (node, *ancestors(node)) if node and rules.surroundings else ():
        owner = branch.parent
        if owner is None or owner.type != "if_statement" or branch.start_point == owner.start_point:
            continue
        own, main = (n.child_by_field_name("condition") for n in (branch, owner))
        condition = own if branch.type == "elif_clause" else main
        names = [text_of(n) for n in descendants(condition or owner) if "identifier" in n.type]
        asks = re.search(rf"\b({rules.surroundings})\b", text_of(condition or owner))
        known = f"{rules.surroundings}|{rules.qualifiers}"
        if branch != main and asks and all(re.fullmatch(known, name) for name in names):
            inner = (s for s in running_statements(path, text) if s.start >= branch.start_byte)
            yield owner.start_point.row + 1, next((s.line for s in inner), line)
