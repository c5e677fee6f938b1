import json

import pytest

from ratchet_builder.edits.apply import Setting, apply_reply
from ratchet_builder.edits.forms import BadReply
from tests.support.snapshots import snapshot_of

FILES = {
    "src/a.py": '# old(1) café\r\nx = old(1, 2)\r\ny = "old(3)"\r\n',
    "src/deep/b.py": "def f():\n    return old(old(4, 5),\n               6)\n",
    "src/c.ts": "const z = old(7, 8);\n",
    "src/notes.md": "old(9, 10)\n",
    "other.py": "if ready:\n    log(1, 2, 3)\n",
}


def codemod(files, pattern, rewrite):
    return f"<<<<<<< CODEMOD {files}\n{pattern}\n=======\n{rewrite}\n>>>>>>> REWRITE\n"


@pytest.fixture
def changes(tmp_path):
    state = snapshot_of(tmp_path, FILES)
    return lambda reply: {
        path: data.decode() for path, data in apply_reply(state, reply, Setting()).changes.items()
    }


def test_a_codemod_rewrites_code_in_every_file_and_keeps_all_other_bytes(changes):
    assert changes(codemod("src", "old($A, $B)", "new($B, $A)")) == {
        "src/a.py": '# old(1) café\r\nx = new(2, 1)\r\ny = "old(3)"\r\n',
        "src/deep/b.py": "def f():\n    return new(6, new(5, 4))\n",
        "src/c.ts": "const z = new(8, 7);\n",
    }


def test_a_rewrite_of_several_lines_takes_the_matchs_indentation(changes):
    reply = codemod("*.py", "log($$$ALL)", "start()\nlog([$$$ALL])")
    assert changes(reply) == {"other.py": "if ready:\n    start()\n    log([1, 2, 3])\n"}


@pytest.mark.parametrize(
    "reply",
    [
        f"```\n{codemod('src/*.ts', 'old', 'fresh')}```\n",
        f"src/c.ts\n{codemod('', 'old', 'fresh')}",
        json.dumps([{"op": "codemod", "path": "c.ts", "pattern": "old", "rewrite": "fresh"}]),
    ],
)
def test_a_codemod_may_be_fenced_follow_its_path_or_be_json(changes, reply):
    assert changes(reply) == {"src/c.ts": "const z = fresh(7, 8);\n"}


def test_other_edits_in_the_reply_see_the_code_before_the_codemod(changes):
    search = "other.py\n<<<<<<< SEARCH\n    log(1, 2, 3)\n=======\n    log(0)\n>>>>>>> REPLACE\n"
    reply = codemod("other.py", "log", "say") + search
    assert changes(reply) == {"other.py": "if ready:\n    say(0)\n"}


@pytest.mark.parametrize(
    ("parts", "problem"),
    [
        (("src", "absent($A)", "new($A)"), "matches no code in src"),
        (("src", "old($A, $B)", "new($C)"), r"uses \$C"),
        (("src", "old($$$A)", "new($A)"), r"uses \$A"),
        (("*.py", "a()\nb()", "c()"), "one expression or statement"),
        (("*.py", "", "c()"), "one expression or statement"),
        (("../**", "old", "new"), "No file"),
        (("lib/**", "old", "new"), "No file"),
        (("!", "old", "new"), "No file"),
    ],
)
def test_a_codemod_that_cannot_work_is_refused_by_cause(changes, parts, problem):
    with pytest.raises(BadReply, match=problem):
        changes(codemod(*parts))
