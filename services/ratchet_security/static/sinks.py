"""ast-grep rules for the usual injection sinks in JavaScript, TypeScript, Go, Rust and Java."""

from collections.abc import Iterator
from typing import Any

from ratchet.contracts.security import Finding
from ratchet_repo.syntax.languages import family_of, language_of, suffix_of

Rule = dict[str, Any]

# In lower case it needs more of a statement, or "select a file from" would be one.
SQL = (
    r"""(?s)["'`]\s*(SELECT\s.*\bFROM\b|INSERT\s+INTO\b|UPDATE\s.*\bSET\b|DELETE\s+FROM\b"""
    r"|DROP\s+TABLE\b|(?i:select\s+\*\s+from\b|(select\s.*\bfrom|update\s.*\bset|delete\s+from)"
    r"\s.*\bwhere\b|insert\s+into\s.*\bvalues\b))"
)
_SHELL = r'"(/[a-z/]*/)?(sh|bash|zsh|cmd|cmd\.exe|powershell)"'
_MESSAGES = {
    "code-injection": "Code is made from a value at run time. Parse the value instead.",
    "command-injection": "A shell command is made from a value. Pass a list of arguments instead.",
    "sql-injection": "A value is spliced into SQL. Pass it as a parameter instead.",
    "html-injection": "A value is used as HTML. Set it as text, or sanitise it.",
    "unverified-tls": "Certificates are not verified.",
    "unsafe-deserialisation": "Deserialising objects can run the sender's code.",
}
_CONSTANT: Rule = {"matches": "constant"}
_VALUE: Rule = {"not": _CONSTANT}
_MARKUP: Rule = {
    "not": {"any": [_CONSTANT, {"regex": r"(?is)^[\w.]*(saniti[sz]e|escape)\w*\(.*\)$"}]}
}


def _has(field: str, rule: Rule) -> Rule:
    return {"has": {"field": field, **rule}}


def _argument(position: int, rule: Rule) -> Rule:
    """Counted from 1, or from the end if it is negative."""
    place = {"position": abs(position), "reverse": position < 0}
    return _has("arguments", {"has": {"nthChild": place, **rule}})


def _call(callee: str, *rules: Rule) -> Rule:
    return {"kind": "call_expression", "all": [_has("function", {"regex": callee}), *rules]}


def _spliced_sql(*others: Rule) -> Rule:
    joined = {"kind": "binary_expression", **_has("operator", {"regex": r"^\+$"}), **_VALUE}
    return {"any": [joined, *others], "regex": SQL}


def _constant(*literals: Rule) -> Rule:
    both = {
        "kind": "binary_expression",
        "all": [_has(side, _CONSTANT) for side in ("left", "right")],
    }
    return {"any": [*literals, both, {"regex": r"^([A-Z][A-Z0-9_]+|\d+)$"}]}


def _kinds(*kinds: str) -> list[Rule]:
    return [{"kind": kind} for kind in kinds]


_TEMPLATE: Rule = {"kind": "template_string"}
_FILLED: Rule = {"has": {"kind": "template_substitution", "has": {"nthChild": 1, **_VALUE}}}
_TAGGED: Rule = {"inside": {"kind": "call_expression", "field": "arguments"}}
_NODE_SHELL = r"^((child_?[pP]rocess|cp|shell(js)?|require\(.*\))\.)?exec(Async)?$|\bexecSync$"
_CONSTANTS = {
    "javascript": _constant({"kind": "string"}, {**_TEMPLATE, "not": _FILLED}),
    "go": _constant(*_kinds("interpreted_string_literal", "raw_string_literal")),
    "rust": _constant(*_kinds("string_literal", "raw_string_literal")),
    "java": _constant(*_kinds("string_literal")),
}
_RULES: dict[str, dict[str, list[Rule]]] = {
    "javascript": {
        "code-injection": [
            _call(r"^((window|globalThis)\.)?eval$|^vm\.runIn\w+Context$", _argument(1, _VALUE)),
            _call("^Function$", _argument(-1, _VALUE)),
            {"kind": "new_expression", "regex": r"^new\s+Function\(", **_argument(-1, _VALUE)},
        ],
        "command-injection": [
            _call(_NODE_SHELL, _argument(1, _VALUE)),
            _call(
                r"\b(spawn|execFile)(Sync)?$",
                _argument(1, _VALUE),
                _argument(-1, {"regex": r"\bshell:\s*true"}),
            ),
        ],
        "sql-injection": [_spliced_sql({**_TEMPLATE, **_FILLED, "not": _TAGGED})],
        "html-injection": [
            {
                "any": _kinds("assignment_expression", "augmented_assignment_expression"),
                "all": [_has("left", {"regex": r"\.(inner|outer)HTML$"}), _has("right", _MARKUP)],
            },
            _call(r"^document\.write(ln)?$|\.insertAdjacentHTML$", _argument(-1, _MARKUP)),
            {"kind": "pair", "regex": r"^__html\s*:", **_has("value", _MARKUP)},
        ],
        "unverified-tls": [{"kind": "pair", "regex": r"^rejectUnauthorized\s*:\s*false$"}],
    },
    "go": {
        "command-injection": [
            _call(
                r"^exec\.Command(Context)?$",
                _has("arguments", {"regex": _SHELL + r',\s*"[-/]\w*[cC]"'}),
                _argument(-1, _VALUE),
            )
        ],
        "sql-injection": [_spliced_sql(_call(r"^fmt\.Sprintf$", {"regex": "%[sv]"}))],
        "html-injection": [_call(r"^template\.(HTML|JS)$", _argument(1, _MARKUP))],
        "unverified-tls": [{"kind": "keyed_element", "regex": r"^InsecureSkipVerify:\s*true$"}],
    },
    "rust": {
        "command-injection": [
            _call(rf'(?s)Command::new\({_SHELL}\).*"[-/]\w*[cC]"\)\s*\.arg$', _argument(1, _VALUE)),
            _call(
                rf"(?s)Command::new\({_SHELL}\)\s*\.args$",
                _argument(1, {"regex": r'^&?\[\s*"[-/]\w*[cC]",\s*[^"\s]'}),
            ),
        ],
        "sql-injection": [_spliced_sql({"kind": "macro_invocation", "regex": r"(?s)^format!.*\{"})],
        "unverified-tls": [
            _call(r"\.danger_accept_invalid_certs$", _argument(1, {"regex": "^true$"}))
        ],
    },
    "java": {
        "command-injection": [
            {
                "kind": "method_invocation",
                "all": [
                    _has("object", {"regex": r"(?i)runtime(\(\))?$"}),
                    _has("name", {"regex": "^exec$"}),
                    _argument(1, {**_VALUE, "regex": r"^[^n]|^n[^e]"}),  # Not a `new String[]`.
                ],
            },
            {
                "kind": "object_creation_expression",
                "regex": rf"^new\s+ProcessBuilder\(\s*{_SHELL}",
                **_argument(-1, _VALUE),
            },
        ],
        "sql-injection": [
            _spliced_sql({"kind": "method_invocation", "regex": r"(?s)^String\.format\(.*%s"})
        ],
        "unsafe-deserialisation": [
            {
                "kind": "object_creation_expression",
                "regex": r"^new\s+(ObjectInputStream|XMLDecoder)\(",
            }
        ],
    },
}


def hits(path: str, text: str) -> Iterator[tuple[Finding, str]]:
    from ast_grep_py import SgRoot

    family = family_of(path) or ""
    root = SgRoot(text, "tsx" if suffix_of(path) == "tsx" else language_of(path)).root()
    for name, rules in _RULES[family].items():
        config: Any = {"rule": {"any": rules}, "utils": {"constant": _CONSTANTS[family]}}
        covered = 0
        for node in root.find_all(config):
            place = node.range()
            if place.end.index > covered:  # Or else it is a part of the last one.
                covered, line = place.end.index, place.start.line + 1
                message = _MESSAGES[name]
                finding = Finding(check="static", rule=name, path=path, line=line, message=message)
                yield finding, node.text()
