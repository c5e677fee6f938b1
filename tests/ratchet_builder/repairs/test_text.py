"""What patchers work out from text alone."""

import pytest

from ratchet.errors import InputError
from ratchet.settings.load import load_settings
from ratchet_builder.repairs.python.imports import Statement, with_import
from ratchet_builder.repairs.python.syntax import mended
from ratchet_builder.repairs.spelling import is_slip

CODE = """import os
from typing import Any, Final

SIZES = {
    "small": (1, 2),
    "large": (3, 4),
}


def total(items, start=0) -> int:  # Adds them up: all of them.
    result = max(start, 0)
    for item in items:
        if item == "stop" and result:
            break
        elif item in SIZES:
            result += sum(SIZES[item])
        else:
            print("unknown", item)
    names = sorted(
        items,
        key=len,
    )
    return result + len(names)
"""


@pytest.mark.parametrize(
    "edits",
    [
        ("-> int:", "-> int"),
        ("else:", "else"),
        ("in items:", "in items;"),
        ("start, 0)", "start, 0"),
        ("start=0)", "start=0"),
        ("[item])", "[item)"),
        ("[item])", "[item]"),
        ("(1, 2),", "(1, 2,"),
        ("(3, 4),\n}", "(3, 4),"),
        ("key=len,\n    )", "key=len,"),
        ("len(names)", "len(names))"),
        ('"stop" and result', '"stop" && result'),
        ('item == "', 'item = "'),
        ("elif", "else if"),
        ("return", "retrun"),
        ("import os", "improt os"),
        ("else:", "esle:"),
        ("item in items", "item ni items"),
        ("        items,", "        items"),
        ("Any, Final", "Any Final"),
        ("    result = max", "     result = max"),
        ("    for item", "   for item"),
        ("    return", "   return"),
        ("            break", "        break"),
        ("            break", "\t\t\tbreak"),
        ('"unknown"', "\u201cunknown\u201d"),
        ("import os", "```python\nimport os"),
        ("-> int:", "-> int", "else:", "else", "return", "retrun"),
    ],
    ids=str,
)
def test_a_syntax_slip_is_undone_exactly(edits):
    text = CODE
    for old, new in zip(edits[::2], edits[1::2], strict=True):
        assert old in text
        text = text.replace(old, new, 1)
    assert [reading.text for reading in mended(text)[-1:]] == [CODE]


def test_a_string_is_closed_before_the_punctuation_that_the_line_needs():
    assert mended('print(len("text))\n')[-1].text == 'print(len("text"))\n'


@pytest.mark.parametrize(
    "text",
    [
        "big = len(items > 2\n",
        "x = a +\n",
        "x = a b\n",
        "if a:\n    b()\n  c()\n",
        'print("Hello, world)\n',
        '"""' + "\\d" * 60 + "\n",
        "def f():\n",
        "\0",
    ],
)
def test_a_slip_with_no_one_reading_is_left_alone(text):
    assert mended(text) == []


@pytest.mark.parametrize(
    ("word", "meant"),
    [("reslut", "result"), ("totl", "total"), ("itemss", "items"), ("maxSize", "max_size")],
)
def test_one_letter_or_the_casing_is_a_slip(word, meant):
    assert is_slip(word, meant)


@pytest.mark.parametrize(
    ("word", "other"),
    [
        *(("get_size", "set_size"), ("sha1", "sha2"), ("encode", "decode"), ("min", "max")),
        *(("lstrip", "rstrip"), ("a", "b"), ("same", "same")),
    ],
)
def test_a_name_with_another_meaning_is_no_slip(word, other):
    assert not is_slip(word, other)


@pytest.mark.parametrize(
    ("before", "new", "after"),
    [
        ("import os\nimport sys\n", ("", "re"), "import os\nimport re\nimport sys\n"),
        ("from a import b, d\n", ("a", "c"), "from a import b, c, d\n"),
        ("from .a import b\n", ("", "re"), "import re\n\nfrom .a import b\n"),
        ("import re\n", (".a", "b"), "import re\n\nfrom .a import b\n"),
        ('"""Doc."""\n\nx = 1\n', ("", "re"), '"""Doc."""\n\nimport re\n\nx = 1\n'),
        ("x = re.A\nimport os\n", ("", "re"), "import re\n\nx = re.A\nimport os\n"),
        (
            "from __future__ import annotations\n\nx = 1\n",
            ("", "re"),
            "from __future__ import annotations\n\nimport re\n\nx = 1\n",
        ),
    ],
)
def test_an_import_goes_among_its_kind(before, new, after):
    assert with_import(before, Statement(*new)) == after


@pytest.mark.parametrize(
    ("table", "problem"),
    [
        ('run = "x"', '"patchers.mine.when" is required'),
        ('when = "("\nrun = "x"', "not a regular expression"),
        ('when = "x"\npattern = "f()"', 'either "pattern" and "rewrite", or "run"'),
        ('when = "x"\npattern = "f()"\nrewrite = ""\nrun = "x"', "either"),
        ('when = "x"\nrun = "x"\npaths = "!"', "is not a glob"),
        ('when = "x"\nrun = "x"\ncommand = "y"', '"patchers.mine.command" is not a known key'),
    ],
)
def test_a_mistaken_patcher_in_the_settings_is_refused_by_cause(table, problem):
    with pytest.raises(InputError, match=problem):
        load_settings({}, f"[patchers.mine]\n{table}\n".encode())
