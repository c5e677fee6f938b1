"""Takes apart the arguments that a script gives a tool."""

import re
from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Options:
    """Patterns for the names of a tool's options, each without its `=value`."""

    dropped: str = ""  # Those that Ratchet decides, and that take no value.
    dropped_with_value: str = ""
    switches: str = ""  # Others that take no value, so that a file may follow them.
    lists: str = ""  # Those that take every word up to the next option.

    def kept(self, arguments: Sequence[str]) -> list[str]:
        return [word for word, _ in self._sorted(arguments)]

    def files(self, arguments: Sequence[str]) -> list[str]:
        """The words that belong to no option."""
        return [word for word, is_file in self._sorted(arguments) if is_file]

    def without_files(self, arguments: Sequence[str]) -> list[str]:
        return [word for word, is_file in self._sorted(arguments) if not is_file]

    def _sorted(self, arguments: Sequence[str]) -> list[tuple[str, bool]]:
        found, owner = [], ""
        for word in arguments:
            if word.startswith("-"):
                name = word.partition("=")[0]
                is_whole = "=" in word or word.startswith("--no-")
                is_switch = _among(name, self.dropped) or (
                    _among(name, self.switches) and not _among(name, self.dropped_with_value)
                )
                owner = "" if is_whole or is_switch else name
                if word != "--" and not _among(name, self.dropped, self.dropped_with_value):
                    found.append((word, False))
            else:
                if not _among(owner, self.dropped_with_value):
                    found.append((word, not owner))
                owner = owner if _among(owner, self.lists) else ""
        return found


def _among(name: str, *patterns: str) -> bool:
    return bool(name) and any(re.fullmatch(pattern, name) for pattern in patterns)
