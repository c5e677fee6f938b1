"""A recipe as a person types it in the checkout, without the sandbox and the report options."""

import posixpath
import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class ByHand:
    """Lines of shell, for the package's folder."""

    install: Sequence[str] = ()  # None unless Ratchet itself has installed.
    tools: Mapping[str, Sequence[str]] = field(default_factory=dict)  # By runner and checker.
    step: Callable[[str], str] = str  # For a line that expects the project's programs on PATH.
    variables: Mapping[str, str] = field(default_factory=dict)


def way_to(place: str, start: str) -> str:
    return posixpath.relpath(f"/{place}", f"/{start}")


def typed_in(place: str, start: str, line: str) -> str:
    """It leaves the shell where it was."""
    return line if place == start else f"(cd {shlex.quote(way_to(place, start))} && {line})"
