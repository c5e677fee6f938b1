"""Turns V8's counts, which are for stretches of a script, into lines."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import Any

from ratchet_ecosystems.node.coverage.source_maps import segments

Functions = Sequence[dict[str, Any]]


def length_of(text: str) -> int:
    """V8 counts UTF-16 units."""
    return len(text.encode("utf-16-le", errors="surrogatepass")) // 2


def line_lengths(code: str) -> list[int]:
    return [length_of(line) for line in code.split("\n")]


def script_length(functions: Functions) -> int | None:
    """None unless the script's top level is among them."""
    first = functions[0]
    whole = first["ranges"][0]
    return None if first["functionName"] or whole["startOffset"] else int(whole["endOffset"])


def plain_lines(functions: Functions, code: str) -> Iterator[tuple[int, bool]]:
    """For code that ran as it is written: each line, from 1, and whether its first word ran."""
    starts = _starts(line_lengths(code))
    ran = _ran(functions, starts[-1])
    for number, line in enumerate(code.split("\n")):
        if line.strip():
            yield number + 1, bool(ran[starts[number] + len(line) - len(line.lstrip())])


def mapped_lines(
    functions: Functions, lengths: Sequence[int], mappings: str
) -> Iterator[tuple[int, int, bool]]:
    """Likewise for generated code, each after the number of its source in the map."""
    starts = _starts(lengths)
    ran = _ran(functions, starts[-1])
    firsts: dict[tuple[int, int], tuple[int, int]] = {}
    for segment in segments(mappings):
        if segment.line < len(lengths) and segment.column < lengths[segment.line]:
            key = segment.source, segment.source_line + 1
            place = segment.source_column, starts[segment.line] + segment.column
            firsts[key] = min(place, firsts.get(key, place))
    return ((source, line, bool(ran[at])) for (source, line), (_, at) in firsts.items())


def _starts(lengths: Iterable[int]) -> list[int]:
    return list(accumulate((length + 1 for length in lengths), initial=0))


def _ran(functions: Functions, size: int) -> bytearray:
    """A byte for each character. The innermost stretch around it decides."""
    ran = bytearray(size)
    stretches = [stretch for function in functions for stretch in function["ranges"]]
    for stretch in sorted(stretches, key=lambda s: (s["startOffset"], -s["endOffset"])):
        start, end = max(stretch["startOffset"], 0), min(stretch["endOffset"], size)
        ran[start:end] = (b"\1" if stretch["count"] else b"\0") * (end - start)
    return ran
