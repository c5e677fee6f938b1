"""rustfmt and clippy."""

import json
from collections.abc import Iterator

from ratchet.contracts.findings import Diagnostic
from ratchet_ecosystems.base.checker import Call, Checker, unformatted


def _clippy(call: Call) -> list[str]:
    options = ("--workspace", "--tests", "--message-format=json")
    return ["cargo", "clippy", *options, f"--target-dir={call.cache}"]


def compiler_messages(output: str) -> Iterator[Diagnostic]:
    seen = set()  # A library is compiled once for itself and once for its tests.
    for line in output.splitlines():
        message = json.loads(line).get("message") if line.startswith("{") else None
        span = next((s for s in message["spans"] if s["is_primary"]), None) if message else None
        if not (message and span and message["level"] in ("warning", "error")):
            continue
        while span["expansion"]:
            span = span["expansion"]["span"]
        code = (message["code"] or {}).get("code", "")
        is_lint = code and not code[1:].isdigit()
        key = span["file_name"], span["byte_start"], message["message"]
        if key not in seen and (is_lint or message["level"] == "error"):
            seen.add(key)
            yield Diagnostic(
                gate="lint" if is_lint else "types",
                rule=code if is_lint else "compile",
                message=message["message"],
                path=span["file_name"],
                line=span["line_start"],
            )


RUSTFMT = Checker(
    "rustfmt",
    "format",
    "rustfmt",
    lambda _: ("cargo", "fmt", "--all", "--check", "--", "--files-with-diff"),
    unformatted(r"^(.+\.rs)$"),
    reformat=lambda _: ("cargo", "fmt", "--all", "--"),
)
CLIPPY = Checker("clippy", "lint", "clippy", _clippy, compiler_messages)
