"""The usual injection sinks in Java."""

from ratchet_repo.syntax.base.sinks import (
    SHELL,
    VALUE,
    Matcher,
    Sinks,
    argument,
    constant,
    has,
    kinds,
    spliced_sql,
)

_RULES: dict[str, list[Matcher]] = {
    "command-injection": [
        {
            "kind": "method_invocation",
            "all": [
                has("object", {"regex": r"(?i)runtime(\(\))?$"}),
                has("name", {"regex": "^exec$"}),
                argument(1, {**VALUE, "regex": r"^[^n]|^n[^e]"}),  # Not a `new String[]`.
            ],
        },
        {
            "kind": "object_creation_expression",
            "regex": rf"^new\s+ProcessBuilder\(\s*{SHELL}",
            **argument(-1, VALUE),
        },
    ],
    "sql-injection": [
        spliced_sql({"kind": "method_invocation", "regex": r"(?s)^String\.format\(.*%s"})
    ],
    "unsafe-deserialisation": [
        {
            "kind": "object_creation_expression",
            "regex": r"^new\s+(ObjectInputStream|XMLDecoder)\(",
        }
    ],
}
SINKS = Sinks(constant(*kinds("string_literal")), _RULES)
