"""A private copy of the base commit, and the patches between it and later states."""

import hashlib
import os
from collections.abc import Collection, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from ratchet.errors import InputError
from ratchet.git.command import Git, GitError
from ratchet.git.index import own_index
from ratchet.settings.load import Settings
from ratchet.text import listed
from ratchet_repo.paths import folders_above
from ratchet_repo.snapshot import LINK, SUBMODULE, Snapshot
from ratchet_workspace.clone import Clone, Entry
from ratchet_workspace.export import PLAIN, borrowing
from ratchet_workspace.filters import Filtered, lfs_object, unmodified
from ratchet_workspace.ignored.choice import IgnoredFiles
from ratchet_workspace.ignored.files import Ignored
from ratchet_workspace.kept.bases import WantedBase
from ratchet_workspace.kept.copies import Copies
from ratchet_workspace.patch_text import readings, steps_in
from ratchet_workspace.task import Task
from ratchet_workspace.work import is_working_commit

_ABSENT = "000000"


@dataclass(frozen=True)
class Workspace:
    """A commit's files, with a git repository of its own for making and applying patches."""

    commit: str
    base: Snapshot
    copies: Copies
    notes: tuple[str, ...]
    _git: Git  # A repository of our own that borrows the user's objects.
    _entries: Mapping[str, Entry]
    _clone: Clone
    uncommitted: tuple[str, ...] = ()  # The checkout's paths that differ from its HEAD.
    # The LFS pointers that patches have given, by path and by the digest of their content.
    _pointers: dict[tuple[str, bytes], bytes] = field(default_factory=dict)

    def diff(self, state: Snapshot) -> bytes:
        """The patch from the base to this state, as `git apply` takes it."""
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
                mode = state.modes.get(path, int(self._mode_of(path), 8))
                entry = f"{mode:o} {blob}"
            entries += os.fsencode(f"{entry}\t{path}\0")
        options = ("--cached", "--patch", "--binary", "--no-renames")
        with self._index() as git:
            git.raw("update-index", "-z", "--index-info", stdin=entries)
            return git.raw("-c", "core.quotePath=false", "diff-index", *options, self.commit)

    def patched(self, patch: bytes) -> Snapshot:
        """The state that a patch leads to."""
        causes = []
        for reading in readings(patch):
            with self._index() as git:
                try:
                    for step in steps_in(reading, self.base.tracked):
                        options = ("--cached", "--whitespace=nowarn", *step.options)
                        git.raw("apply", *options, stdin=step.data)
                except (GitError, InputError) as error:
                    causes.append(" ".join(str(error).split()))
                else:
                    return self._indexed(git)
        cure = " Make it with `git diff --binary`." if "binary patch" in causes[0] else "."
        raise InputError(f"The patch does not apply to {self.commit[:10]}: {causes[0]}{cure}")

    def notes_beside(self, state: Snapshot) -> list[str]:
        """Uncommitted work is not said to be left out where it is what is judged."""
        changed = {*state.changes, *(f"{f}/" for p in state.changes for f in folders_above(p))}
        paths = [path for path in self.uncommitted if path not in changed]
        return [*self.notes, *([f"Uncommitted work was left out: {listed(paths)}."] * bool(paths))]

    def merged(self, patch: bytes) -> tuple[Snapshot, dict[str, dict[str, bytes]]]:
        """Another base's patch, less the files that conflict, and each of those by git's stage."""
        sides: dict[str, dict[str, bytes]] = {}
        with self._index() as git:
            try:
                git.raw("apply", "--cached", "--3way", "--whitespace=nowarn", stdin=patch)
            except GitError:
                for record in git.records("ls-files", "--unmerged"):
                    details, _, path = record.partition("\t")
                    stage = details.split()[2]
                    data = git.raw("cat-file", "--filters", f":{stage}:{path}")
                    sides.setdefault(path, {})[stage] = data
                if not sides:
                    raise
                git.raw("reset", "--quiet", self.commit, "--", *sides)
            return self._indexed(git), sides

    @contextmanager
    def _index(self) -> Iterator[Git]:
        with own_index(self._git) as git:
            git.raw("read-tree", self.commit)
            yield git

    def _mode_of(self, path: str) -> str:
        return self._entries[path][0] if path in self.base.tracked else PLAIN

    def _indexed(self, git: Git) -> Snapshot:
        fields = git.records("diff-index", "--cached", self.commit)
        files: dict[str, bytes | None] = {}
        modes = {}
        for details, path in zip(fields[::2], fields[1::2], strict=True):
            old, new, _, name = details[1:].split()[:4]
            mode = int(old if new == _ABSENT else new, 8)
            if mode == SUBMODULE:
                files[path] = None if new == _ABSENT else name.encode()
            else:
                files[path] = None if new == _ABSENT else self._content(git, path)
            if mode in (LINK, SUBMODULE) or new not in (_ABSENT, self._mode_of(path)):
                modes[path] = mode
        return replace(self.base, modes=modes).updated(files)

    def _content(self, git: Git, path: str) -> bytes:
        stored = git.raw("cat-file", "--filters", f":0:{path}")
        if (file := lfs_object(self._clone, stored)) is None:
            return stored
        data = file.read_bytes()
        self._pointers[path, hashlib.sha256(data).digest()] = stored
        return data


def workspace_for(task: Task, folder: Path) -> Workspace:
    settings, name = task.settings, task.url or str(task.repo)
    return open_workspace(task.repo, task.commit, folder, task.is_checkout, settings, name)


def open_workspace(
    repo: Path,
    commit: str,
    folder: Path,
    is_checkout: bool,
    settings: Settings | None = None,
    name: str = "",
) -> Workspace:
    """In a run's scratch folder, the base is kept for the next run of a repository of that name."""
    clone, settings = Clone.at(repo), settings or Settings()
    with ThreadPoolExecutor() as beside:  # Git does most of each.
        tag = beside.submit(clone.nearest_tag, commit)
        entries, ignored = clone.listing(commit), Ignored(repo)
        if is_checkout:  # With no sandbox, nothing could keep tests from writing to what is lent.
            files = IgnoredFiles(repo, entries, settings.lend_files)
            ignored = files.choose(can_lend=settings.sandbox != "none")
    wanted = WantedBase(clone, commit, tag.result(), entries, ignored)
    base, copies, record = wanted.open(name or str(repo), folder)
    ignored.mask_secrets(base.root)
    notes, uncommitted = [*record.notes], tuple[str, ...]()
    if is_checkout:
        filtered = {path: entries[path][1] for path in record.filters if path in entries}
        same = unmodified(clone, base.root, filtered)
        uncommitted = _uncommitted_work(repo, Filtered(record.filters), same)
    if uncommitted and is_working_commit(repo, commit):
        taken = set(Git(repo).records("diff-tree", "-r", "-t", "--name-only", "HEAD", commit))
        uncommitted = tuple(path for path in uncommitted if path.rstrip("/") not in taken)
        notes.append("The run starts from the working tree, with its uncommitted work.")
    git = borrowing(clone, base.root, folder / "patches")
    notes += ignored.notes
    return Workspace(commit, base, copies, tuple(notes), git, entries, clone, uncommitted)


def _uncommitted_work(repo: Path, filtered: Filtered, same: Collection[str]) -> tuple[str, ...]:
    options = "-z", "--porcelain", "--no-renames", "--untracked-files=normal"
    records = Git(repo).text(*filtered.switched_off, "status", *options).split("\0")[:-1]
    changed = (record[3:] for record in records if record[3:] not in same)
    return tuple(path for path in changed if not path.startswith(".agent/"))
