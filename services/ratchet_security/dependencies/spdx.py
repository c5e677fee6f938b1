"""Reads what a package says of its licence as an SPDX expression, and tests it against a list."""

import re
from collections.abc import Collection, Iterable
from functools import cache
from typing import Any

from license_expression import ExpressionError, get_spdx_licensing

from ratchet.errors import InputError, did_you_mean

_CLOSED = "LicenseRef-Proprietary"
_GNU = r"(gnu )?{} ?v?{}( 0)?( only)?"
_GENERAL = "general public"
# Matched against lower-case words, without punctuation or words such as "the" and "license".
_SPELLINGS = {
    "MIT": r"mit|expat|mit x11|.*permission is hereby granted free of charge to any person.*",
    "Apache-2.0": r"(apache|asl) ?v?(2( 0)?)?( january 2004 .*)?",
    "BSD-2-Clause": r"bsd 2( clause)?( simplified)?|2 clause bsd|simplified bsd|freebsd",
    "BSD-3-Clause": r"bsd( 3( clause)?( new or revised)?)?|(3 clause|new|modified|revised) bsd",
    "ISC": r"iscl?",
    "MPL-2.0": r"(mpl|mozilla public) ?v?2( 0)?",
    "PSF-2.0": r"psfl?|python foundation",
    "Unlicense": r"unlicense|public domain",
    "CC0-1.0": r"cc0( 1 0)?( universal.*)?",
    "BSL-1.0": r"boost( 1 0)?",
    "Zlib": r"zlib( libpng)?",
    "HPND": r"historical permission notice and disclaimer",
    "EPL-2.0": r"(epl|eclipse public) ?v?2( 0)?",
    "SSPL-1.0": r"(sspl|server side public)( v?1( 0)?)?",
    "BUSL-1.1": r"(busl|business source)( 1 1)?",
    "AGPL-3.0-only": _GNU.format(f"(agpl|affero gpl|affero {_GENERAL})", "3?"),
    "LGPL-2.1-only": _GNU.format(f"(lgpl|(library or )?lesser {_GENERAL})", "(2( 1)?)?"),
    "LGPL-3.0-only": _GNU.format(f"(lgpl|lesser {_GENERAL})", "3"),
    "GPL-2.0-only": _GNU.format(f"(gpl|{_GENERAL})", "2") + "( june 1991 .*)?",
    "GPL-3.0-only": _GNU.format(f"(gpl|{_GENERAL})", "3?") + "( 29 june 2007 .*)?",
    _CLOSED: r"unlicensed|(other )?proprietary.*|commercial|all rights reserved",
}
_FILLER = re.compile(r"\b(the|licen[cs]e|software|version|osi approved)\b")
_SHORT_FORM = re.compile(r"\(([A-Z]{2}[\w.+ -]{0,10}|Unlicense)\)")
_LATER = re.compile(r"(?i)\+|\bor[ -](any )?later\b")


def expression_in(text: str) -> Any | None:
    """None if it cannot be understood."""
    if (exact := _parsed(text)) is not None:
        return exact
    if whole := _spelt(text):
        return _parsed(whole)
    parts = re.split(r"(?i)\s+(or(?!\s+later)|and)\s+|\s*[/,|]\s*", text.strip("() ")[:300])
    names = [
        str(_parsed(part) or _spelt(part) or _parsed(part.rstrip("+")) or "") for part in parts[::2]
    ]
    words = [(word or "or").upper() for word in parts[1::2]]
    joined = " ".join(f"{name} {word}" for name, word in zip(names, (*words, ""), strict=True))
    return _parsed(joined) if all(names) else None


def allow_list(entries: Iterable[str]) -> set[str]:
    allowed = set()
    for entry in entries:
        if (found := expression_in(entry)) is None:
            hint = did_you_mean(entry, _licensing().known_symbols)
            raise InputError(f'allowed_licenses: "{entry}" is not an SPDX licence.{hint}')
        allowed |= {str(symbol) for symbol in found.get_symbols()}
    return allowed


def is_allowed(expression: Any, allowed: Collection[str]) -> bool:
    if expression.isliteral:
        # An exception only grants more, and "or later" may be taken at the version that it names.
        plain = str(expression).partition(" WITH ")[0]
        return any(name in allowed for name in (str(expression), plain, _only(plain)))
    combine = any if isinstance(expression, _licensing().OR) else all
    return combine(is_allowed(part, allowed) for part in expression.args)


def _only(name: str) -> str:
    return name.replace("-or-later", "-only")


def _parsed(text: str) -> Any | None:
    try:
        expression = _licensing().parse(text[:1000])
    except (ExpressionError, IndexError, TypeError, AssertionError):
        return None
    unknown = _licensing().unknown_license_keys(expression) if expression is not None else ()
    return expression if all(key.startswith("LicenseRef-") for key in unknown) else None


def _spelt(text: str) -> str | None:
    plain = _LATER.sub(" ", _SHORT_FORM.sub(" ", text[:1000])).lower()
    words = " ".join(_FILLER.sub(" ", re.sub(r"[^a-z0-9]+", " ", plain)).split())
    name = next((name for name, form in _SPELLINGS.items() if re.fullmatch(form, words)), None)
    return name.replace("-only", "-or-later") if name and _LATER.search(text[:100]) else name


@cache
def _licensing() -> Any:
    return get_spdx_licensing()
