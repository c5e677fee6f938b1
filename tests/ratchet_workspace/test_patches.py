"""Anyone's patch, mangled at random: it gives a state inside the repository, or a clear refusal."""

from contextlib import suppress

from hypothesis import given, seed, settings
from hypothesis import strategies as st

from ratchet.errors import InputError
from ratchet_workspace.checkout import open_workspace

PATCH = b"""diff --git a/a.py b/a.py
--- a/a.py
+++ b/a.py
@@ -1,2 +1,2 @@
 one
-two
+three
diff --git a/new.py b/new.py
new file mode 100644
--- /dev/null
+++ b/new.py
@@ -0,0 +1 @@
+x
diff --git a/b.py b/c.py
rename from b.py
rename to c.py
"""
WORDS = (b"a.py", b"new.py", b"c.py", b"100644", b"-1,2", b"three", b"\n", b"rename", b"/dev/null")
STRANGE = (
    *(b"../out.py", b"/etc/out", b".git/config", b".GIT/x", b"a.py/x", b"link/x", b"link", b"dir"),
    *(b"120000", b"160000", b"040000", b"100755", b"-9999999999999999999,2", b"copy", b":(glob)*"),
    *(b"\r\n", b"\0", b"\xff\xfe", b'"\\303"', b"0:a.py", b"x" * 300, b"\nGIT binary patch\n", b""),
)
CHANGES = st.tuples(st.sampled_from(WORDS), st.sampled_from(STRANGE) | st.binary(max_size=4))


def test_any_patch_is_applied_inside_the_repository_or_refused(repo, tmp_path):
    (repo.path / "link").symlink_to(tmp_path)
    repo.commit({"a.py": "one\ntwo\n", "b.py": "b\n", "dir/d.py": "d\n"})
    workspace = open_workspace(repo.path, repo.head, tmp_path / "work", is_checkout=False)
    before, states = repo.fingerprint(), set()

    @seed(1)
    @settings(max_examples=250, deadline=None, database=None)
    @given(st.lists(CHANGES, max_size=3), st.none() | st.integers(0, len(PATCH)))
    def fuzz(changes, end):
        patch = PATCH
        for old, new in changes:
            patch = patch.replace(old, new)
        with suppress(InputError):
            state = workspace.patched(patch[:end])
            states.add(state.checksum)
            for parts in (path.lower().split("/") for path in state.changes):
                assert parts[0] not in ("", "link") and not {"..", ".git"} & set(parts)
            copy = tmp_path / f"copy-{state.checksum}"
            if not copy.exists():
                state.write_to(copy)

    fuzz()
    assert len(states) > 10 and repo.fingerprint() == before
