"""bandit, on the functions that a change touches. It is given no `nosec` comments to obey."""

import io
import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from tree_sitter import Node

from ratchet.contracts.security import Finding
from ratchet_repo.source import hunks, split_lines
from ratchet_repo.syntax.base.sinks import SQL
from ratchet_repo.syntax.base.trees import lines_of, text_of
from ratchet_repo.syntax.languages import parse

_IMPORTS = ("import_statement", "import_from_statement")
# bandit's tests of medium severity and above look at nothing else.
_OF_INTEREST = (
    *_IMPORTS,
    "call",
    "string",
    "default_parameter",
    "typed_default_parameter",
    "ERROR",
)
# Honest code does these every day: an address, /tmp, no timeout, urlopen, XML, a model's revision.
_ONLY_WARNINGS = re.compile(r"B(104|108|113|31[03-9]|615)")
_SPLICED_SQL = "B608"


def hits(path: str, text: str, other: str) -> Iterator[tuple[Finding, str]]:
    """`other` is the file on the other side of the change."""
    lines, root = split_lines(text), parse(path, text)
    touched = {
        number + 1
        for _, new in hunks(split_lines(other), lines)
        for number in new or (new.start - 1, new.start)  # A deletion touches its neighbours.
    }
    nodes = list(_touching(root, touched))
    is_plain = all(line.isascii() for number, line in enumerate(lines, 1) if number in touched)
    if is_plain and not any(map(_is_of_interest, nodes)):
        return  # Loading bandit takes longer than a small test suite does.
    if any(node.type in _IMPORTS for node in nodes):  # Any name may now mean something else.
        touched = set(range(1, len(lines) + 1))
    for issue in _issues(_excerpt(root, text, touched)):
        code = "\n".join(lines[min(issue.linerange) - 1 : max(issue.linerange)])
        is_prose = issue.test_id == _SPLICED_SQL and not re.search(SQL, code)
        if issue.severity != "LOW" and not is_prose:
            finding = Finding(
                check="static",
                rule=issue.test_id,
                level="warning" if _ONLY_WARNINGS.fullmatch(issue.test_id) else "error",
                path=path,
                line=issue.lineno,
                message=" ".join(issue.text.split()),
            )
            yield finding, code


def _is_of_interest(node: Node) -> bool:
    is_spliced = node.type == "binary_operator" and re.search("[\"']", text_of(node))
    return node.type in _OF_INTEREST or bool(is_spliced)


def _touching(root: Node, touched: set[int]) -> Iterator[Node]:
    pending = [root]
    while pending:
        node = pending.pop()
        if not touched.isdisjoint(lines_of(node)):
            yield node
            pending += node.named_children


def _excerpt(root: Node, text: str, touched: set[int]) -> str:
    """The same lines, without untouched functions or the type syntax of later Pythons."""
    data, pending, cuts = text.encode(), [root], []
    while pending:
        node = pending.pop()
        if node.type == "function_definition" and touched.isdisjoint(lines_of(node)):
            cuts.append((node, b"def _(): pass"))
        elif node.type == "type_alias_statement" and re.match(r"type\s+\w", text_of(node)):
            cuts.append((node, b"pass"))
        elif node.type == "type_parameter" and node.parent and "definition" in node.parent.type:
            cuts.append((node, b""))
        else:
            pending += node.named_children
    for node, stub in sorted(cuts, key=lambda cut: -cut[0].start_byte):
        breaks = (b"\n" if stub else b"\\\n") * (node.end_point.row - node.start_point.row)
        data = data[: node.start_byte] + stub + breaks + data[node.end_byte :]
    return data.decode()


def _issues(code: str) -> list[Any]:
    from bandit.core import meta_ast, metrics, node_visitor

    name, counts = "/module.py", metrics.Metrics()
    counts.begin(name)
    file, tree = io.BytesIO(code.encode()), meta_ast.BanditMetaAst()
    visitor = node_visitor.BanditNodeVisitor(name, file, tree, _tests(), False, {}, counts)
    visitor.process(code)
    return list(visitor.tester.results)


@cache
def _tests() -> Any:
    from bandit.core import config, test_set

    return test_set.BanditTestSet(config.BanditConfig())
