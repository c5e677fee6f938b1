"""Makes a copy a git repository, as CI's checkout is: one commit, and nothing of the user's."""

import shutil
from contextlib import suppress
from pathlib import Path

from ratchet.git.command import WITHOUT_USER_CONFIG, Git, GitError
from ratchet.storage import remove_tree
from ratchet_workspace.clone import Clone, as_lines

# A copy's files keep their size and time, but not their inode, and must still read as unchanged.
_CONFIG = "[core]\nrepositoryFormatVersion = {}\ncheckStat = minimal\ntrustCtime = false\n"
_TAGGER = {"GIT_COMMITTER_NAME": "Ratchet", "GIT_COMMITTER_EMAIL": "ratchet@localhost"}


def make_repository(root: Path, clone: Clone, commit: str, ours: Git, index: Path) -> None:
    """`ours` can read the clone's objects, and has written `root` and `index`."""
    git_dir = root / ".git"
    remove_tree(git_dir)
    for folder in ("objects/pack", "objects/info", "refs/heads", "refs/tags"):
        (git_dir / folder).mkdir(parents=True)
    config = _CONFIG.format(0)
    if clone.object_format != "sha1":
        config = _CONFIG.format(1) + f"[extensions]\nobjectFormat = {clone.object_format}\n"
    (git_dir / "config").write_text(config)
    (git_dir / "HEAD").write_text("ref: refs/heads/main\n")
    for name in ("shallow", "refs/heads/main"):
        (git_dir / name).write_text(f"{commit}\n")
    shutil.copy2(index, git_dir / "index")
    ours.raw(
        *("pack-objects", "--quiet", "--revs", "--missing=allow-any", "--window=0"),
        *("--compression=1", str(git_dir / "objects/pack/pack")),
        stdin=as_lines([f"--shallow {commit}", commit]),
    )
    if tag := clone.nearest_tag(commit):
        with suppress(GitError):  # Git stores some names that it will not create.
            git = Git(root, {**WITHOUT_USER_CONFIG, **_TAGGER})
            git.raw("tag", "--annotate", f"--message={tag}", "--", tag)
