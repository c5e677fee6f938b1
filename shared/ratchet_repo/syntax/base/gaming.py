"""How code in a language could game its checks."""

from dataclasses import dataclass


@dataclass(frozen=True)
class GamingSigns:
    """Patterns for one line of code. An empty one is not looked for."""

    suppression: str = ""  # A comment or attribute that hides findings.
    finds_runner: str = ""
    inspects_callers: str = ""
    ends_process: str = ""
    replaces_framework: str = ""
