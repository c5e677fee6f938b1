"""Migrations that lose data, or break the code that is still running, need the card's consent."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ratchet.contracts.card import Card
from ratchet.contracts.findings import Diagnostic
from ratchet_gates.schemas import prisma, sql
from ratchet_gates.schemas.data_model import consented, is_migration
from ratchet_gates.schemas.problems import entity_key, problem, squashed
from ratchet_repo.snapshot import Snapshot

_WAY_BACK = re.compile(
    r"(?ims)(^\s*--\s*(\+goose |\+migrate |migrate:)?down\b|^def downgrade"
    r"|exports\.down\b|function down\b|async down\b).*"
)
_ROLLBACK_FILE = re.compile(r"(^|[/._-])(down|rollback|undo)\.sql$|(^|/)U\d[^/]*__")
_NAME = r"""(?:\S+\.)?["`\[]?(\w+)["`\]]?"""
_IF = r"(?:IF (?:NOT )?EXISTS |ONLY )*"
_OF_A_TABLE = {
    "drops": rf"DROP (?:TABLE|SCHEMA|DATABASE) {_IF}{_NAME}",
    "empties": rf"(?:TRUNCATE (?:TABLE )?|DELETE FROM (?=\S+$)){_NAME}",
    "renames": rf"(?:RENAME TABLE |ALTER TABLE {_IF}(?=\S+ RENAME TO )){_NAME}",
}
_OTHER_PARTS = r"(?!(?:CONSTRAINT|INDEX|KEY|PRIMARY|FOREIGN|DEFAULT|NOT|CHECK|UNIQUE|TO)\b)"
_OF_A_COLUMN = {
    "drops": rf"DROP (?:COLUMN )?{_IF}{_OTHER_PARTS}{_NAME}",
    "renames": rf"RENAME (?:COLUMN )?{_OTHER_PARTS}{_NAME}",
    "changes": rf"(?:(?:MODIFY|CHANGE) (?:COLUMN )?"
    rf"|ALTER (?:COLUMN )?(?=\S+ (?:SET DATA )?TYPE )){_NAME}",
    "requires, with no default,": rf"ADD (?:COLUMN )?{_IF}{_OTHER_PARTS}{_NAME}"
    r"(?!.*(?:DEFAULT|SERIAL|GENERATED|AUTO_?INCREMENT)).*NOT NULL",
}
_QUOTED = r"""\s*(?:\w+=)?["'](\w+)["']"""
_IN_CODE = re.compile(
    rf"(?:drop_column|RemoveField|RenameField)\({_QUOTED},{_QUOTED}"
    rf"|(?:drop_table|rename_table|DeleteModel|RenameModel|dropTable\w*)\({_QUOTED}"
    rf"|(?:drop|rename)Column\({_QUOTED}(?:,{_QUOTED})?"
)


class _Loss(NamedTuple):
    verb: str
    table: str
    column: str = ""


def is_rollback(path: str) -> bool:
    return bool(_ROLLBACK_FILE.search(path))


def has_way_back(migration: str) -> bool:
    return bool(_WAY_BACK.search(migration))


def destructive_changes(
    card: Card, state: Snapshot, changed: Sequence[str]
) -> Iterator[Diagnostic]:
    found = [
        (path, line, loss)
        for path in changed
        for old in [{loss for _, loss in _losses(state.base, path)}]
        for line, loss in _losses(state, path)
        if loss not in old
    ]
    allowed = consented(card)
    for path, line, loss in (*found, *_lost_in_prisma(state, changed)):
        key, column = entity_key(loss.table), squashed(loss.column)
        if not any(name == column and key in (entity, "") for entity, name in allowed):
            what = ".".join(filter(None, loss[1:]))
            field = "dropFields or changeFields" if loss.column else "dropEntities"
            advice = "Expand and backfill now, and contract in a later card"
            message = f"it {loss.verb} {what}. {advice}, or consent under dataModel's {field}"
            yield problem("destructive", message, path, line)


def _losses(snapshot: Snapshot, path: str) -> Iterator[tuple[int, _Loss]]:
    if path.endswith(".sql") and not is_rollback(path):
        found = list(sql.statements(_WAY_BACK.sub("", snapshot.text(path))))
        script = ";".join(statement for _, statement in found)
        # A table that the same file creates holds nothing of the user's yet, or is being rebuilt.
        made = re.findall(rf"CREATE (?:TEMP\w* )?TABLE {_IF}{_NAME}", script, re.I)
        for line, statement in found:
            losses = _in_sql(statement)
            yield from ((line, x) for x in losses if x.table not in made or x.verb == "drops")
    elif is_migration(path):
        text = _WAY_BACK.sub("", snapshot.text(path))
        for call in _IN_CODE.finditer(text):
            names = [name for name in call.groups() if name]
            is_bare_column = "Column" in call[0] and (len(names) == 1 or "rename" in call[0])
            verb = "renames" if "rename" in call[0].lower() else "drops"
            loss = _Loss(verb, "", names[0]) if is_bare_column else _Loss(verb, *names)
            yield text.count("\n", 0, call.start()) + 1, loss


def _in_sql(statement: str) -> Iterator[_Loss]:
    for verb, pattern in _OF_A_TABLE.items():
        if found := re.match(pattern, statement, re.I):
            yield _Loss(verb, found[1])
    if altered := re.match(rf"ALTER TABLE {_IF}{_NAME} (.*)", statement, re.I):
        for action in re.sub(r"\([^()]*\)", "", altered[2]).split(","):
            for verb, pattern in _OF_A_COLUMN.items():
                if found := re.match(pattern, action.strip(), re.I):
                    yield _Loss(verb, altered[1], found[1])


def _lost_in_prisma(state: Snapshot, changed: Sequence[str]) -> Iterator[tuple[str, int, _Loss]]:
    now = {block.name: block for block in prisma.models(state, changed)}
    before = prisma.models(state.base, changed)
    relations = (
        {block.name for block in prisma.models(state.base, state.base.paths)} if before else ()
    )
    for block in before:
        if block.name not in now:
            yield block.path, block.line, _Loss("drops", block.name)
            continue
        kept = {name: kind for _, name, kind in now[block.name].fields}
        for line, name, kind in block.fields:
            if kept.get(name) != kind and kind not in relations:
                yield (
                    block.path,
                    line,
                    _Loss("changes" if name in kept else "drops", block.name, name),
                )
