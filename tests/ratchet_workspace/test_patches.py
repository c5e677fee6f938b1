"""The patch that is judged is the one that was given, or else it is refused with the cause."""

import re
import subprocess

import pytest

from ratchet.errors import InputError
from ratchet_workspace.checkout import open_workspace
from ratchet_workspace.work import uncommitted_work

OLD = "".join(f"line {n}\n" for n in range(12))
NEW = OLD.replace("line 2\n", "two\n").replace("line 6\n", "line 6\nsix\n")
EDITS = {"src/a.txt": NEW, "src/deep/new file.txt": "new\n", "gone.txt": None}
WANTED = {path: text and text.encode() for path, text in EDITS.items()}


@pytest.fixture
def shop(repo):
    return repo.commit({"src/a.txt": OLD, "gone.txt": "gone\n", "kept.txt": "kept\n" * 3})


@pytest.fixture
def opened(shop, tmp_path):
    return open_workspace(shop.path, shop.head, tmp_path / "work", is_checkout=False)


def saved(repo, *options, edits=EDITS):
    repo.edit(edits).git("add", "--all")
    return repo.git("diff", "--cached", *options).encode()


@pytest.mark.parametrize(
    "options",
    [["--no-prefix"], ["--color=always"], ["-U0"], ["--src-prefix=old/", "--dst-prefix=new/"]],
)
def test_gits_options_change_nothing(shop, opened, options):
    assert opened.patched(saved(shop, *options)).changes == WANTED


@pytest.mark.parametrize(
    "spoil",
    [
        lambda patch: re.sub(rb"@@ -1,\d\d \+1,\d\d @@", b"@@ -1,5 +1,5 @@", patch),
        lambda patch: re.sub(rb"@@ -1,\d\d \+1,\d\d @@", b"@@ ... @@", patch),
        lambda patch: b"Here it is:\n```diff\n" + patch + b"```\n- It adds six.\n",
        lambda patch: patch.replace(b"\n", b"\r\n").decode().encode("utf-16"),
        lambda patch: patch.rstrip(),
    ],
    ids=["too few lines", "no counts", "in a chat", "PowerShell", "no last line end"],
)
def test_nor_does_what_happens_to_it_on_the_way(shop, opened, spoil):
    assert opened.patched(spoil(saved(shop))).changes == WANTED


def test_a_byte_order_mark_loses_no_leading_rename(shop, opened):
    patch = saved(shop, edits={"kept.txt": None, "a.txt": "kept\n" * 3, "src/a.txt": NEW})
    state = opened.patched(b"\xef\xbb\xbf" + patch)
    assert (state.moves, state.text("src/a.txt")) == ({"a.txt": "kept.txt"}, NEW)


def test_diff_writes_patches_too(shop, opened, tmp_path):
    def diff(*arguments):
        return subprocess.run(["diff", *arguments], cwd=tmp_path, capture_output=True).stdout

    shop.git("clone", "--quiet", ".", tmp_path / "old")
    shop.edit(EDITS)
    assert opened.patched(diff("-ruN", "-x.git", "old", shop.path.name)).changes == WANTED
    one = diff("-u", tmp_path / "old/src/a.txt", shop.path / "src/a.txt")
    assert opened.patched(one).changes == {"src/a.txt": NEW.encode()}
    with pytest.raises(InputError, match="Only in"):
        opened.patched(diff("-ru", "-x.git", "old", shop.path.name))


def test_a_series_is_applied_in_turn(shop, opened):
    shop.commit({"b.txt": "b\n", "src/a.txt": NEW}).edit({"b.txt": None}).commit()
    mails = shop.git("format-patch", "--stdout", "-2")
    joined = shop.git("diff", "HEAD~2", "HEAD~") + shop.git("diff", "HEAD~", "HEAD")
    for patch in (mails, joined):
        assert opened.patched(patch.encode()).changes == {"src/a.txt": NEW.encode()}
    with pytest.raises(InputError, match="format-patch"):
        opened.patched(shop.git("log", "-p", "-2").encode())


def test_a_change_outside_any_hunk_is_refused(shop, opened):
    with pytest.raises(InputError, match=r'\("\+six"\) looks like a change'):
        opened.patched(saved(shop).replace(b" line 5", b"line 5"))


def test_a_binary_file_needs_its_content(shop, opened):
    edits = {"icon.png": b"\x89\0\1"}
    with pytest.raises(InputError, match="--binary"):
        opened.patched(saved(shop, edits=edits))
    assert opened.patched(saved(shop, "--binary", edits=edits)).changes == edits


def test_a_link_is_a_link_in_the_copy_and_in_the_kept_patch(shop, opened, tmp_path):
    (shop.path / "link.py").symlink_to("src/a.txt")
    patch = saved(shop, edits={})
    (state := opened.patched(patch)).write_to(tmp_path / "copy")
    assert (str((tmp_path / "copy/link.py").readlink()), state.edited) == ("src/a.txt", [])
    assert opened.diff(state) == patch


def test_uncommitted_work_has_new_files_and_leaves_the_index_alone(shop, opened):
    shop.edit(EDITS).card().write({"node_modules/a/index.js": ""})
    before = shop.fingerprint()
    assert opened.patched(uncommitted_work(shop.path).patch).changes == WANTED
    assert shop.fingerprint() == before


ADDS = b"--- a/src/a.txt\n+++ b/src/a.txt\n@@ -2,0 +3 @@\n+new\n"


def test_a_hunk_with_no_context_keeps_its_place_beside_others(shop, opened):
    state = opened.patched(saved(shop, edits={"kept.txt": "kept\n" * 4}) + ADDS)
    assert state.lines("src/a.txt")[2] == "new"


@pytest.mark.parametrize(
    ("patch", "cause"),
    [
        (ADDS.replace(b"@@ -2,0 +3 @@", b"@@"), "neither a line number nor context"),
        (ADDS + b"```\n+ more\n", "looks like a change"),
        (ADDS + b"\nAnd:\n    diff --git a/b b/b\n", "indented"),
        (b"1a2\n> more\n" + ADDS, "another kind of diff"),
    ],
)
def test_what_cannot_be_placed_is_refused(opened, patch, cause):
    with pytest.raises(InputError, match=cause):
        opened.patched(patch)


def test_a_commits_message_may_look_like_a_diff(shop, opened):
    shop.edit(EDITS).git("add", "--all")
    shop.git("commit", "--quiet", "-m", "Six\n\nOnly in tests.\n@@ marks\n+1 to that")
    assert opened.patched(shop.git("format-patch", "--stdout", "-1").encode()).changes == WANTED
