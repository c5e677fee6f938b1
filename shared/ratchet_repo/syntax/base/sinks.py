"""The parts from which ast-grep rules for the usual injection sinks are made."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

Matcher = dict[str, Any]

# In lower case it needs more of a statement, or "select a file from" would be one.
SQL = (
    r"""(?s)["'`]\s*(SELECT\s.*\bFROM\b|INSERT\s+INTO\b|UPDATE\s.*\bSET\b|DELETE\s+FROM\b"""
    r"|DROP\s+TABLE\b|(?i:select\s+\*\s+from\b|(select\s.*\bfrom|update\s.*\bset|delete\s+from)"
    r"\s.*\bwhere\b|insert\s+into\s.*\bvalues\b))"
)
SHELL = r'"(/[a-z/]*/)?(sh|bash|zsh|cmd|cmd\.exe|powershell)"'
_CONSTANT: Matcher = {"matches": "constant"}
VALUE: Matcher = {"not": _CONSTANT}
MARKUP: Matcher = {
    "not": {"any": [_CONSTANT, {"regex": r"(?is)^[\w.]*(saniti[sz]e|escape)\w*\(.*\)$"}]}
}


@dataclass(frozen=True)
class Sinks:
    """The places in one language where a value could become code, a command or a query."""

    constant: Matcher = field(default_factory=dict)  # Matches what no user can have chosen.
    rules: Mapping[str, list[Matcher]] = field(default_factory=dict)  # By the finding's name.


def has(field: str, rule: Matcher) -> Matcher:
    return {"has": {"field": field, **rule}}


def argument(position: int, rule: Matcher) -> Matcher:
    """Counted from 1, or from the end if it is negative."""
    place = {"position": abs(position), "reverse": position < 0}
    return has("arguments", {"has": {"nthChild": place, **rule}})


def call(callee: str, *rules: Matcher) -> Matcher:
    return {"kind": "call_expression", "all": [has("function", {"regex": callee}), *rules]}


def spliced_sql(*others: Matcher) -> Matcher:
    joined = {"kind": "binary_expression", **has("operator", {"regex": r"^\+$"}), **VALUE}
    return {"any": [joined, *others], "regex": SQL}


def constant(*literals: Matcher) -> Matcher:
    both = {
        "kind": "binary_expression",
        "all": [has(side, _CONSTANT) for side in ("left", "right")],
    }
    return {"any": [*literals, both, {"regex": r"^([A-Z][A-Z0-9_]+|\d+)$"}]}


def kinds(*kinds: str) -> list[Matcher]:
    return [{"kind": kind} for kind in kinds]
