"""Names an error so that it is known again in another run."""

import hashlib
import json
import re

from ratchet.contracts.findings import Diagnostic

_MECHANICAL = re.compile(
    r"(\w+\.)*((Attribute|Type|Name|Import|ModuleNotFound|Reference|Syntax)Error|\w+Warning)\b"
)
_INCIDENTAL = re.compile(r"0x[0-9a-f]+|(?<![\w.])/[^\s'\"():]+")  # Addresses and absolute paths.


def fingerprint(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:24]


def gist(error: Diagnostic) -> str:
    return _INCIDENTAL.sub("…", error.message.strip().partition("\n")[0])


def exact_signature(error: Diagnostic) -> str:
    """This error, in this test or file."""
    return fingerprint(error.gate, error.rule, error.test or error.path, gist(error))


def general_signature(error: Diagnostic) -> str | None:
    """This kind of mechanical error, anywhere. A wrong answer has none: its cause is logic."""
    is_static = error.gate in ("syntax", "lint", "types") or error.rule == "compile"
    if not (is_static or _MECHANICAL.match(gist(error))):
        return None
    kind = error.rule if is_static else "raised"
    return fingerprint(kind, re.sub(r"\b\d+\b", "N", gist(error)))
