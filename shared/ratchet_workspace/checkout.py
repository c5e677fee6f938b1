"""A private copy of the base commit, and the patches between it and later states."""

import os
import shutil
import stat
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from ratchet.errors import InputError
from ratchet.git.command import WITHOUT_USER_CONFIG, Git, GitError
from ratchet.text import counted
from ratchet_repo.projects.file_roles import INSTALLED, may_hold_secrets
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.source import Source

_ABSENT, _PLAIN, _EXECUTABLE, _GITLINK = "000000", "100644", "100755", "160000"
_IGNORED_BYTES = 200 * 2**20
_NOT_FOR_TESTS = INSTALLED | {".git", ".agent", ".tox", ".nox", ".idea", ".vscode", ".hypothesis"}
_NOT_FOR_TESTS |= {".mypy_cache", ".ruff_cache", ".pytest_cache", ".cache", "htmlcov", ".coverage"}
_NOT_FOR_TESTS |= {".next", ".turbo", ".gradle", ".eslintcache"}


@dataclass(frozen=True)
class Workspace:
    """A commit's files, with a git repository of its own for making and applying patches."""

    commit: str
    base: Snapshot
    notes: tuple[str, ...]
    _git: Git  # A repository of our own that borrows the user's objects.
    _modes: dict[str, str]

    def diff(self, state: Snapshot) -> bytes:
        """The patch from the base to this state, as `git apply` takes it."""
        self._git.raw("read-tree", self.commit)
        entries = b""
        for path, data in state.changes.items():
            if data is None:
                entry = f"0 {'0' * len(self.commit)}"
            else:
                # Undo only a conversion of line ends that checking out has made.
                is_as_stored = self._git.file_at(self.commit, path) == (self.base.read(path) or b"")
                filters = "--no-filters" if is_as_stored else f"--path={path}"
                blob = self._git.text("hash-object", "-w", "--stdin", filters, stdin=data)
                mode = state.modes.get(path, int(self._modes.get(path, _PLAIN), 8))
                entry = f"{mode:o} {blob}"
            entries += os.fsencode(f"{entry}\t{path}\0")
        self._git.raw("update-index", "-z", "--index-info", stdin=entries)
        options = ("--cached", "--patch", "--binary", "--no-renames")
        return self._git.raw("-c", "core.quotePath=false", "diff-index", *options, self.commit)

    def patched(self, patch: bytes) -> Snapshot:
        """The state that a patch leads to."""
        self._git.raw("read-tree", self.commit)
        try:
            self._git.raw("apply", "--cached", "--whitespace=nowarn", stdin=patch)
        except GitError as error:
            if not self._git.succeeds("apply", "--cached", "--recount", stdin=_as_written(patch)):
                cause = " ".join(str(error).split())
                raise InputError(
                    f"The patch does not apply to {self.commit[:10]}: {cause}"
                ) from None
        return self._indexed()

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
            old, new = details[1:].split()[:2]
            if not {old, new} <= {_ABSENT, _PLAIN, _EXECUTABLE}:
                raise InputError(
                    f"The patch changes a symlink or submodule, so it cannot be judged: {path}"
                )
            files[path] = (
                None if new == _ABSENT else self._git.raw("cat-file", "--filters", f":0:{path}")
            )
            if new not in (_ABSENT, self._modes.get(path, _PLAIN)):
                modes[path] = int(new, 8)
        return replace(self.base, modes=modes).updated(files)


def _as_written(patch: bytes) -> bytes:
    """Undo what a shell or an editor does to a patch: its encoding, line ends and last newline."""
    source = Source.decode(patch)
    return source.text.encode() if source else patch


def open_workspace(repo: Path, commit: str, folder: Path, is_checkout: bool) -> Workspace:
    root, notes = folder / "base", list[str]()
    git, modes = _export(repo, commit, root, folder / "git", notes)
    if is_checkout:
        notes += _uncommitted_work(repo)
        notes += _copy_ignored(repo, root)
    tracked = frozenset(modes)  # With submodules, so that nothing can be written below one.
    return Workspace(commit, Snapshot(root, tracked), tuple(notes), git, modes)


def _export(
    repo: Path, commit: str, root: Path, git_dir: Path, notes: list[str]
) -> tuple[Git, dict[str, str]]:
    theirs = Git(repo)
    objects = theirs.text("rev-parse", "--path-format=absolute", "--git-path", "objects")
    object_format = theirs.text("rev-parse", "--show-object-format")
    root.mkdir(parents=True, exist_ok=True)
    Git(root, WITHOUT_USER_CONFIG).raw(
        "init", "--bare", "--template=", f"--object-format={object_format}", str(git_dir)
    )
    (git_dir / "objects/info/alternates").write_bytes(os.fsencode(objects) + b"\n")
    ours = Git(root, {**WITHOUT_USER_CONFIG, "GIT_DIR": str(git_dir), "GIT_WORK_TREE": str(root)})
    ours.raw("read-tree", "--reset", "-u", commit)
    modes = {}
    for number, record in enumerate(ours.records("ls-files", "--stage")):
        details, _, path = record.partition("\t")
        modes[path], pinned, _ = details.split()
        if modes[path] == _GITLINK:
            try:
                if not (repo / path / ".git").exists():
                    raise GitError(path)
                _export(repo / path, pinned, root / path, git_dir / f"module-{number}", notes)
            except GitError:
                notes.append(f"The submodule {path} is not checked out, so it was left empty.")
    return ours, modes


def _uncommitted_work(repo: Path) -> Iterator[str]:
    records = Git(repo).records("status", "--porcelain", "--no-renames", "--untracked-files=normal")
    paths = [record[3:] for record in records if not record[3:].startswith(".agent/")]
    if paths:
        listed = ", ".join(paths[:3]) + (f" and {len(paths) - 3} more" if len(paths) > 3 else "")
        yield f"Uncommitted work was left out: {listed}."


def _copy_ignored(repo: Path, root: Path) -> Iterator[str]:
    """Bring in generated files that tests may need, read-only and smallest first."""
    options = ("--others", "--ignored", "--exclude-standard", "--directory")
    files = {
        file for entry in Git(repo).records("ls-files", *options) for file in _files(repo, entry)
    }
    room, left_out = _IGNORED_BYTES, 0
    for size, file in sorted((file.lstat().st_size, file) for file in files):
        target = root / file.relative_to(repo)
        if os.path.lexists(target) or not target.resolve().is_relative_to(root):
            continue
        if size > room or not (file.is_symlink() or os.access(file, os.R_OK)):
            left_out += 1
            continue
        room -= size
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(file, target, follow_symlinks=False)
        if not target.is_symlink():
            target.chmod(stat.S_IMODE(target.stat().st_mode) & 0o555)
    if left_out:
        yield f"{counted(left_out, 'git-ignored file')} left out, as unreadable or too large."


def _files(repo: Path, entry: str) -> Iterator[Path]:
    path = repo / entry
    is_unwanted = not _NOT_FOR_TESTS.isdisjoint(entry.split("/")) or path.suffix in (".pyc", ".log")
    if is_unwanted or may_hold_secrets(entry):
        return
    if path.is_symlink() or path.is_file():
        yield path
    elif os.access(path, os.R_OK | os.X_OK) and path.is_dir() and not _is_self_contained(path):
        for child in path.iterdir():
            yield from _files(repo, str(child.relative_to(repo)))


def _is_self_contained(folder: Path) -> bool:
    """An environment, a cache or another checkout."""
    return any((folder / mark).exists() for mark in ("pyvenv.cfg", "CACHEDIR.TAG", ".git"))
