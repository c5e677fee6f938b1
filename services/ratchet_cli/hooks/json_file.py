"""Edits a JSON settings file in place. Its comments, order and layout stay as they are."""

import json
import re
from collections.abc import Callable, Sequence
from typing import Any

from tree_sitter import Node

from ratchet.errors import InputError
from ratchet_repo.syntax.base.trees import text_of
from ratchet_repo.syntax.languages import parse

Place = Sequence[str | int]


class JsonFile:
    """It is read as JavaScript, which also has the comments and last commas that agents allow."""

    def __init__(self, name: str, text: str) -> None:
        self.name = name
        self._code = f"({text}\n)".encode()

    @property
    def text(self) -> str:
        return self._code[1:-2].decode()

    def text_at(self, place: Place) -> str | None:
        return text_of(self._at(place)) or None

    def length(self, place: Place) -> int:
        return len(_items(self._at(place, "array")))

    def put(self, place: Place, value: Any) -> None:
        """Where there is nothing yet."""
        if (parent := self._at(place[:-1], "object")) is None:
            self.put(place[:-1], {place[-1]: value})
        else:
            self._insert(parent, f"{json.dumps(place[-1])}: ", value)

    def append(self, place: Place, value: Any) -> None:
        if (parent := self._at(place, "array")) is None:
            self.put(place, [value])
        else:
            self._insert(parent, "", value)

    def remove(self, place: Place, is_unwanted: Callable[[str], bool]) -> None:
        """Items or members, by their text, and then whatever that leaves empty."""
        while item := next((i for i in _items(self._at(place)) if is_unwanted(text_of(i))), None):
            holder = item.parent
            while holder and holder.named_child_count == 1 and holder.parent:
                if holder.parent.type != "pair":
                    break
                item, holder = holder.parent, holder.parent.parent
            self._cut(item)

    def _at(self, place: Place, kind: str = "") -> Node | None:
        node: Node | None = self._top()
        for depth, key in enumerate(place):
            if isinstance(key, int):
                node = _items(node)[key]
            else:
                self._require(node, "object", place[:depth])
                pairs = (_items(pair) for pair in reversed(_items(node)) if pair.type == "pair")
                node = next((value for name, value in pairs if text_of(name)[1:-1] == key), None)
        self._require(node, kind, place)
        return node

    def _top(self) -> Node:
        nodes = [root := parse("settings.js", self._code.decode())]
        for _ in ("statement", "brackets", "object"):
            nodes = [item for node in nodes for item in _items(node)]
        if not root.has_error and [node.type for node in nodes] == ["object"]:
            return nodes[0]
        try:
            cause = f"it holds {type(json.loads(self.text)).__name__}, and no object"
        except ValueError as error:
            cause = str(error)
        raise InputError(f"{self.name}: not valid JSON settings: {cause}. Mend it first.")

    def _require(self, node: Node | None, kind: str, place: Place) -> None:
        if node and kind and node.type != kind:
            where = ".".join(map(str, place))
            raise InputError(f'{self.name}: "{where}" is not an {kind}. Mend it first.')

    def _insert(self, parent: Node, lead: str, value: Any) -> None:
        items, end = _items(parent), parent.end_byte - 1
        indented = re.search(r'(?m)^[ \t]+(?=")', self.text)
        step, outer = indented[0] if indented else "  ", self._indent(parent)
        new = f"\n{lead}{json.dumps(value, indent=step)}".replace("\n", f"\n{outer}{step}")
        last = len(self._code[:end].rstrip())
        has_comma = bool(items and _comma_after(items[-1]))
        closing = "" if items or b"\n" in self._code[last:end] else f"\n{outer}"
        self._splice(last, last, new + "," * has_comma + closing)
        if items and not has_comma:
            self._splice(items[-1].end_byte, items[-1].end_byte, ",")

    def _cut(self, item: Node) -> None:
        """With its comma, and the space before it unless that ends a comment."""
        earlier = [other for other in _items(item.parent) if other.end_byte < item.end_byte]
        comma = _comma_after(item) or (_comma_after(earlier[-1]) if earlier else None)
        is_after_comment = item.prev_sibling is not None and item.prev_sibling.type == "comment"
        start = len(self._code[: item.start_byte].rstrip())
        if is_after_comment and not re.match(rb"[ \t,]*\n", self._code[item.end_byte :]):
            start = item.start_byte
        for span in sorted([(start, item.end_byte), *([comma.byte_range] if comma else [])])[::-1]:
            self._splice(*span, "")

    def _splice(self, start: int, end: int, new: str) -> None:
        self._code = self._code[:start] + new.encode() + self._code[end:]

    def _indent(self, node: Node) -> str:
        line = self._code[: node.start_byte].rpartition(b"\n")[2]
        return line[: len(line) - len(line.lstrip())].decode()


def _items(node: Node | None) -> list[Node]:
    return [child for child in node.named_children if child.type != "comment"] if node else []


def _comma_after(item: Node) -> Node | None:
    node = item.next_sibling
    while node and node.type == "comment":
        node = node.next_sibling
    return node if node and node.type == "," else None
