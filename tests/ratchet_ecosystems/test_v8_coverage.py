"""V8's counts, as lines of the source."""

from ratchet_ecosystems.node.coverage import v8
from ratchet_ecosystems.node.coverage.source_maps import segments


def counted(*stretches):
    ranges = [{"startOffset": a, "endOffset": b, "count": count} for a, b, count in stretches]
    return [{"functionName": "", "ranges": ranges}]


def test_a_line_ran_if_its_first_word_did():
    code = "f('🙂🙂🙂🙂');\nif (a) {\n  b();\n}\n\nc();"
    start = v8.length_of(code[: code.index("{")])
    functions = counted((0, v8.length_of(code), 1), (start, start + len("{\n  b();\n}"), 0))
    assert dict(v8.plain_lines(functions, code)) == {1: True, 2: True, 3: False, 4: False, 6: True}


def test_mappings_count_from_the_segment_before():
    assert list(segments("AAAA,gBCgBE;;A,CDfF")) == [
        (0, 0, 0, 0, 0),
        (0, 16, 1, 16, 2),
        (2, 1, 0, 1, 0),
    ]


def test_one_generated_line_can_hold_source_lines_that_ran_and_that_did_not():
    functions = counted((0, 12, 1), (4, 8, 0))
    found = v8.mapped_lines(functions, [12], "AAAA,IACA,IACA")
    assert list(found) == [(0, 1, True), (0, 2, False), (0, 3, True)]
