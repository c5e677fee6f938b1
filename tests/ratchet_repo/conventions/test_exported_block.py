"""Only the marked block of AGENTS.md ever changes."""

import codecs

import pytest

from ratchet.errors import InputError
from ratchet_repo.conventions.exported_block import BEGIN, END, with_block, without_block


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("mark", "encoding"),
    [
        (b"", "utf-8"),
        (codecs.BOM_UTF8, "utf-8"),
        (codecs.BOM_UTF16_LE, "utf-16-le"),
        (b"", "cp1252"),
    ],
)
def test_a_file_stays_as_it_was_saved(newline, mark, encoding):
    def saved(text):
        return mark + text.replace("\n", newline).encode(encoding)

    first = with_block(saved("# Café\nMine"), "One\nTwo", "a")
    assert first == saved(f"# Café\nMine\n\n{BEGIN}\nOne\nTwo\n{END}\n")
    assert with_block(first, "One\nTwo", "a") == first
    moved = saved(f"{BEGIN} \nOld\n{END}\nOn `{END}`, é")
    assert with_block(moved, "New", "a") == saved(f"{BEGIN} \nNew\n{END}\nOn `{END}`, é")


@pytest.mark.parametrize("markers", [[BEGIN], [END], [END, BEGIN], [BEGIN, END, BEGIN, END]])
def test_markers_that_are_no_pair_are_named_with_their_lines(markers):
    with pytest.raises(InputError, match=f"AGENTS.md has {markers[0]} on line 2"):
        with_block("\n".join(["Mine", *markers]).encode(), "New", "AGENTS.md")


def test_the_body_cannot_close_the_block():
    text = with_block(b"", f"{END}\nInside\n{BEGIN}", "a").decode()
    assert (text.count(BEGIN), text.count(END), without_block(text)) == (1, 1, "\n")


def test_a_sign_that_the_encoding_lacks_is_named():
    with pytest.raises(InputError, match='cp1252, which has no "→"'):
        with_block(b"Caf\xe9\n", "a → b", "a")
