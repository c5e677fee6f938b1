"""A stored model that gains or loses a column, in a patch that brings no migration."""

import re
from collections.abc import AsyncIterator

from ratchet.contracts.reviews import Risk
from ratchet.text import listed
from ratchet_judge.evidence.protocol import Change, Result, doubt_about
from ratchet_repo.syntax.languages import family_of

_MIGRATION = re.compile(r"(^|/)(migrations?|migrate|alembic|drizzle)/(.*/)?\w*\d[^/]*(/|\.\w+$)")
# Django and SQLAlchemy, then TypeORM and its like.
_COLUMN = re.compile(
    r"^\s+(\w+)\b[^=\n]*= *(?:models\.(?:\w+Field|ForeignKey)|(?:\w+\.)?(?:Column|mapped_column))\("
    r"|@\w*Column\((?:[^@;]*?)\)\s+(?:public |readonly )*(\w+)[?!]?:",
    re.M,
)
_PRISMA_FIELD = re.compile(
    r"^\s+(\w+) +(?:String|Boolean|Int|BigInt|Float|Decimal|DateTime|Json|Bytes)\b", re.M
)


async def read_models(change: Change, end: float) -> AsyncIterator[Result]:
    state = change.state
    if any(map(_MIGRATION.search, state.changes)) or not any(map(_MIGRATION.search, state.paths)):
        return
    paths = [path for path in state.changes if not change.gates.baseline.is_test(path)]
    old, new = ({c: p for p in paths for c in _columns(p, s.text(p))} for s in (state.base, state))
    if others := sorted(old.keys() ^ new.keys()):
        path = (old | new)[others[0]]
        text = f"{path} adds or drops the column {listed(others)}, and there is no new migration"
        yield (risk := Risk(kind="schema", text=text, path=path))
        yield doubt_about(risk, "a migration is missing", "Add the migration.")


def _columns(path: str, text: str) -> list[str]:
    if path.endswith(".prisma"):
        return _PRISMA_FIELD.findall(text)
    return ["".join(found) for found in _COLUMN.findall(text)] if family_of(path) else []
