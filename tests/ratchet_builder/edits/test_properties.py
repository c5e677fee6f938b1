"""Seeded property tests of the edit applier."""

import difflib
from contextlib import suppress
from pathlib import Path

from hypothesis import given, seed, settings
from hypothesis import strategies as st

from ratchet_builder.edits.apply import Setting, apply_reply
from ratchet_builder.edits.forms import BadReply, GaveUp
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.source import Source

SETTINGS = settings(max_examples=250, deadline=None, database=None)


def holding(files):
    return Snapshot(Path("/nonexistent"), frozenset(), files)


@seed(1)
@SETTINGS
@given(st.binary(max_size=200) | st.text("ab\r\n\f\u2028é", max_size=30).map(str.encode))
def test_writing_back_the_same_text_changes_no_byte(data):
    source = Source.decode(data)
    assert (b"\0" in data) if source is None else source.encode(source.text) == data


@seed(2)
@SETTINGS
@given(
    data=st.data(),
    count=st.integers(1, 6),
    indent=st.sampled_from(["    ", "  ", "\t"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "latin-1"]),
    form=st.sampled_from(["function", "whole", "search", "diff"]),
)
def test_a_one_line_edit_in_any_form_changes_only_that_line(data, count, indent, encoding, form):
    def function(n, step, value):
        return [
            f"def f{n}(x):",
            f"{step}if x == 'é{n}':",
            f"{step * 2}return {value}",
            f"{step}x{n} = 0",
        ]

    def module(step, values):
        return [line for n, value in enumerate(values) for line in (*function(n, step, value), "")][
            :-1
        ]

    target = data.draw(st.integers(0, count - 1))
    old = [100 + n for n in range(count)]
    new = [999 if n == target else value for n, value in enumerate(old)]
    ends = [data.draw(st.sampled_from(["\n", "\r\n"])) for _ in module(indent, old)]

    def on_disk(values):
        return "".join(map(str.__add__, module(indent, values), ends)).encode(encoding)

    step = "    " if indent == "\t" or form != "whole" else indent
    before, after = function(target, step, old[target]), function(target, step, 999)
    reply = {
        "function": ["m.py", "```", *after, "```"],
        "whole": ["m.py", "```", *module(step, new), "```"],
        "search": ["m.py", "<<<<<<< SEARCH", *before, "=======", *after, ">>>>>>> REPLACE"],
        "diff": difflib.unified_diff(before, after, "a/m.py", "b/m.py", lineterm=""),
    }[form]
    state = apply_reply(holding({"m.py": on_disk(old)}), "\n".join(reply), Setting())
    assert state.changes == {"m.py": on_disk(new)}


FRAGMENTS = [
    *("m.py", "n.md", "../x.py", ".git/x.py", "```", "```python", "", "...", "# rest unchanged"),
    *("<<<<<<< SEARCH", "=======", ">>>>>>> REPLACE", "--- a/m.py", "+++ b/m.py", "@@ -1 +1 @@"),
    *("-def f():", "+x = 1", "def f():", "    return 2", "class K:", "    def m(self): pass"),
    *("import os", "@x", '"""', "[", '{"files": [{"path": 1}]}', '[{"op": [], "path": "m.py"}]'),
]
MODULE = b"def f():\n    return 1\n\n\nclass K:\n    def m(self):\n        return f()\n"


@seed(3)
@settings(SETTINGS, max_examples=1500)
@given(st.sampled_from(["", "m.py\n```\n"]), st.lists(st.sampled_from(FRAGMENTS), max_size=10))
def test_any_reply_is_applied_inside_the_repository_or_refused(opening, lines):
    before = holding({"m.py": MODULE})
    with suppress(BadReply, GaveUp):
        after = apply_reply(before, opening + "\n".join(lines) + "\n```" * bool(opening), Setting())
        assert not any(path.startswith(("..", ".git", "/")) for path in after.changes)
        assert not any(b"rest unchanged" in (data or b"") for data in after.changes.values())
    assert before.changes == {"m.py": MODULE}
