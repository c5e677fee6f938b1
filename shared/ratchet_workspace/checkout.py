"""A private copy of the base commit, and the patches between it and later states."""

import hashlib
import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from ratchet.errors import InputError
from ratchet.git.command import Git, GitError
from ratchet.text import listed
from ratchet_repo.paths import folders_above
from ratchet_repo.snapshot import LINK, SUBMODULE, Snapshot
from ratchet_workspace.clone import Clone
from ratchet_workspace.export import PLAIN, Export
from ratchet_workspace.filters import Filtered, lfs_object
from ratchet_workspace.ignored import IgnoredFiles
from ratchet_workspace.patch_text import readings, steps_in
from ratchet_workspace.task import Task
from ratchet_workspace.work import is_working_commit

_ABSENT = "000000"


@dataclass(frozen=True)
class Workspace:
    """A commit's files, with a git repository of its own for making and applying patches."""

    commit: str
    base: Snapshot
    notes: tuple[str, ...]
    _git: Git  # A repository of our own that borrows the user's objects.
    _modes: dict[str, str]
    _clone: Clone
    uncommitted: tuple[str, ...] = ()  # The checkout's paths that differ from its HEAD.
    # The LFS pointers that patches have given, by path and by the digest of their content.
    _pointers: dict[tuple[str, bytes], bytes] = field(default_factory=dict)

    def diff(self, state: Snapshot) -> bytes:
        """The patch from the base to this state, as `git apply` takes it."""
        self._git.raw("read-tree", self.commit)
        entries = b""
        for path, data in state.changes.items():
            if data is None:
                entry = f"0 {'0' * len(self.commit)}"
            elif state.modes.get(path) == SUBMODULE:
                entry = f"{SUBMODULE:o} {data.decode()}"
            else:
                # Undo only a conversion of line ends that checking out has made.
                is_as_stored = self._git.file_at(self.commit, path) == (self.base.read(path) or b"")
                filters = (
                    "--no-filters" if is_as_stored or not state.is_plain(path) else f"--path={path}"
                )
                stored = self._pointers.get((path, hashlib.sha256(data).digest()), data)
                blob = self._git.text("hash-object", "-w", "--stdin", filters, stdin=stored)
                mode = state.modes.get(path, int(self._modes.get(path, PLAIN), 8))
                entry = f"{mode:o} {blob}"
            entries += os.fsencode(f"{entry}\t{path}\0")
        self._git.raw("update-index", "-z", "--index-info", stdin=entries)
        options = ("--cached", "--patch", "--binary", "--no-renames")
        return self._git.raw("-c", "core.quotePath=false", "diff-index", *options, self.commit)

    def patched(self, patch: bytes) -> Snapshot:
        """The state that a patch leads to."""
        causes = []
        for reading in readings(patch):
            self._git.raw("read-tree", self.commit)
            try:
                for step in steps_in(reading, self.base.tracked):
                    options = ("--cached", "--whitespace=nowarn", *step.options)
                    self._git.raw("apply", *options, stdin=step.data)
            except (GitError, InputError) as error:
                causes.append(" ".join(str(error).split()))
            else:
                return self._indexed()
        cure = " Make it with `git diff --binary`." if "binary patch" in causes[0] else "."
        raise InputError(f"The patch does not apply to {self.commit[:10]}: {causes[0]}{cure}")

    def notes_beside(self, state: Snapshot) -> list[str]:
        """Uncommitted work is not said to be left out where it is what is judged."""
        changed = {*state.changes, *(f"{f}/" for p in state.changes for f in folders_above(p))}
        paths = [path for path in self.uncommitted if path not in changed]
        return [*self.notes, *([f"Uncommitted work was left out: {listed(paths)}."] * bool(paths))]

    def merged(self, patch: bytes) -> tuple[Snapshot, dict[str, dict[str, bytes]]]:
        """Another base's patch, less the files that conflict, and each of those by git's stage."""
        self._git.raw("read-tree", self.commit)
        sides: dict[str, dict[str, bytes]] = {}
        try:
            self._git.raw("apply", "--cached", "--3way", "--whitespace=nowarn", stdin=patch)
        except GitError:
            for record in self._git.records("ls-files", "--unmerged"):
                details, _, path = record.partition("\t")
                stage = details.split()[2]
                data = self._git.raw("cat-file", "--filters", f":{stage}:{path}")
                sides.setdefault(path, {})[stage] = data
            if not sides:
                raise
            self._git.raw("reset", "--quiet", self.commit, "--", *sides)
        return self._indexed(), sides

    def _indexed(self) -> Snapshot:
        fields = self._git.records("diff-index", "--cached", self.commit)
        files: dict[str, bytes | None] = {}
        modes = {}
        for details, path in zip(fields[::2], fields[1::2], strict=True):
            old, new, _, name = details[1:].split()[:4]
            mode = int(old if new == _ABSENT else new, 8)
            if mode == SUBMODULE:
                files[path] = None if new == _ABSENT else name.encode()
            else:
                files[path] = None if new == _ABSENT else self._content(path)
            if mode in (LINK, SUBMODULE) or new not in (_ABSENT, self._modes.get(path, PLAIN)):
                modes[path] = mode
        return replace(self.base, modes=modes).updated(files)

    def _content(self, path: str) -> bytes:
        stored = self._git.raw("cat-file", "--filters", f":0:{path}")
        if (file := lfs_object(self._clone, stored)) is None:
            return stored
        data = file.read_bytes()
        self._pointers[path, hashlib.sha256(data).digest()] = stored
        return data


def workspace_for(task: Task, folder: Path) -> Workspace:
    lent = task.settings.lend_files
    return open_workspace(task.repo, task.commit, folder, task.is_checkout, lent)


def open_workspace(
    repo: Path, commit: str, folder: Path, is_checkout: bool, lend_files: Sequence[str] = ()
) -> Workspace:
    clone, export = Clone.at(repo), Export(folder / "base")
    git, modes = export.write(clone, commit, folder / "git")
    # With submodules, so that nothing can be written below one.
    base = Snapshot(export.root, frozenset(modes))
    notes = [*export.notes, *export.filtered.notes]
    uncommitted = _uncommitted_work(repo, export.filtered) if is_checkout else ()
    if uncommitted and is_working_commit(repo, commit):
        taken = Git(repo).records("diff-tree", "-r", "-t", "--name-only", "HEAD", commit)
        uncommitted = tuple(path for path in uncommitted if path.rstrip("/") not in taken)
        notes.append("The run starts from the working tree, with its uncommitted work.")
    if is_checkout:
        notes += IgnoredFiles(repo, base, lend_files).copy()
    return Workspace(commit, base, tuple(notes), git, modes, clone, uncommitted)


def _uncommitted_work(repo: Path, filtered: Filtered) -> tuple[str, ...]:
    options = "-z", "--porcelain", "--no-renames", "--untracked-files=normal"
    records = Git(repo).text(*filtered.switched_off, "status", *options).split("\0")[:-1]
    changed = (record[3:] for record in records if record[3:] not in filtered.unmodified)
    return tuple(path for path in changed if not path.startswith(".agent/"))
