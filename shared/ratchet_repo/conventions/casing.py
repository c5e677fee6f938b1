"""How names are cased, and the words that they are made of."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from ratchet_repo.paths import name_of
from ratchet_repo.syntax.base.style import Casing

PLURALS = {
    "function": "functions",
    "test": "tests",
    "var": "variables",
    "value": "fields and globals",
    "type": "types",
    "const": "constants",
    "file": "files",
}
_SHAPES: dict[Casing, re.Pattern[str]] = {
    "snake_case": re.compile(r"[a-z][a-z\d_]*"),
    "camelCase": re.compile(r"[a-z][a-zA-Z\d]*"),
    "UPPER_SNAKE_CASE": re.compile(r"[A-Z][A-Z\d_]*"),
    "PascalCase": re.compile(r"[A-Z\d]{1,5}|(?=.*[a-z])[A-Z][a-zA-Z\d]*"),  # Also `URL` and `T`.
    "kebab-case": re.compile(r"[a-z][a-z\d-]*"),
}
_WORD = re.compile(r"[A-Z]{2,}s?(?![a-z])|[A-Z]?[^\W\d_A-Z]+|[A-Z]")
_COMMON_SHARE = 0.2
_FEWEST = 2


@lru_cache(maxsize=2**16)
def casings_of(name: str) -> frozenset[Casing]:
    """All that it fits: `total` fits three. Letters beyond ASCII count by their case."""
    plain = name.strip("_$").removeprefix("r#")
    if not plain.isascii():
        plain = "".join(c if c.isascii() else "A" if c.isupper() else "a" for c in plain)
    return frozenset(casing for casing, shape in _SHAPES.items() if shape.fullmatch(plain))


@lru_cache(maxsize=2**16)
def words_of(name: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in _WORD.findall(name))


@lru_cache(maxsize=2**16)
def stems_of(name: str) -> tuple[str, ...]:
    """Its words, such that a plural equals its singular."""
    singulars = (re.sub(r"(?<=..)ies$", "y", word) for word in words_of(name))
    return tuple(re.sub(r"(?<=ss|sh|ch|.x)es$|(?<=.[^siu])s$", "", word) for word in singulars)


def file_name(path: str) -> str:
    """The part of it that its author chose: empty for `__init__.py`, `[id].tsx` or `001_up.py`."""
    stem = re.sub(r"^test[_-]|[_-]test$", "", name_of(path).partition(".")[0])
    return stem if re.fullmatch(r"_?[^\W\d_][\w-]*", stem) else ""


def prevailing(tiers: Sequence[Sequence[str]], custom: Sequence[Casing]) -> tuple[Casing, ...]:
    """The first tier of names decides. Later ones, and then custom, only break its ties."""
    evidence = [Counter(map(casings_of, names)) for names in tiers if names]
    if not evidence:
        return tuple(custom)
    votes = {c: [_fitting(tier, c) for tier in evidence] for c in (*custom, *_SHAPES)}
    usual = max(votes, key=votes.__getitem__)
    if len(tied := tuple(casing for casing in custom if votes[casing] == votes[usual])) > 1:
        return tied
    # A capital may mean something, as `export` does. Two ways to join words are only a muddle.
    others = Counter({fits: count for fits, count in evidence[0].items() if usual not in fits})
    enough = max(_FEWEST, _COMMON_SHARE * evidence[0].total())
    rivals = (c for c in votes if not (c[0].islower() and usual[0].islower()))
    counts = {casing: _fitting(others, casing) for casing in rivals}
    second = max(counts, key=counts.__getitem__)
    return (usual, second) if counts[second] >= enough else (usual,)


def _fitting(names: Counter[frozenset[Casing]], casing: Casing) -> int:
    return sum(count for fits, count in names.items() if casing in fits)
