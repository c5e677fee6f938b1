"""Finds the injection sinks that a file's language describes, with ast-grep."""

from collections.abc import Iterator
from typing import Any

from ratchet.contracts.security import Finding
from ratchet_repo.syntax.languages import dialect_of, syntax_of

_MESSAGES = {
    "code-injection": "Code is made from a value at run time. Parse the value instead.",
    "command-injection": "A shell command is made from a value. Pass a list of arguments instead.",
    "sql-injection": "A value is spliced into SQL. Pass it as a parameter instead.",
    "html-injection": "A value is used as HTML. Set it as text, or sanitise it.",
    "unverified-tls": "Certificates are not verified.",
    "unsafe-deserialisation": "Deserialising objects can run the sender's code.",
}


def hits(path: str, text: str) -> Iterator[tuple[Finding, str]]:
    from ast_grep_py import SgRoot

    sinks, root = syntax_of(path).sinks, SgRoot(text, dialect_of(path)).root()
    for name, rules in sinks.rules.items():
        config: Any = {"rule": {"any": rules}, "utils": {"constant": sinks.constant}}
        covered = 0
        for node in root.find_all(config):
            place = node.range()
            if place.end.index > covered:  # Or else it is a part of the last one.
                covered, line = place.end.index, place.start.line + 1
                message = _MESSAGES[name]
                finding = Finding(check="static", rule=name, path=path, line=line, message=message)
                yield finding, node.text()
