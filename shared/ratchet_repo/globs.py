"""Globs as people type them: with braces, and several on one line."""

import re
from collections.abc import Iterator
from itertools import islice

_BRACES = re.compile(r"\{([^{}]*,[^{}]*)\}")
_BETWEEN = re.compile(r"(?:\s*[,;]\s*|\s+(?=\S*[*/]))(?![^{}]*\})")
_MOST_READINGS = 256


def readings(typed: str) -> list[str]:
    """With the text as it is, since a file's name may hold any of these signs."""
    has_spaces_only = not re.search("[,;]", typed)
    is_one = has_spaces_only and not all(re.search(r"\*|/$", word) for word in typed.split())
    parts = [typed] if is_one else filter(None, _BETWEEN.split(typed))
    expanded = (glob for part in parts for glob in _expanded(part.removeprefix("./")))
    return list(dict.fromkeys([typed, *islice(expanded, _MOST_READINGS)]))


def _expanded(glob: str) -> Iterator[str]:
    if (group := _BRACES.search(glob)) is None:
        yield glob
        return
    for choice in group[1].split(","):
        yield from _expanded(glob[: group.start()] + choice.strip() + glob[group.end() :])
