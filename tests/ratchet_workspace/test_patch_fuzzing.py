"""Any text that is given as a patch, or as a model's tool calls, is read or clearly refused."""

from contextlib import suppress

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from ratchet.errors import InputError
from ratchet.models.messages import ToolSpec
from ratchet.models.text_calls import calls_in
from ratchet_workspace.patch_text import readings, steps_in

pytestmark = pytest.mark.real(component="fuzzing")
SETTINGS = settings(max_examples=1500, deadline=None, database=None)
LINES = [
    *(b"diff --git a/a b/a", b"diff --git ", b'diff --git "a/\\303" "b/\\x"', b"rename from a"),
    *(
        b"--- a/a",
        b"+++ b/a",
        b"--- /dev/null",
        b"+++ ",
        b'+++ "',
        b"rename to ",
        b"new file mode 1",
    ),
    *(b"@@ -1 +1 @@", b"@@ -0,0 +1,9 @@", b"@@", b"@@ -99999999999999999999 +1 @@", b"```", b"---"),
    *(b"+new", b"-old", b" same", b"", b"\\ No newline", b"GIT binary patch", b"literal 3"),
    *(b"From " + b"a" * 40, b"-- ", b"\xff\xfe", b"\x1b[31m--- a/a", b"\r", b"\0"),
]
FRAGMENTS = [
    *(
        "<tool_call>",
        "</tool_call>",
        "```json\n",
        "```",
        "\n",
        "{",
        "}",
        "[",
        "]",
        ",",
        '"',
        "null",
    ),
    *('{"name": "edit"', '{"name": 1', ', "arguments": ', '"{}"', '{"path": "a"}', "[" * 2000),
    *('{"function": ', "<function=edit>", "<parameter=path>", "\ud800"),
]


@seed(1)
@SETTINGS
@given(st.lists(st.sampled_from(LINES), max_size=12).map(b"\n".join))
def test_a_patch_gives_steps_for_git_or_is_refused(patch):
    for reading in readings(patch):
        with suppress(InputError):
            assert all(step.data for step in steps_in(reading, ["a"]))


@seed(1)
@SETTINGS
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=10).map("".join))
def test_a_reply_gives_calls_or_stays_text(reply):
    text, calls = calls_in(reply, [ToolSpec("edit", "", {})])
    assert all(call.name for call in calls) and (calls or text.strip() == reply.strip())
