"""The usual injection sinks in JavaScript and TypeScript."""

from ratchet_repo.syntax.base.sinks import (
    MARKUP,
    VALUE,
    Matcher,
    Sinks,
    argument,
    call,
    constant,
    has,
    kinds,
    spliced_sql,
)

_TEMPLATE: Matcher = {"kind": "template_string"}
_FILLED: Matcher = {"has": {"kind": "template_substitution", "has": {"nthChild": 1, **VALUE}}}
_TAGGED: Matcher = {"inside": {"kind": "call_expression", "field": "arguments"}}
_NODE_SHELL = r"^((child_?[pP]rocess|cp|shell(js)?|require\(.*\))\.)?exec(Async)?$|\bexecSync$"
_RULES: dict[str, list[Matcher]] = {
    "code-injection": [
        call(r"^((window|globalThis)\.)?eval$|^vm\.runIn\w+Context$", argument(1, VALUE)),
        call("^Function$", argument(-1, VALUE)),
        {"kind": "new_expression", "regex": r"^new\s+Function\(", **argument(-1, VALUE)},
    ],
    "command-injection": [
        call(_NODE_SHELL, argument(1, VALUE)),
        call(
            r"\b(spawn|execFile)(Sync)?$",
            argument(1, VALUE),
            argument(-1, {"regex": r"\bshell:\s*true"}),
        ),
    ],
    "sql-injection": [spliced_sql({**_TEMPLATE, **_FILLED, "not": _TAGGED})],
    "html-injection": [
        {
            "any": kinds("assignment_expression", "augmented_assignment_expression"),
            "all": [has("left", {"regex": r"\.(inner|outer)HTML$"}), has("right", MARKUP)],
        },
        call(r"^document\.write(ln)?$|\.insertAdjacentHTML$", argument(-1, MARKUP)),
        {"kind": "pair", "regex": r"^__html\s*:", **has("value", MARKUP)},
    ],
    "unverified-tls": [{"kind": "pair", "regex": r"^rejectUnauthorized\s*:\s*false$"}],
}
SINKS = Sinks(constant({"kind": "string"}, {**_TEMPLATE, "not": _FILLED}), _RULES)
