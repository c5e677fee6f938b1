"""The copy that tests run in: its repository, submodules, filters and git-ignored files."""

import hashlib
import shutil
import subprocess
from itertools import count

import pytest

from ratchet.errors import EnvironmentFault, InputError
from ratchet.redaction import redact
from ratchet.settings.load import Settings, load_settings
from ratchet_workspace.checkout import open_workspace
from tests.support.repository import Repository

LOCAL = "-c", "protocol.file.allow=always"


@pytest.fixture
def opened(tmp_path):
    numbers = count()

    def open_(repo, commit="HEAD", lend=()):
        path = getattr(repo, "path", repo)
        folder = tmp_path / f"work-{next(numbers)}"
        return open_workspace(
            path, git(path, "rev-parse", commit), folder, True, Settings(lend_files=lend)
        )

    return open_


def git(folder, *args):
    return subprocess.check_output(["git", *map(str, args)], cwd=folder, text=True).strip()


def files_in(workspace):
    root = workspace.base.root
    paths = (file.relative_to(root) for file in root.rglob("*") if file.is_file())
    return {str(path) for path in paths if ".git" not in path.parts}


def test_a_copy_is_a_repository_of_the_base_commit_and_nothing_else(repo, opened, tmp_path):
    repo.commit({"a.py": "old\n"}).git("tag", "v1.2.0")
    base = repo.commit({"a.py": "base\n"}).head
    repo.git("tag", "nightly")
    repo.commit({"a.py": "later\n"}).git("tag", "v2.0.0")
    repo.write({"a.py": "stashed\n"}).git("stash")
    repo.git("remote", "add", "origin", "https://me:hunter2@example.invalid/a.git")
    state = opened(repo, base).base
    state.write_to(copy := tmp_path / "copy")
    shutil.rmtree(repo.path)
    assert git(copy, "log", "--all", "--format=%H") == base
    assert git(copy, "describe", "--dirty") == "v1.2.0"
    kinds = git(copy, "cat-file", "--batch-all-objects", "--batch-check=%(objecttype)")
    assert sorted(kinds.split()) == ["blob", "commit", "tag", "tree"]
    assert git(copy, "remote") == git(copy, "fsck") == ""
    assert not (copy / ".git/hooks").exists()
    state.updated({"a.py": b"next\n"}).write_to(patched := tmp_path / "patched")
    assert git(patched, "status", "--porcelain") == "M a.py"


def test_a_repository_with_sha256_names_is_copied(tmp_path, opened):
    git(tmp_path, "init", "--quiet", "--object-format=sha256", "long")
    repo = Repository(tmp_path / "long").commit({"a.py": "1\n"})
    assert git(opened(repo).base.root, "show", "HEAD:a.py") == "1"


def test_nested_submodules_come_from_wherever_their_commit_is(repo, opened, tmp_path):
    inner = Repository(tmp_path / "inner").commit({"deep.txt": "deep\n"})
    outer = Repository(tmp_path / "outer")
    outer.git(*LOCAL, "submodule", "add", inner.path, "inner")
    outer.commit({"top.txt": "top\n"})
    repo.git(*LOCAL, "submodule", "add", "--name", "other-name", outer.path, "vendor")
    assert "submodule vendor/inner was left empty" in opened(repo.commit()).notes[0]
    assert "git submodule update --init --recursive" in opened(repo).notes[0]
    repo.git(*LOCAL, "submodule", "update", "--init", "--recursive")
    checked_out = opened(repo)
    repo.git("submodule", "deinit", "--all", "--force")
    for workspace in (checked_out, opened(repo)):
        assert {"vendor/top.txt", "vendor/inner/deep.txt"} <= files_in(workspace)
        assert (workspace.notes, git(workspace.base.root, "status", "--porcelain")) == ((), "")


def cloned(origin, *options):
    origin.git("config", "uploadpack.allowFilter", "true")
    origin.git("clone", "--quiet", *options, origin.path.as_uri(), "../clone")
    return origin.path.with_name("clone")


@pytest.mark.parametrize("kind", ["blob:none", "tree:0"])
def test_a_partial_clone_fetches_an_older_base_or_says_why_it_cannot(repo, opened, kind):
    for version in "123":
        repo.commit({"src/a.py": version})
    clone = cloned(repo, f"--filter={kind}")
    assert opened(clone, "HEAD~").base.read("src/a.py") == b"2"
    shutil.rmtree(repo.path)
    assert opened(clone).base.read("src/a.py") == b"3"
    with pytest.raises(EnvironmentFault, match=r"partial clone.*git archive"):
        opened(clone, "HEAD~2")


@pytest.mark.parametrize("is_partial", [True, False])
def test_a_sparse_clone_gives_what_it_has_and_names_the_rest(repo, opened, is_partial):
    repo.commit({"api/a.py": "1\n", "web/page.txt": "Welcome\n"})
    clone = cloned(repo, "--sparse", *["--filter=blob:none"] * is_partial)
    git(clone, "sparse-checkout", "set", "api")
    shutil.rmtree(repo.path)
    workspace = opened(clone)
    assert workspace.base.paths == ["api/a.py", *["web/page.txt"] * (not is_partial)]
    assert ["sparse" in n and "web/page.txt" in n for n in workspace.notes] == [True] * is_partial
    assert git(workspace.base.root, "status", "--porcelain") == ""
    patch = workspace.diff(workspace.base.updated({"api/a.py": b"2\n"}))
    assert workspace.patched(patch).changes == {"api/a.py": b"2\n"}


def with_filter(repo, name):
    """It stores text in capitals, and leaves a mark whenever it runs."""
    repo.git("config", f"filter.{name}.clean", "touch ../ran; tr a-z A-Z")
    repo.git("config", f"filter.{name}.smudge", "touch ../ran; tr A-Z a-z")
    repo.commit({".gitattributes": f"*.csv filter={name}\n", "rows.csv": "one\n", "a.py": "1\n"})
    (mark := repo.path.with_name("ran")).unlink()
    return mark


def test_a_filtered_file_is_the_checkouts_and_its_filter_is_never_run(repo, opened):
    mark = with_filter(repo, "shout")
    workspace = opened(repo)
    assert (workspace.base.read("rows.csv"), workspace.notes) == (b"one\n", ())
    assert git(workspace.base.root, "status", "--porcelain") == ""
    patch = workspace.diff(workspace.base.updated({"a.py": b"2\n"}))
    assert b"rows.csv" not in patch and workspace.patched(patch).changes == {"a.py": b"2\n"}
    edited = opened(repo.write({"rows.csv": "two\n"}))
    assert edited.base.read("rows.csv") == b"ONE\n"
    assert '"shout" filter was not applied to rows.csv' in edited.notes[0]
    assert not mark.exists()


def test_an_encrypted_file_stays_encrypted(repo, opened):
    with_filter(repo, "git-crypt")
    workspace = opened(repo)
    assert workspace.base.read("rows.csv") == b"ONE\n"
    assert ["may hold secrets" in note for note in workspace.notes] == [True]


def pointer(content, repo=None):
    """With a repository, the content also goes into its LFS store."""
    oid = hashlib.sha256(content).hexdigest()
    if repo:
        repo.write({f".git/lfs/objects/{oid[:2]}/{oid[2:4]}/{oid}": content})
    return f"version https://git-lfs.github.com/spec/v1\noid sha256:{oid}\nsize {len(content)}\n"


def test_lfs_content_comes_from_the_checkout_or_the_store_or_is_named(repo, opened):
    files = {"a.bin": pointer(b"a"), "b.bin": pointer(b"b", repo), "c.bin": pointer(b"c")}
    repo.commit({".gitattributes": "*.bin filter=lfs\n", **files}).write({"a.bin": b"a"})
    workspace = opened(repo)
    assert list(map(workspace.base.read, files)) == [b"a", b"b", files["c.bin"].encode()]
    assert ["LFS" in n and "for c.bin." in n for n in workspace.notes] == [True]


def test_a_patch_to_an_lfs_file_is_tested_by_content_and_stays_a_pointer(repo, opened):
    repo.commit({".gitattributes": "*.bin filter=lfs\n", "a.bin": pointer(b"old", repo)})
    with repo.edited({"a.bin": pointer(b"new", repo)}) as patch:
        workspace = opened(repo)
    state = workspace.patched(patch.encode())
    assert state.changes == {"a.bin": b"new"}
    assert workspace.diff(state).partition(b"@@")[2] == patch.encode().partition(b"@@")[2]


def test_builds_stay_out_and_other_ignored_files_can_be_overwritten(repo, opened):
    tracked = {"src/a.ts", "src/lib/b.ts", "web/package.json", "out/.gitkeep"}
    builds = {"dist/a.js", "web/lib/a.js", "web/.nuxt/a", "src/a.js", "src/a.d.ts", "out/a.js"}
    builds |= {"web/tsconfig.tsbuildinfo", "src/a.egg-info/PKG-INFO"}
    others = {"src/_version.py", "src/lib/schema.ts", "generated/lib/client.js", "build"}
    repo.commit(dict.fromkeys(tracked, "")).write(dict.fromkeys(builds | others, ""))
    repo.write({".git/info/exclude": "*\n"})
    (repo.path / "src/_version.py").chmod(0o444)
    workspace = opened(repo)
    assert files_in(workspace) == tracked | others
    assert (workspace.base.root / "src/_version.py").stat().st_mode & 0o200


def test_only_the_user_can_lend_a_secret_or_a_build_and_its_values_are_masked(repo, opened):
    env = "MODE=development\nexport DB_PASSWORD='opensesame'\nHOOK=abc-123-xyz # Ours\n"
    repo.commit({".gitignore": ".env\ndist\n", "api/a.py": ""})
    repo.write({".env": env, "api/.env": "A=1\n", "dist/a.wasm": "", "dist/a.js": ""})
    tracked = files_in(opened(repo))
    assert tracked == {".gitignore", "api/a.py"}
    assert files_in(opened(repo, lend=[".env", "*.wasm"])) - tracked == {".env", "dist/a.wasm"}
    assert redact("development opensesame abc-123-xyz") == "development [redacted] [redacted]"
    with pytest.raises(InputError, match='a repository cannot set "lend_files"'):
        load_settings(None, b'lend_files = [".env"]')
