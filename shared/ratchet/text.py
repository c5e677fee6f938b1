"""Text as people save it, and text cut to size."""

import codecs
import hashlib
import re
from collections.abc import Sequence
from pathlib import Path

from ratchet.errors import InputError

# UTF-32 comes first: its little-endian mark begins with UTF-16's.
BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_CONTROL = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def decode_saved(data: bytes, origin: str) -> str:
    """Decode a hand-written file, whatever its editor did, to text with LF line ends."""
    for mark, encoding in BYTE_ORDER_MARKS:
        if data.startswith(mark):
            data, encodings = data.removeprefix(mark), [encoding]
            break
    else:
        wide = "utf-16-be" if data.startswith(b"\0") else "utf-16-le"
        encodings = [wide] if b"\0" in data[:2] else ["utf-8", "cp1252"]
    for encoding in encodings:
        try:
            text = data.decode(encoding)
        except UnicodeDecodeError:
            continue
        return re.sub(r"\r+\n|\r", "\n", text.lstrip("\ufeff").rstrip("\x1a\0"))
    raise InputError(f"{origin}: this is not text in a known encoding. Save it as UTF-8.")


def read_saved(path: Path, origin: str) -> str:
    try:
        return decode_saved(path.read_bytes(), origin)
    except OSError as error:
        raise InputError(f"{origin}: cannot be read: {error.strerror}.") from error


def unpasted(text: str) -> str:
    """Undo what pasting from a page or a chat leaves: no-break spaces, and an outer fence."""
    fence = re.fullmatch(r"(\s*)```\w*(\n.*\n)```\s*", text, re.S)
    return (fence[1] + fence[2] if fence else text).replace("\xa0", " ")


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def tail(text: str, lines: int = 12) -> str:
    return "\n".join(clip(line, 300) for line in text.strip().splitlines()[-lines:])


def printable(text: str) -> str:
    """Drop what a terminal would obey, and what UTF-8 cannot carry."""
    return _CONTROL.sub("", text).encode(errors="replace").decode()


def fenced(text: str, language: str = "") -> str:
    """A Markdown code block that nothing in the text can close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall(r"`+", text))])
    return f"{fence}{language}\n{text.rstrip(chr(10))}\n{fence}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(names: Sequence[str], most: int = 3) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(clip(name, 120) for name in names[:most]) + more


def literal(text: str) -> str:
    """One line that Markdown shows as it is: no markup, link, mention or reference."""
    text = clip(" ".join(text.split()), 300)
    if not re.search(r"[`*_\[\]<>&@#\\~|$!]|://|www\.|^\W|^\d+[.)]", text):
        return text
    ticks = "`" * (1 + max(map(len, re.findall(r"`+", text)), default=0))
    return f"{ticks} {text} {ticks}"


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()
