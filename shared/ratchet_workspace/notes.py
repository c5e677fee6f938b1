"""Wording that the notes on a copy share."""

from collections.abc import Sequence

_SHOWN = 3


def some_of(paths: Sequence[str]) -> str:
    more = f" and {len(paths) - _SHOWN} more" if len(paths) > _SHOWN else ""
    return ", ".join(paths[:_SHOWN]) + more
