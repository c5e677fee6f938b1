"""A file's functions, and the bugs that show in it, whatever its language."""

from collections.abc import Iterator
from functools import lru_cache

from ratchet_repo.syntax.base.bugs import Bug
from ratchet_repo.syntax.base.functions import Function
from ratchet_repo.syntax.languages import family_of, parse, syntax_of


@lru_cache(maxsize=128)
def functions_of(path: str, text: str) -> dict[str, Function]:
    """By name, in the order of the text, with those that are inside others."""
    found = syntax_of(path).functions.found_in(parse(path, text)) if family_of(path) else []
    return {function.name: function for function in found}


def bugs_in(path: str, text: str) -> Iterator[Bug]:
    return syntax_of(path).bugs(parse(path, text), list(functions_of(path, text).values()))
