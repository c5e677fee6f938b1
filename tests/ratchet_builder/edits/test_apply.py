import json
import os

import pytest

from ratchet_builder.edits.apply import Setting, apply_reply
from ratchet_builder.edits.forms import BadReply, GaveUp
from ratchet_repo.snapshot import Snapshot
from tests.support.repository import BUGGY, FIX, block

FIXED = BUGGY.replace("a - b", "a + b")
SHAPES = '''"""Shapes."""

import math


class Circle:
    """Round."""

    sides = 0

    def area(self):
        """In square units."""
        return math.pi * self.r

    @property
    def size(self):
        return self.r

    @size.setter
    def size(self, value):
        self.r = value


class Square:
    def area(self):
        return self.w

    def edge(self):
        return 4


def unit():
    return Circle()
'''


def search(path, old, new):
    return f"{path}\n<<<<<<< SEARCH\n{old}\n=======\n{new}\n>>>>>>> REPLACE\n"


@pytest.fixture
def edit(repo):
    """Apply a reply to these files, and give back the files that changed."""

    def apply(files, reply, **setting):
        repo.write(files)
        links = [path.name for path in repo.path.iterdir() if path.is_symlink()]
        state = Snapshot(repo.path, frozenset([*files, *links]))
        changes = apply_reply(state, reply, Setting(**setting)).changes
        is_text = all(isinstance(content, str) for content in files.values())
        return {p: data.decode() if is_text and data else data for p, data in changes.items()}

    return apply


SEARCH = search("calc.py", "    return a - b", "    return a + b")
DIFF = "--- a/calc.py\n+++ b/calc.py\n@@ -70,9 +3,1 @@\n def add(a, b):\n-    return a - b\n+    return a + b\n"
FUNCTION = "def add(a, b):\n    return a + b\n"
FORMS = {
    "whole file": block("calc.py", FIXED),
    "function": FIX,
    "dashed markers": SEARCH.replace("<<<<<<<", "-------").replace(">>>>>>>", "+++++++"),
    "begin patch, fenced": "```diff\n*** Begin Patch\n*** Update File: calc.py\n@@\n-    return a - b\n+    return a + b\n*** End Patch\n```",
    "function with chatter": f"Here is the fix for `calc.py`:\n\n```python\n{FUNCTION}```\nDone.",
    "function without a path": f"```\n{FUNCTION}```",
    "function with a demonstration": block("calc.py", FUNCTION + "\nx = add(1, 2)\nprint(x)\n"),
    "function, then a shell block": FIX + "Run:\n```\npytest\n```\n",
    "decorated path": f"### **`calc.py`**\n~~~py\n{FUNCTION}~~~\n",
    "path after the fence": f"```python:calc.py\n{FUNCTION}```\n",
    "path inside the fence": f"```python\n# calc.py\n{FUNCTION}```\n",
    "CRLF reply": FIX.replace("\n", "\r\n"),
    "search": SEARCH,
    "fenced search": "calc.py\n```python\n" + SEARCH.partition("\n")[2] + "```\n",
    "search with the path in the fence": f"```\n{SEARCH}```\n",
    "search for part of a line": search("calc.py", "a - b", "a + b"),
    "search without indentation": search("calc.py", "return a - b", "return a + b"),
    "diff with wrong numbers": DIFF,
    "fenced diff": f"```diff\ndiff --git a/calc.py b/calc.py\nindex 1..2 100644\n{DIFF}```",
    "JSON files": json.dumps({"files": [{"path": "calc.py", "content": FIXED}], "notes": "n"}),
    "fenced JSON": f"```json\n{json.dumps({'files': [{'path': 'calc.py', 'content': FUNCTION}]})}\n```",
    "edit operation": json.dumps(
        [{"op": "edit", "path": "calc.py", "search": "a - b", "replace": "a + b"}]
    ),
    "splice operation": json.dumps(
        [{"op": "splice", "path": "calc.py", "start": 2, "end": 2, "content": "    return a + b"}]
    ),
    "placeholder": block("calc.py", FUNCTION + "\n# ... rest unchanged ...\n"),
    "worded placeholder": block("calc.py", FUNCTION + "\n# rest of the file stays the same\n"),
    "elided body": block("calc.py", FUNCTION + "\n\ndef double(a):\n    ...\n"),
    "remark for a body": block("calc.py", FUNCTION + "\n\ndef double(a):\n    # unchanged\n"),
    "sample path": block("path/to/calc.py", FUNCTION),
    "invented folder": block("src/calc.py", FUNCTION),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_reply_gives_the_same_file(edit, form):
    assert edit({"calc.py": BUGGY}, FORMS[form]) == {"calc.py": FIXED}


@pytest.mark.parametrize("form", ["whole file", "function", "search", "diff with wrong numbers"])
@pytest.mark.parametrize(
    "before",
    [
        BUGGY.replace("\n", "\r\n").encode(),
        BUGGY.replace("\n", "\r\n", 2).encode(),
        BUGGY.encode("utf-8-sig"),
        BUGGY.rstrip().encode(),
        BUGGY.replace("    ", "\t").encode(),
    ],
    ids=["crlf", "mixed", "bom", "no final newline", "tabs"],
)
def test_untouched_bytes_stay_and_new_lines_follow_the_file(edit, form, before):
    assert edit({"calc.py": before}, FORMS[form]) == {"calc.py": before.replace(b"-", b"+")}


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16", "utf-8-sig"])
def test_line_one_changes_in_the_files_own_encoding(edit, encoding):
    changed = edit({"a.log": "un\ncafé\n".encode(encoding)}, search("a.log", "un", "thé"))
    assert changed == {"a.log": "thé\ncafé\n".encode(encoding)}


def test_a_character_that_the_encoding_lacks_is_refused(edit):
    with pytest.raises(BadReply, match="cannot be written in"):
        edit({"a.txt": "café\n".encode("latin-1")}, search("a.txt", "café", "café ☕"))


def test_a_binary_file_is_refused_by_name(edit):
    with pytest.raises(BadReply, match=r"binary.*logo\.png"):
        edit({"logo.png": b"\x89PNG\0\0"}, block("logo.png", "x\n"))


def test_a_method_without_its_class_or_indentation_is_reindented(edit):
    changed = edit({"s.py": SHAPES}, block("s.py", "def edge(self):\n  if self:\n    return 5\n"))
    assert changed["s.py"] == SHAPES.replace("return 4", "if self:\n            return 5")


def test_a_method_that_two_classes_have_is_refused(edit):
    with pytest.raises(BadReply, match=r"Circle\.area \(line 11\), Square\.area \(line 25\)"):
        edit({"s.py": SHAPES}, block("s.py", "def area(self):\n    return 1\n"))


def test_what_the_model_was_shown_settles_which_method_it_means(edit):
    reply = block("s.py", "    def area(self):\n        return 1\n")
    changed = edit({"s.py": SHAPES}, reply, shown={"s.py": ["Square.area"]})
    assert changed["s.py"] == SHAPES.replace("self.w", "1")


def test_a_method_in_its_class_keeps_its_docstring_and_the_other_members(edit):
    reply = block("s.py", "class Circle:\n    def area(self):\n        return math.pi * 2\n")
    assert edit({"s.py": SHAPES}, reply)["s.py"] == SHAPES.replace("pi * self.r", "pi * 2")


def test_a_setter_replaces_the_setter_and_not_the_getter(edit):
    reply = block("s.py", "@size.setter\ndef size(self, value):\n    self.r = abs(value)\n")
    assert edit({"s.py": SHAPES}, reply)["s.py"] == SHAPES.replace("= value", "= abs(value)")


def test_new_imports_constants_functions_and_methods_are_inserted(edit):
    reply = """import math
import os

BIG = 9

class Square:
    def grow(self):
        return BIG

def half():
    return os.sep
"""
    assert edit({"s.py": SHAPES}, block("s.py", reply))["s.py"] == (
        SHAPES.replace("import math\n", "import math\nimport os\n")
        .replace("class Square", "BIG = 9\n\n\nclass Square")
        .replace("return 4\n", "return 4\n\n    def grow(self):\n        return BIG\n")
        .replace("def unit", "def half():\n    return os.sep\n\n\ndef unit")
    )


def test_an_import_is_widened_and_not_repeated(edit):
    reply = block("a.py", "from os import path, sep\n\ndef f():\n    return sep\n")
    before = "from os import path\n\n\ndef f():\n    pass\n\n\ndef g():\n    return path\n"
    after = before.replace("import path", "import path, sep").replace("pass", "return sep")
    assert edit({"a.py": before}, reply) == {"a.py": after}


THREE = "def a():\n    return 1\n\n\ndef b():\n    return 2\n\n\ndef c():\n    return 3\n"
WITHOUT_C = "def a():\n    return 0\n\n\ndef b():\n    return 2\n"


def test_a_whole_file_may_drop_what_nothing_uses(edit):
    assert edit({"m.py": THREE}, block("m.py", WITHOUT_C)) == {"m.py": WITHOUT_C}


def test_code_that_another_file_uses_is_kept(edit):
    changed = edit({"m.py": THREE, "user.py": "from m import c\n"}, block("m.py", WITHOUT_C))
    assert changed == {"m.py": THREE.replace("1", "0")}


def test_a_rename_across_two_files_drops_the_old_name(edit):
    renamed = THREE.replace("def c", "def d")
    reply = block("m.py", renamed) + search("user.py", "from m import c", "from m import d")
    changed = edit({"m.py": THREE, "user.py": "from m import c\n"}, reply)
    assert changed == {"m.py": renamed, "user.py": "from m import d\n"}


def test_a_reply_with_imports_and_some_unchanged_code_is_still_a_part(edit):
    more = "".join(f"\n\n# Public.\ndef api_{n}():\n    pass\n" for n in range(3))
    changed = edit({"m.py": f"import os\n{THREE}{more}"}, block("m.py", f"import os\n{WITHOUT_C}"))
    assert changed == {"m.py": f"import os\n{THREE.replace('1', '0')}{more}"}


@pytest.mark.parametrize("after", ["", "print(f())\n"])
def test_the_only_function_of_a_file_keeps_its_docstring_and_gains_no_demonstration(edit, after):
    before = 'def f():\n    """One."""\n    return 0\n'
    changed = edit({"a.py": before}, block("a.py", f"def f():\n    return 1\n{after}"))
    assert changed == {"a.py": before.replace("0", "1")}


def test_an_import_that_the_reply_forgets_is_kept(edit):
    before = "import os\n\n\ndef f():\n    return os.sep\n"
    changed = edit({"a.py": before}, block("a.py", "def f():\n    return os.curdir\n"))
    assert changed == {"a.py": before.replace("sep", "curdir")}


def test_a_placeholder_inside_a_function_gets_its_lines_back(edit):
    before = "def f():\n    a = 1\n    b = 2\n    c = 3\n    return a\n"
    reply = "def f():\n    a = 1\n    # ... existing code ...\n    c = 3\n    return c\n"
    assert edit({"a.py": before}, block("a.py", reply))["a.py"] == before[:-2] + "c\n"


@pytest.mark.parametrize("path", ["a.py", "a.js"])
def test_a_placeholder_that_cannot_be_resolved_is_never_written(edit, path):
    before = "def f():\n    a = 1\n    b = 2\n    return a\n"
    with pytest.raises(BadReply, match="placeholder"):
        edit({path: before}, block(path, "def f():\n    a = 5\n    # rest unchanged\n"))


def test_a_real_stub_is_written(edit):
    stub = "class Adder(Protocol):\n    def plus(self): ...\n"
    assert edit({"calc.py": BUGGY}, block("calc.py", stub))["calc.py"] == f"{BUGGY}\n\n{stub}"


def test_an_ordinary_comment_is_not_taken_for_a_placeholder(edit):
    function = "def add(a, b):\n    # the rest of the digits are dropped\n    return a + b\n"
    assert function in edit({"calc.py": BUGGY}, block("calc.py", function))["calc.py"]


@pytest.mark.parametrize("inner", ["```sh\nmake\n```", "```\nmake\n```"])
@pytest.mark.parametrize("fence", ["```", "````"])
def test_a_markdown_files_own_fence_does_not_end_the_edit(edit, fence, inner):
    text = f"# Title\n\n{inner}\n\nThe end.\n"
    changed = edit(
        {"README.md": "# Old\n", "calc.py": BUGGY}, f"README.md\n{fence}\n{text}{fence}\n{FIX}"
    )
    assert changed == {"README.md": text, "calc.py": FIXED}


def test_a_fence_in_a_docstring_or_a_search_block_does_not_end_the_edit(edit):
    code = 'HELP = """\n```\nrun\n```\n"""\n'
    assert edit({}, block("new.py", code)) == {"new.py": code}
    reply = "a.md\n```\n<<<<<<< SEARCH\n```\nx\n=======\n```\ny\n>>>>>>> REPLACE\n```\n"
    assert edit({"a.md": "```\nx\n```\n"}, reply) == {"a.md": "```\ny\n```\n"}


def test_a_reply_cut_off_in_its_second_file_applies_nothing(edit):
    with pytest.raises(BadReply, match="cut off"):
        edit({"calc.py": BUGGY}, FIX + "other.py\n```python\ndef f():\n")


def test_a_near_path_is_used_and_two_are_offered(edit):
    reply = "Foo.tsx\n```tsx\nexport const a = 1;\nlet b;\n```\n"
    one = {"screens/Foo.tsx": "export const a = 1;\n"}
    assert list(edit(one, reply)) == ["screens/Foo.tsx"]
    with pytest.raises(BadReply, match=r"Did you mean old/Foo\.tsx or screens/Foo\.tsx"):
        edit({**one, "old/Foo.tsx": "export const a = 1;\n"}, reply)


def test_a_new_file_that_the_card_names_is_not_taken_for_a_near_one(edit):
    reply = "README.md\n```\n# Read me\n```\n"
    assert list(edit({"docs/README.md": "# Read me\nx\n"}, reply, wording="Add README.md.")) == [
        "README.md"
    ]


def test_a_search_that_matches_three_times_gives_the_lines(edit):
    with pytest.raises(BadReply, match="3 times, at lines 1, 3, 5"):
        edit({"a.txt": "x\na\nx\nb\nx\n"}, search("a.txt", "x", "y"))


@pytest.mark.parametrize(
    "path",
    ["../out.py", "/tmp/out.py", ".git/hooks/a.py", "a/.GIT/a.py", "link/out.py", "C:\\a.py"],
)
def test_a_path_outside_the_repository_is_refused(edit, repo, tmp_path, path):
    (repo.path / "link").symlink_to(tmp_path)
    with pytest.raises(BadReply, match="Refused"):
        edit({"calc.py": BUGGY}, FIX + block(path, "x = 1\n"))
    assert not os.path.lexists(tmp_path / "out.py")


def test_an_edit_through_a_symlink_goes_to_its_target(edit, repo):
    (repo.path / "alias.py").symlink_to("calc.py")
    assert edit({"calc.py": BUGGY}, block("alias.py", FUNCTION)) == {"calc.py": FIXED}


@pytest.mark.parametrize("path", ["docs/café menu.md", "app/[id]/route.ts"])
def test_unusual_paths_are_literal(edit, path):
    assert edit({path: "a\n"}, search(path, "a", "b")) == {path: "b\n"}
    assert edit({}, f"{path}x\n```\nb\n```\n") == {f"{path}x": "b\n"}


def test_files_are_added_and_removed(edit):
    files = {"old.py": "x = 1\n"}
    diff = "--- a/old.py\n+++ /dev/null\n@@ -1 +0,0 @@\n-x = 1\n--- /dev/null\n+++ b/new.py\n@@ -0,0 +1 @@\n+y = 2\n"
    operations = [
        {"op": "remove", "path": "old.py"},
        {"op": "add", "path": "new.py", "content": "y = 2\n"},
    ]
    assert (
        edit(files, diff)
        == edit(files, json.dumps(operations))
        == {"old.py": None, "new.py": "y = 2\n"}
    )


def test_a_fragment_does_not_replace_a_long_file(edit):
    with pytest.raises(BadReply, match="far shorter"):
        edit(
            {"notes.md": "".join(f"line {n}\n" for n in range(40))}, "notes.md\n```\nline 3!\n```\n"
        )


def test_a_function_that_does_not_parse_is_refused_with_the_reason(edit):
    with pytest.raises(BadReply, match="does not parse: expected ':'"):
        edit({"calc.py": BUGGY}, block("calc.py", "def add(a, b)\n    return a + b\n"))


def test_syntax_newer_than_our_own_python_is_edited(edit):
    before = "type Pair = tuple[int, int]\n\n\n" + BUGGY.replace("double(", "double[T](")
    assert edit({"calc.py": before}, FIX) == {"calc.py": before.replace("a - b", "a + b")}


def test_a_model_may_give_up(edit):
    with pytest.raises(GaveUp, match=r"^the test contradicts the card$"):
        edit({}, "GIVE UP: the test contradicts the card")


def begun(*lines):
    return "\n".join(["Here:", "*** Begin Patch", *lines, "*** End Patch"])


def test_a_begin_patch_adds_deletes_moves_and_finds_a_hunk_by_the_line_above_it(edit):
    twins = "def one():\n    return 0\n\n\ndef two():\n    return 0\n"
    reply = begun(
        *(
            "*** Update File: a.py",
            "*** Move to: b.py",
            "@@ def two():",
            "-    return 0",
            "+    return 2",
        ),
        *("*** Add File: docs/new.md", "+```", "+text", "+```"),
        "*** Delete File: old.txt",
    )
    assert edit({"a.py": twins, "old.txt": "x\n"}, reply) == {
        "a.py": None,
        "b.py": twins[:-2] + "2\n",
        "docs/new.md": "```\ntext\n```\n",
        "old.txt": None,
    }


def test_a_begin_patch_that_never_ends_applies_nothing(edit):
    with pytest.raises(BadReply, match="End Patch"):
        edit({"calc.py": BUGGY}, "*** Begin Patch\n*** Delete File: calc.py\n")
