"""Writes a commit's files into a folder, with those of its submodules."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from ratchet.git.command import WITHOUT_USER_CONFIG, Git
from ratchet.text import listed
from ratchet_workspace.clone import Clone, Entry, as_lines
from ratchet_workspace.filters import Filtered, bring_filtered
from ratchet_workspace.shallow import make_repository

PLAIN, EXECUTABLE, _GITLINK = "100644", "100755", "160000"


@dataclass
class Export:
    """One copy in the making, and what could not be put in it."""

    root: Path
    notes: list[str] = field(default_factory=list)
    filtered: Filtered = field(default_factory=Filtered)
    left_out: set[str] = field(default_factory=set)
    has_submodules: bool = False

    @property
    def is_plain(self) -> bool:
        return not (self.has_submodules or self.left_out or self.filtered.filters)

    def write(
        self,
        clone: Clone,
        commit: str,
        git_dir: Path,
        entries: Mapping[str, Entry],
        prefix: str = "",
    ) -> None:
        """Over a plain export that had the same `git_dir`, only what differs is written."""
        root = self.root / prefix
        ours = borrowing(clone, root, git_dir)
        blobs = {path: name for path, (mode, name) in entries.items() if mode != _GITLINK}
        if left_out := _not_at_hand(clone, ours, commit, blobs):
            entries = {path: entry for path, entry in entries.items() if path not in left_out}
            self.left_out |= {prefix + path for path in left_out}
            ours.raw("read-tree", "--reset", "-u", ours.text("mktree"))  # Clears an earlier one.
            ours.raw("read-tree", commit)
            ours.raw(
                "update-index", "--skip-worktree", "-z", "--stdin", stdin=as_lines(left_out, "\0")
            )
            ours.raw("checkout-index", "-u", "-z", "--stdin", stdin=as_lines(entries, "\0"))
            self.notes.append(
                "This is a sparse, partial clone, so what lies outside its checkout was left out, "
                f"and not tested: {listed([prefix + path for path in sorted(left_out)])}. "
                "`git sparse-checkout disable` fetches it."
            )
        else:
            ours.raw("-c", "checkout.workers=0", "read-tree", "--reset", "-u", commit)
        files = {p: name for p, (mode, name) in entries.items() if mode in (PLAIN, EXECUTABLE)}
        bring_filtered(clone, ours, files, prefix, self.filtered)
        make_repository(root, clone, commit, ours, git_dir / "index")
        for number, (path, (mode, pinned)) in enumerate(entries.items()):
            if mode != _GITLINK:
                continue
            self.has_submodules = True
            if module := clone.submodule(commit, path, pinned):
                own = git_dir / f"module-{number}"
                self.write(module, pinned, own, module.listing(pinned), f"{prefix}{path}/")
            else:
                self.notes.append(
                    f"The submodule {prefix}{path} was left empty, as its commit {pinned[:10]} is "
                    "not at hand. In a checkout, `git submodule update --init --recursive` gets it."
                )


def borrowing(clone: Clone, root: Path, git_dir: Path) -> Git:
    """A repository of our own that reads the clone's objects."""
    root.mkdir(parents=True, exist_ok=True)
    Git(root, WITHOUT_USER_CONFIG).raw(
        "init", "--bare", "--template=", f"--object-format={clone.object_format}", str(git_dir)
    )
    (git_dir / "objects/info/alternates").write_bytes(os.fsencode(clone.objects) + b"\n")
    places = {"GIT_DIR": str(git_dir), "GIT_WORK_TREE": str(root)}
    return Git(root, WITHOUT_USER_CONFIG | places, is_interruptible=True)


def _not_at_hand(clone: Clone, ours: Git, commit: str, blobs: Mapping[str, str]) -> set[str]:
    """What a partial clone lacks is fetched, unless the user keeps it out of their checkout."""
    if not clone.is_partial:
        return set()
    answers = ours.text("cat-file", "--batch-check", stdin=as_lines(set(blobs.values())))
    missing = {line.split()[0] for line in answers.splitlines() if line.endswith(" missing")}
    lacking = {path for path, name in blobs.items() if name in missing}
    unwanted = lacking & clone.outside_sparse_checkout() if lacking and clone.checkout else set()
    if wanted := {blobs[path] for path in lacking - unwanted}:
        clone.fetch(commit, wanted)
    return unwanted
