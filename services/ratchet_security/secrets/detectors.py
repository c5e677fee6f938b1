"""detect-secrets' patterns, the keys that it lacks, and what tells a secret from a name."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from typing import Any

from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class
from detect_secrets.filters.heuristic import is_sequential_string
from detect_secrets.plugins import keyword
from detect_secrets.plugins.private_key import PrivateKeyDetector

from ratchet.redaction import KEY_SHAPES
from ratchet_repo.projects.changes import is_lock
from ratchet_security.scope import is_for_tests

_NOT_BY_SHAPE = ("Public IP (ipv4)", "Private Key")
# These also fit names and samples, so they count only outside tests, and only if they look random.
_LOOSE = ("Artifactory", "Basic Auth", "Cloudant", "IBM", "JSON Web", "SoftLayer", "Twilio")
_UNQUOTED_FILE = re.compile(
    r"(?i)(^|/)[^./]+$|\.(env(\.\w+)?|\w*rc|ya?ml|ini|cfg|conf|properties|sh)$"
)
_TOKEN = r"""(?i)(?:token|credentials?|access_?key)\w{0,20}["'\]]{0,2}\s*[:=]{1,2}\s*"""
_TOKEN_VALUE = r"([\w+/=.~-]{20,})"
_NAMED_AS_SECRET = re.compile(r"(?i)(key|pass|password|passwd|pwd|secret|token)\W{1,12}$")
_BLANK = re.compile(r"(?i)x{8}|0{12}|your[_-]")
_MADE_UP = re.compile(
    r"(?i)example|sample|dummy|fake|placeholder|change_?me|redacted|\btest|xxx|\.\.\.|\*\*\*"
    r"|^[$%<\[/.~]|[{}()\\\s]|://"
)
_WORDS = re.compile(
    r"(?:[A-Za-z][a-z]{0,14}|[A-Z]{1,15}|(?:[A-Z]?[a-z]{2,15}){1,5})\d{0,4}|\d{1,8}"
)
_KEY_BODY = re.compile(r"(?:MII[A-Za-z0-9+/]{5,}|[A-Za-z0-9+/]{20,})=*")
_KEY_LEAD = re.compile(
    r"""\A(: \S+)?([^A-Za-z0-9]|[bf]["']|[A-Z][\w-]*: .*)*+"""
)  # Quotes, fields.
_KEY_END = re.compile(r"END [A-Z2 ]*PRIVATE KEY|Private-MAC")
_LONGEST_KEY = 16_000


def secrets_in(path: str, line: str) -> Iterator[tuple[str, str]]:
    """The kind and the value of each, the surest first."""
    is_lenient = is_for_tests(path)
    for kind, pattern in _shapes():
        is_loose = kind.startswith(_LOOSE)
        for found in pattern.finditer(line) if not (is_loose and is_lenient) else ():
            value = _value_of(found, is_loose)
            is_blank = not value or _BLANK.search(value) or _is_phrase(value)
            if not is_blank and (not is_loose or _looks_random(value)):
                yield kind, value
    if not (is_lenient or is_lock(path)):
        yield from (("Hard-coded credential", value) for value in _assigned(path, line))


def private_keys_in(text: str) -> Iterator[tuple[int, tuple[str, ...]]]:
    """Where each begins, and its lines. Code that only mentions a header has none."""
    for pattern in PrivateKeyDetector.denylist:
        for header in pattern.finditer(text):
            rest = _KEY_END.split(text[header.end() : header.end() + _LONGEST_KEY], 1)[0]
            rest = rest.replace("\\n", "\n")
            first = _KEY_BODY.match(rest, len(rest) - len(_KEY_LEAD.sub("", rest)))
            if first and re.search(r"^MII|\d", first[0]):
                last = re.findall(r"[A-Za-z0-9+/]{8,}=*", rest.rstrip("-\"' \n").split("\n")[-1])
                yield header.start(), (*_KEY_BODY.findall(rest), *last)


@cache
def _shapes() -> list[tuple[str, re.Pattern[str]]]:
    ours = [(f"{name} API key", re.compile(rf"\b{shape}")) for name, shape in KEY_SHAPES.items()]
    plugins: dict[str, Any] = get_mapping_from_secret_type_to_class()
    theirs = [
        (kind, pattern)
        for kind, plugin in plugins.items()
        if kind not in _NOT_BY_SHAPE
        for pattern in getattr(plugin, "denylist", ())
    ]
    return sorted((*ours, *theirs), key=lambda shape: shape[0].startswith(_LOOSE))


def _value_of(found: re.Match[str], is_loose: bool) -> str:
    """A pattern's group is either the secret or only its prefix."""
    group = max(filter(None, found.groups()), key=len, default="")
    if group and (is_loose or len(group) > 12):
        return group.split()[0]
    line, start = found.string, found.start()
    if line[start].isalnum() and re.search(
        r"(?<!\\)[A-Za-z0-9+]$", line[max(0, start - 2) : start]
    ):
        return ""  # The middle of a hash, or of an image.
    rest = re.split(r"[^\w-]", line[found.end() :], maxsplit=1)[0] if found[0][-1] != '"' else ""
    return (found[0] + rest).strip(' \t=:"').partition(" ")[0]


def _assigned(path: str, line: str) -> Iterator[str]:
    is_unquoted = bool(_UNQUOTED_FILE.search(path))
    patterns = keyword.QUOTES_REQUIRED_DENYLIST_REGEX_TO_GROUP | {
        re.compile(_TOKEN + ("[\"']?" if is_unquoted else "[\"'`]") + _TOKEN_VALUE): 1
    }
    if is_unquoted:
        patterns = patterns | keyword.CONFIG_DENYLIST_REGEX_TO_GROUP
    plain = re.sub(r":\s*&?(?:str|string|Final(?:\[str\])?)\s*=|\s*:=", " =", line)
    for pattern, group in patterns.items():
        for found in pattern.finditer(plain):
            before = plain[: found.start(group)]
            is_quoted = before.endswith(("'", '"', "`"))
            value = found[group] if is_quoted else found[group].split()[0]
            is_named = _NAMED_AS_SECRET.search(before) or (len(value) >= 24 and _bits(value) > 4)
            if is_named and _looks_random(value):
                yield value


def _looks_random(value: str) -> bool:
    if len(value) < 8 or _MADE_UP.search(value) or _is_phrase(value) or is_sequential_string(value):
        return False
    is_mixed = re.search(r"\d", value) and re.search(r"[A-Za-z]", value)
    return _bits(value) > (2.5 if is_mixed else 4.2)


def _is_phrase(value: str) -> bool:
    words = re.split(r"[-_./:]+", value.strip("-_./:"))
    return len(words) > 1 and all(len(word) < 16 and _WORDS.fullmatch(word) for word in words)


def _bits(value: str) -> float:
    """Shannon entropy, for each character."""
    shares = [count / len(value) for count in Counter(value).values()]
    return -sum(share * math.log2(share) for share in shares)
