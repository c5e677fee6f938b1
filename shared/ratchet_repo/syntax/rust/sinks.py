"""The usual injection sinks in Rust."""

from ratchet_repo.syntax.base.sinks import (
    SHELL,
    VALUE,
    Matcher,
    Sinks,
    argument,
    call,
    constant,
    kinds,
    spliced_sql,
)

_RULES: dict[str, list[Matcher]] = {
    "command-injection": [
        call(rf'(?s)Command::new\({SHELL}\).*"[-/]\w*[cC]"\)\s*\.arg$', argument(1, VALUE)),
        call(
            rf"(?s)Command::new\({SHELL}\)\s*\.args$",
            argument(1, {"regex": r'^&?\[\s*"[-/]\w*[cC]",\s*[^"\s]'}),
        ),
    ],
    "sql-injection": [spliced_sql({"kind": "macro_invocation", "regex": r"(?s)^format!.*\{"})],
    "unverified-tls": [call(r"\.danger_accept_invalid_certs$", argument(1, {"regex": "^true$"}))],
}
SINKS = Sinks(constant(*kinds("string_literal", "raw_string_literal")), _RULES)
