"""Rules for prompts, each with its scope."""

import time

from ratchet.contracts.learning import Origin, Rule
from ratchet.errors import InputError
from ratchet.redaction import redact
from ratchet.text import printable
from ratchet_learning.store import Store

_NARROWEST_FIRST = "instr('file project user org global', scope), id DESC"


async def add(store: Store, rule: Rule) -> Rule:
    """A rule that is there already is given back as it is."""
    if (rule.scope == "global") == bool(rule.owner) or (rule.scope == "file") != bool(rule.path):
        raise InputError("Every scope but global needs an owner, and only file takes a path.")
    key = rule.scope, rule.owner, rule.path, tidy(rule.text)
    same = "SELECT * FROM rules WHERE (scope, owner, path, text) = (?, ?, ?, ?)"
    if not await store.rows(same, *key):
        await store.change(
            "INSERT INTO rules (scope, owner, path, text, owner_name, learned_from, time) "
            "VALUES (?, ?, ?, ?, ?, ?, ?)",
            *(*key, rule.owner_name, rule.learned_from, rule.time or time.time()),
        )
    return Rule(**(await store.rows(same, *key))[0])


async def edit(store: Store, rule_id: int, text: str) -> Rule:
    """New words are the person's own, and have won no trial."""
    await _find(store, rule_id)
    statement = (
        "UPDATE OR REPLACE rules SET text = ?1, time = ?2, "
        "learned_from = CASE text WHEN ?1 THEN learned_from ELSE '' END WHERE id = ?3"
    )
    await store.change(statement, tidy(text), time.time(), rule_id)
    return await _find(store, rule_id)


async def remove(store: Store, rule_id: int) -> Rule:
    rule = await _find(store, rule_id)
    await store.change("DELETE FROM rules WHERE id = ?", rule_id)
    return rule


async def listed(store: Store) -> tuple[Rule, ...]:
    return tuple(Rule(**row) for row in await store.rows("SELECT * FROM rules ORDER BY id"))


async def in_scope(store: Store, origin: Origin) -> tuple[Rule, ...]:
    """A file's rules are all here. The run knows which files it is about."""
    rows = await store.rows(
        "SELECT * FROM rules WHERE (scope, owner) IN (VALUES ('file', ?1), ('project', ?1), "
        f"('user', ?2), ('org', ?3), ('global', '')) ORDER BY {_NARROWEST_FIRST}",
        *(origin.repository, origin.user, origin.organisation),
    )
    return tuple(Rule(**row) for row in rows)


async def _find(store: Store, rule_id: int) -> Rule:
    for row in await store.rows("SELECT * FROM rules WHERE id = ?", str(rule_id)):
        return Rule(**row)
    raise InputError(f"There is no rule {rule_id}. `agent rules` lists them.")


def tidy(text: str) -> str:
    if line := " ".join(printable(redact(text)).split()):
        return line
    raise InputError("The rule is empty.")
