"""A patch's review pack, as Markdown."""

import re
from collections.abc import Iterator, Sequence

from ratchet.contracts.reviews import Review, Risk, Symbol
from ratchet.text import fenced, literal

_MOST_ITEMS = 12
_CHANGES = {"added": "added", "removed": "removed", "signature": "new signature", "body": "changed"}


def sections(review: Review) -> Iterator[str]:
    symbols = [
        f"{literal(s.name)} in {literal(s.path)}: {_CHANGES[s.change]}" for s in review.symbols
    ]
    lists = {
        "Change": symbols,
        "What behaves differently": [
            literal(str(one)) + " (tested)" * one.is_tested for one in review.differences
        ],
        "Risks": [*map(_risk, review.risks)],
        "Test plan": [*map(literal, review.test_plan)],
        "To ship": [*map(literal, review.rollout)],
        "To roll back": [*map(literal, review.rollback)],
    }
    for title, items in lists.items():
        rest = [f"and {len(items) - _MOST_ITEMS} more"] * (len(items) > _MOST_ITEMS)
        if items:
            yield "\n- ".join([f"#### {title}\n", *items[:_MOST_ITEMS], *rest])
    if interfaces := [s for s in review.symbols if s.is_public and s.change != "body"]:
        yield fenced(_diagram(interfaces[:_MOST_ITEMS]), "mermaid")


def _risk(risk: Risk) -> str:
    pinned = f"\n  - A test for it: {literal(risk.test)}" * bool(risk.test)
    return f"**{risk.kind}:** {literal(risk.text)}{pinned}"


def _diagram(symbols: Sequence[Symbol]) -> str:
    """Each changed interface, under its file, with the files that used it."""
    files = dict.fromkeys(p for s in symbols for p in (s.path, *s.users[:_MOST_ITEMS]))
    ids = {path: f"f{number}" for number, path in enumerate(files)}
    lines = ["flowchart LR", *(f'{name}["{_label(path)}"]' for path, name in ids.items())]
    for number, symbol in enumerate(symbols):
        node = f's{number}(["{_label(symbol.name)}: {_CHANGES[symbol.change]}"])'
        lines.append(f"{node} --- {ids[symbol.path]}")
        lines += [f"{ids[user]} -->|uses| s{number}" for user in symbol.users[:_MOST_ITEMS]]
    return "\n".join(lines)


def _label(text: str) -> str:
    """In Mermaid's own escapes, so that a name stays text."""
    return re.sub(r"[^A-Za-z0-9./ ]", lambda sign: f"#{ord(sign[0])};", text[-80:])
