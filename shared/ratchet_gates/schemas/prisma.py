"""Prisma schemas. Prisma's own validator downloads engines, so this reads the structure itself."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from ratchet.contracts.findings import Diagnostic
from ratchet_gates.schemas.problems import problem
from ratchet_repo.snapshot import Snapshot

_SCALARS = "String Boolean Int BigInt Float Decimal DateTime Json Bytes Unsupported".split()
_OPENING = re.compile(r"(model|view|type|enum|datasource|generator) +(\w+) *\{( *\})?")
_FIELD = re.compile(r"(\w+) +(\w+)(\(.*?\))?(\?|\[\])?( +@.*)?")
_STRING_OR_COMMENT = re.compile(r'"(?:\\.|[^"\\\n])*"|//[^\n]*|/\*.*?\*/', re.S)


@dataclass
class Block:
    """One top-level block of a Prisma schema, such as a model or an enum."""

    kind: str
    name: str
    path: str
    line: int
    lines: list[tuple[int, str]] = field(default_factory=list)

    @property
    def fields(self) -> list[tuple[int, str, str]]:
        """Line, name and type."""
        found = ((number, _FIELD.fullmatch(text)) for number, text in self.lines)
        return [(number, match[1], match[2]) for number, match in found if match]


def documents(paths: Sequence[str]) -> list[str]:
    return [path for path in paths if path.endswith(".prisma")]


def touched(state: Snapshot, changed: Sequence[str]) -> list[str]:
    return documents(sorted({*state.paths, *changed})) if documents(changed) else []


def models(snapshot: Snapshot, paths: Sequence[str]) -> list[Block]:
    found = (item for path in documents(paths) for item in _read(snapshot, path))
    return [item for item in found if isinstance(item, Block) and item.kind == "model"]


def problems(snapshot: Snapshot, paths: Sequence[str]) -> Iterator[Diagnostic]:
    items = [item for path in paths for item in _read(snapshot, path)]
    yield from (item for item in items if isinstance(item, Diagnostic))
    blocks = [item for item in items if isinstance(item, Block)]
    types = {*_SCALARS, *(block.name for block in blocks)}
    defined = Counter((block.path, block.name) for block in blocks)
    for block in blocks:
        found = list(_in_block(block, types)) if block.kind in ("model", "view", "type") else []
        found += [(block.line, "is defined twice")] if defined[block.path, block.name] > 1 else []
        for line, message in found:
            yield problem("prisma", f"{block.name} {message}", block.path, line)


def _in_block(block: Block, types: set[str]) -> Iterator[tuple[int, str]]:
    names = [name for _, name, _ in block.fields]
    for line, name, kind in block.fields:
        if kind not in types:
            yield line, f'has a field of the unknown type "{kind}"'
        if names.count(name) > 1:
            yield line, f'has the field "{name}" twice'
    for line, text in block.lines:
        if not (text.startswith("@@") or _FIELD.fullmatch(text)):
            yield line, f"has a line that is no field: {text}"
        for listed in re.findall(r"(?:fields: *|@@\w+\()\[(.*?)\]", text):
            for name in set(re.findall(r"\w+", re.sub(r"\(.*?\)|\.\w+", "", listed))) - set(names):
                yield line, f'names the field "{name}", which it does not have'
    has_key = any(re.search(r"@(id|unique|@ignore)\b", text) for _, text in block.lines)
    if block.kind == "model" and not has_key:
        yield block.line, "needs an @id or @unique field"


def _read(snapshot: Snapshot, path: str) -> Iterator[Block | Diagnostic]:
    def blank(found: re.Match[str]) -> str:
        return '""' if found[0].startswith('"') else "\n" * found[0].count("\n")

    block = None
    for number, line in enumerate(
        _STRING_OR_COMMENT.sub(blank, snapshot.text(path)).split("\n"), 1
    ):
        text = " ".join(line.split())
        if opening := _OPENING.fullmatch(text):
            if block:
                yield problem("prisma", f"{block.name} is not closed", path, block.line)
            block = Block(opening[1], opening[2], path, number)
            yield block
            block = None if opening[3] else block
        elif block and text == "}":
            block = None
        elif block and text:
            is_continued = block.lines and block.lines[-1][1].count("(") > block.lines[-1][1].count(
                ")"
            )
            start, lead = block.lines.pop() if is_continued else (number, "")
            block.lines.append((start, f"{lead} {text}".strip()))
        elif text:
            yield problem("prisma", f"this is outside any block: {text}", path, number)
    if block:
        yield problem("prisma", f"{block.name} is not closed", path, block.line)
