"""The usual injection sinks in Go."""

from ratchet_repo.syntax.base.sinks import (
    MARKUP,
    SHELL,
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

_RULES: dict[str, list[Matcher]] = {
    "command-injection": [
        call(
            r"^exec\.Command(Context)?$",
            has("arguments", {"regex": SHELL + r',\s*"[-/]\w*[cC]"'}),
            argument(-1, VALUE),
        )
    ],
    "sql-injection": [spliced_sql(call(r"^fmt\.Sprintf$", {"regex": "%[sv]"}))],
    "html-injection": [call(r"^template\.(HTML|JS)$", argument(1, MARKUP))],
    "unverified-tls": [{"kind": "keyed_element", "regex": r"^InsecureSkipVerify:\s*true$"}],
}
SINKS = Sinks(constant(*kinds("interpreted_string_literal", "raw_string_literal")), _RULES)
